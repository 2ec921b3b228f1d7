"""The short-time analysis of sound. Its lengths are in seconds, so every sample rate gives the same frames."""

from functools import lru_cache

import numpy as np
from numpy import fft
from numpy.lib.stride_tricks import as_strided

from multimodal_perception.senses.audio.mel import mel_edges, mel_filters
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.samples import Array

MIN_FREQUENCY = 80.0
_QUIETEST, _LOUDEST = -110.0, -30.0  # Decibels of power a hertz, at full scale 1.
_ROUNDS, _MOMENTUM = 32, 0.99


class Analysis:
    def __init__(self, rate: int, settings: AudioSettings) -> None:
        length, self.hop = 2 * round(rate * settings.window / 2), round(rate * settings.hop)
        window = np.hanning(length + 1)[:-1]
        self.window = (window / np.sqrt(rate * np.sum(window**2))).astype(np.float32)
        edges = mel_edges(settings.mels, MIN_FREQUENCY, settings.max_frequency)
        self.bands = mel_filters(fft.rfftfreq(length, 1 / rate), edges)

    def power(self, samples: Array, size: int | None = None) -> Array:
        """Power a hertz, as (..., frames, frequencies), from an FFT of `size`."""
        return np.abs(self._spectra(samples, size)) ** 2

    def mel_power(self, samples: Array) -> Array:
        return self.power(samples) @ self.bands

    def spread_out(self, mel_power: Array) -> Array:
        return mel_power @ (self.bands / self.bands.max(axis=0).clip(1e-30)).T

    def sound(self, power: Array) -> Array:
        """Samples with about this power, by the fast Griffin-Lim method.

        librosa's takes four times as long, since it makes its windows anew in each round.
        """
        size, length = 2 * (power.shape[1] - 1), len(self.window)
        margin = length // self.hop + 1  # So that the ends are covered by as many frames as the middle.
        magnitude = np.pad(np.sqrt(power.clip(0), dtype=np.float32), ((margin, margin), (0, 0)), mode="edge")
        places = (self.hop * np.arange(len(magnitude))[:, None] + np.arange(length)).ravel()
        cover = np.bincount(places, np.tile(self.window**2, len(magnitude)))
        cover = cover.clip(1e-3 * cover.max())
        turns = np.random.default_rng(0).random(magnitude.shape, np.float32)
        guess, before = np.exp(2j * np.pi * turns), np.zeros(magnitude.shape, np.complex64)
        for _ in range(_ROUNDS):
            frames = fft.irfft(guess * (magnitude / (np.abs(guess) + 1e-20)))[:, :length] * self.window
            samples = (np.bincount(places, frames.ravel()) / cover).astype(np.float32)
            spectra = self._spectra(samples, size)
            guess, before = spectra + _MOMENTUM * (spectra - before), spectra
        return samples[margin * self.hop + length // 2 :][: len(power) * self.hop]

    def _spectra(self, samples: Array, size: int | None) -> Array:
        # sliding_window_view's checks take longer than the FFT of a live chunk.
        *outer, step = samples.strides
        shape = (*samples.shape[:-1], (samples.shape[-1] - len(self.window)) // self.hop + 1, len(self.window))
        return fft.rfft(as_strided(samples, shape, (*outer, self.hop * step, step)) * self.window, size)


analysis = lru_cache(maxsize=8)(Analysis)


def absolute_level(power: Array) -> Array:
    """Decibels on a fixed scale from 0 to about 1."""
    return (10 * np.log10(power + np.float32(10 ** (_QUIETEST / 10))) - _QUIETEST) / (_LOUDEST - _QUIETEST)


def absolute_power(level: Array) -> Array:
    return 10 ** ((level.clip(0, 1.2) * (_LOUDEST - _QUIETEST) + _QUIETEST) / 10) - 10 ** (_QUIETEST / 10)
