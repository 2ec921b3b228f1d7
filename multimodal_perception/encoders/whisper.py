"""A sense's mel spectrogram through Whisper's encoder."""

import numpy as np

from multimodal_perception.encoders.runtime import Network
from multimodal_perception.senses import AudioSense
from multimodal_perception.senses.audio.mel import mel_edges
from multimodal_perception.signals.samples import Array, stretch

_HOP, _PEAK, _DECIBELS = 0.01, 1.2, 40


class Whisper:
    def __init__(self, sense: AudioSense, device: str) -> None:
        self._sense, self.network = sense, Network("WhisperLayers", sense.settings.encoder, device)
        centres = mel_edges(self.network.config["num_mel_bins"], 0, 8000)[1:-1]
        # From the sense's bands to Whisper's.
        self._bands = np.array([np.interp(centres, sense.centres(), row, right=0) for row in np.eye(sense.width)])

    def mels(self, features: Array) -> Array:
        """(bands, frames), on Whisper's scale."""
        settings, levels = self._sense.settings, self._sense.timed_levels(features)
        frames = int(np.clip(len(levels) * settings.hop / _HOP, 2, 2 * self.network.config["max_source_positions"]))
        return _PEAK + ((stretch(levels, frames) @ self._bands).T - 1) * settings.range / _DECIBELS
