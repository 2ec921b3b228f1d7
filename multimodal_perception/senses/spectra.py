"""The short-time analysis of sound. Its lengths are in seconds, so every sample rate gives the same frames."""

import warnings
from functools import lru_cache

import librosa
import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import fft

from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.samples import Array

MIN_FREQUENCY = 80.0
_QUIETEST, _LOUDEST = -110.0, -30.0  # Decibels of power a hertz, at full scale 1.


class Analysis:
    def __init__(self, rate: int, settings: AudioSettings) -> None:
        length, self.hop = 2 * round(rate * settings.window / 2), round(rate * settings.hop)
        window = np.hanning(length + 1)[:-1]
        self._scale = float(np.sqrt(rate * np.sum(window**2)))
        self.window = (window / self._scale).astype(np.float32)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Bands above half the rate are empty, as they should be.
            self.bands = librosa.filters.mel(
                sr=rate, n_fft=length, n_mels=settings.mels, fmin=MIN_FREQUENCY, fmax=settings.max_frequency, norm=1
            ).T

    def power(self, samples: Array, size: int | None = None) -> Array:
        """Power a hertz, as (..., frames, frequencies), from an FFT of `size`."""
        # sliding_window_view's checks take longer than the FFT of a live chunk.
        *outer, step = samples.strides
        shape = (*samples.shape[:-1], (samples.shape[-1] - len(self.window)) // self.hop + 1, len(self.window))
        frames = as_strided(samples, shape, (*outer, self.hop * step, step))
        return np.abs(fft.rfft(frames * self.window, size)) ** 2

    def mel_power(self, samples: Array) -> Array:
        return self.power(samples) @ self.bands

    def spread_out(self, mel_power: Array) -> Array:
        return mel_power @ (self.bands / self.bands.max(axis=0).clip(1e-30)).T

    def sound(self, power: Array) -> Array:
        """Samples with about this power, by Griffin-Lim."""
        size = 2 * (power.shape[1] - 1)
        margin = size // self.hop + 1  # So that even one frame is longer than the FFT.
        magnitude = np.pad(np.sqrt(power.clip(0)) * self._scale, ((margin, margin), (0, 0)), mode="edge").T
        samples = librosa.griffinlim(magnitude, hop_length=self.hop, win_length=len(self.window), init=None)
        return samples[margin * self.hop :][: len(power) * self.hop].astype(np.float32)


analysis = lru_cache(maxsize=8)(Analysis)


def absolute_level(power: Array) -> Array:
    """Decibels on a fixed scale from 0 to about 1."""
    return (10 * np.log10(power + np.float32(10 ** (_QUIETEST / 10))) - _QUIETEST) / (_LOUDEST - _QUIETEST)


def absolute_power(level: Array) -> Array:
    return 10 ** ((level.clip(0, 1.2) * (_LOUDEST - _QUIETEST) + _QUIETEST) / 10) - 10 ** (_QUIETEST / 10)
