"""What stands between a sense's features and the binder: nothing, an autoencoder, or a pretrained encoder."""

from pkgutil import resolve_name

from multimodal_perception.encoders.codec import Codec
from multimodal_perception.encoders.descriptors import DescriptorCodec
from multimodal_perception.senses import RoomSense, Sense, SentenceSense
from multimodal_perception.settings import Config
from multimodal_perception.settings.senses import AUTOENCODER

# Only the chosen one is imported, since torch takes time to load.
_AUTOENCODERS = {"vision": "vae:PictureAutoencoder", "audio": "recurrent:SoundAutoencoder"}
_PRETRAINED = {"vision": "pretrained:PictureEmbedding", "audio": "pretrained:SoundEmbedding"}
_OF_PARTS = {RoomSense: "things:ThingsCodec", SentenceSense: "words:WordsCodec"}


def codec_for(sense: Sense, config: Config) -> Codec:
    device = config.training.device
    kind, encoder = sense.settings.kind, getattr(sense.settings, "encoder", "")
    if type(sense) in _OF_PARTS:
        return resolve_name(f"{__name__}.{_OF_PARTS[type(sense)]}")(sense, device)
    if encoder == AUTOENCODER:
        return resolve_name(f"{__name__}.{_AUTOENCODERS[kind]}")(sense, config.seed)
    if encoder:
        return resolve_name(f"{__name__}.{_PRETRAINED[kind]}")(sense, device)
    # `concept` takes the descriptors itself, since it remembers and reconstructs the features too.
    return DescriptorCodec(sense) if config.descriptors and config.binder != "concept" else Codec(sense)
