"""One code for a whole picture or a whole sound, from a pretrained encoder."""

import numpy as np
from scipy.special import softmax

from multimodal_perception.encoders.codec import ExemplarCodec
from multimodal_perception.encoders.runtime import Network
from multimodal_perception.encoders.whisper import Whisper
from multimodal_perception.senses import AudioSense, VisionSense
from multimodal_perception.signals.samples import Array, unit_rows

_FOCUS = 4.6  # Weighs each moment by its amplitude.


class PictureEmbedding(ExemplarCodec):
    sense: VisionSense

    def __init__(self, sense: VisionSense, device: str = "cpu") -> None:
        self._network = Network("WholePicture", sense.settings.encoder, device)
        config = self._network.config
        super().__init__(sense, config.get("hidden_size") or config["hidden_sizes"][-1])

    def encode(self, features: Array, continues: bool = False) -> Array:
        return unit_rows(self._network(self.sense.render(features).pixels))


class SoundEmbedding(ExemplarCodec):
    """Each layer of Whisper's encoder, averaged over all the sound and over its loud part."""

    def __init__(self, sense: AudioSense, device: str = "cpu") -> None:
        self._whisper = Whisper(sense, device)
        config = self._whisper.network.config
        super().__init__(sense, 2 * config["d_model"] * (config["encoder_layers"] + 1))

    def encode(self, features: Array, continues: bool = False) -> Array:
        layers = self._whisper.network(mels := self._whisper.mels(features))[:-1]
        loudness = softmax(_FOCUS * mels[:, ::2].max(axis=0))
        means = np.concatenate([layers.mean(axis=1), loudness @ layers], dtype=np.float32)
        # A few units are far larger than the rest; the root keeps them from being all that counts.
        return unit_rows(np.sign(means) * np.sqrt(np.abs(means))).ravel()
