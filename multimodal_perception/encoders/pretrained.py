"""Pretrained encoders from Hugging Face, by name or from a local folder."""

from functools import cache
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import torch
from torch.nn.functional import gelu, normalize

from multimodal_perception.encoders.codec import ExemplarCodec
from multimodal_perception.errors import UserError
from multimodal_perception.senses import AudioSense, VisionSense
from multimodal_perception.signals.samples import Array, stretch

_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_TRANSFORMERS = (5, 4)
_FOCUS = 4.6  # Weighs each moment by its amplitude.
_WHISPER_HOP, _WHISPER_PEAK, _WHISPER_DECIBELS = 0.01, 1.2, 40


@cache
def _load(name: str, families: tuple[str, ...]) -> Any:
    try:
        import transformers
    except ImportError:
        raise UserError(f"the encoder {name} needs an extra: run pip install '.[pretrained]' in the checkout") from None
    if tuple(map(int, transformers.__version__.split(".")[:2])) < _TRANSFORMERS:  # Installed without the extra.
        raise UserError(f"the encoder {name} needs transformers 5.4 or later: run pip install '.[pretrained]'")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            str(Path(name).expanduser()), use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"cannot load the encoder {name} ({str(error).splitlines()[0]}). Check the name; or, with no network, "
            f"run `hf download {name} --local-dir DIR` elsewhere, copy DIR here, and set the sense's encoder to it"
        ) from None
    if model.config.model_type not in families:
        raise UserError(f"{name} is a {model.config.model_type} model; this sense takes {' or '.join(families)}")
    return model.eval().requires_grad_(False)


class PictureEmbedding(ExemplarCodec):
    sense: VisionSense

    def __init__(self, sense: VisionSense) -> None:
        self._model = _load(sense.settings.encoder, ("dinov2", "resnet"))
        super().__init__(sense, 0)
        self.size = len(self.encode(np.zeros(sense.size, np.float32)))

    def encode(self, features: Array, continues: bool = False) -> Array:
        pixels = (self.sense.render(features).pixels / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        return normalize(self._model(torch.from_numpy(pixels).permute(2, 0, 1)[None]).pooler_output.flatten(1))[
            0
        ].numpy()


class SoundEmbedding(ExemplarCodec):
    """Each layer of Whisper's encoder, averaged over all the sound and over its loud part. It is not padded to 30 s."""

    sense: AudioSense

    def __init__(self, sense: AudioSense) -> None:
        self._encoder = _load(sense.settings.encoder, ("whisper",)).encoder
        config = self._encoder.config
        super().__init__(sense, 2 * config.d_model * (config.encoder_layers + 1))
        self._centres = librosa.mel_frequencies(config.num_mel_bins + 2, fmax=8000)[1:-1]

    def encode(self, features: Array, continues: bool = False) -> Array:
        encoder, settings = self._encoder, self.sense.settings
        levels = self.sense.timed_levels(features)
        frames = int(np.clip(len(levels) * settings.hop / _WHISPER_HOP, 2, 2 * encoder.config.max_source_positions))
        bands = np.array(
            [np.interp(self._centres, self.sense.centres(), row, right=0) for row in stretch(levels, frames)]
        )
        mels = torch.tensor(_WHISPER_PEAK + (bands.T[None] - 1) * settings.range / _WHISPER_DECIBELS).float()
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(mels)))).transpose(1, 2)
        layers = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
        for layer in encoder.layers:
            layers.append(layer(layers[-1], None))
        layers[0] = hidden
        loudness = torch.softmax(_FOCUS * mels[0, :, ::2].amax(dim=0), dim=0)
        means = torch.cat([torch.cat(layers).mean(dim=1), loudness @ torch.cat(layers)])
        # A few units are far larger than the rest; the root keeps them from being all that counts.
        return normalize(means.sign() * means.abs().sqrt()).flatten().numpy()
