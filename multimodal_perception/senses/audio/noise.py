"""The background of a microphone: steady noise, and what a noise gate or a noise suppressor leaves of it."""

import numpy as np

from multimodal_perception.signals.samples import Array

SILENCE = 1e-13  # Power a hertz, a little above the noise of 16-bit samples.
FAINT = 3e-8  # The same, at about -40 dBFS. What is louder is not left over from noise.
_BLOCKS = 30
_HISS_BLOCKS = 50
_MARGIN = 2.0
_STEADY = 2.5  # The power of a frame of noise stays within this factor of its median.
_SMOOTH = 2.5  # Decibels. Its spectrum lies this near to a parabola, where a voice or a tone has peaks.
_KEPT_SHAPE, _KEPT_LEVEL = 0.45, 0.75


class Noise:
    """The floor is the quieter blocks' power in each band.

    A gate or a suppressor lowers that floor, and lets bursts of the noise through. Those that come in most blocks
    raise the threshold. Rarer ones are known by being faint, steady and smooth, and then raise the floor for a while.
    """

    def __init__(self, frames: int, bands: int, threshold: float) -> None:
        self.floor = self.mask = np.full(bands, SILENCE, np.float32)  # The mask is the floor with any such hiss.
        self._threshold = threshold
        self._blocks, self._means = np.empty((0, frames, bands), np.float32), np.empty((0, bands), np.float32)
        self._hiss, self._hiss_left = self.floor, 0

    def loud_frames(self, power: Array) -> Array:
        """Take in a block, as (frames, bands), and say which of its frames stand out."""
        self._blocks = np.concatenate([self._blocks[1 - _BLOCKS :], power[None]])
        self._means = np.concatenate([self._means[1 - _BLOCKS :], power.sum(axis=0)[None] / len(power)])
        quiet, self._hiss_left = len(self._means) // 4, self._hiss_left - 1
        self.floor = np.sort(self._means, axis=0)[quiet] + SILENCE
        self.mask = np.maximum(self.floor, self._hiss) if self._hiss_left > 0 else self.floor
        return self.stand_out(power)

    def stand_out(self, frames: Array) -> Array:
        """Which frames stand out from the noise as it is now."""
        weights = 1 / (self.mask * len(self.mask))
        scores = frames @ weights
        loud = scores > self._threshold
        if loud.any() and (faint := frames.sum(axis=1) < FAINT * len(weights))[loud].any():
            peaks = np.sort((self._blocks @ weights).max(axis=1))
            loud &= ~faint | (scores > _MARGIN * peaks[min(_BLOCKS // 4, len(peaks) // 2)])
        return loud

    def learn_hiss(self, frames: Array) -> bool:
        """Take these loud frames for noise, if that is what they look like."""
        levels, spectrum = frames.mean(axis=1), frames.mean(axis=0)
        if levels.max() > min(FAINT, _STEADY * np.median(levels)):
            return False
        decibels = 10 * np.log10(spectrum[spectrum > 0])  # Bands above half the rate are empty.
        bands = np.arange(len(decibels))
        if np.std(decibels - np.polyval(np.polyfit(bands, decibels, 2), bands)) > _SMOOTH:
            return False
        self._hiss, self._hiss_left = spectrum, _HISS_BLOCKS
        self.mask = np.maximum(self.floor, spectrum)
        return True


def is_musical(frames: Array, lag: int) -> bool:
    """Whether these loud frames are the random blips that spectral subtraction leaves, known as musical noise.

    A true sound keeps its spectrum, or else its level, over `lag` frames, which are one window.
    """
    levels = frames.sum(axis=1)
    shapes, kept = frames / levels[:, None], np.minimum(levels[lag:], levels[:-lag])
    kept_shape = np.minimum(shapes[lag:], shapes[:-lag]).sum(axis=1) @ kept
    return bool(kept_shape < _KEPT_SHAPE * kept.sum() and kept.sum() < _KEPT_LEVEL * levels.sum())
