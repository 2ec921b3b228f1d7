"""Whisper's encoder, run on a sound of any length. It is not padded to 30 s."""

import librosa
import numpy as np
import torch
from torch.nn.functional import gelu

from multimodal_perception.encoders.hub import load_pretrained
from multimodal_perception.senses import AudioSense
from multimodal_perception.signals.samples import Array, stretch

_HOP, _PEAK, _DECIBELS = 0.01, 1.2, 40


class Whisper:
    def __init__(self, sense: AudioSense) -> None:
        self._sense, self.encoder = sense, load_pretrained(sense.settings.encoder, ("whisper",)).encoder
        centres = librosa.mel_frequencies(self.encoder.config.num_mel_bins + 2, fmax=8000)[1:-1]
        # From the sense's bands to Whisper's.
        self._bands = np.array([np.interp(centres, sense.centres(), row, right=0) for row in np.eye(sense.width)])

    def mels(self, features: Array) -> torch.Tensor:
        """(bands, frames), on Whisper's scale."""
        settings, levels = self._sense.settings, self._sense.timed_levels(features)
        frames = int(np.clip(len(levels) * settings.hop / _HOP, 2, 2 * self.encoder.config.max_source_positions))
        return torch.tensor(
            _PEAK + ((stretch(levels, frames) @ self._bands).T - 1) * settings.range / _DECIBELS
        ).float()

    def layers(self, mels: torch.Tensor) -> torch.Tensor:
        """The convolutions' output and each layer's, as (layers + 1, frames / 2, width)."""
        encoder = self.encoder
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(mels[None])))).transpose(1, 2)
        layers = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
        for layer in encoder.layers:
            layers.append(layer(layers[-1], None))
        return torch.cat([hidden, *layers[1:]])
