"""Several channels of sound to one."""

import numpy as np

from multimodal_perception.signals.samples import Array

_MEMORY = 60.0  # Seconds.
_GAIN = 4.0  # Inverting channels must raise the power this many times: for two, a correlation below -0.6.


class Mixer:
    """The mean of the channels, with those in antiphase inverted, since they would cancel the others.

    It goes by their covariance over many chunks, so that a tone between two spaced microphones changes nothing.
    """

    def __init__(self) -> None:
        self._covariance = np.empty((0, 0))
        self._weights: Array = np.empty(0, np.float32)

    def mix(self, frames: Array, rate: int) -> Array:
        """`frames` is (frames, channels)."""
        count, channels = frames.shape
        if channels != len(self._weights):
            self._covariance, self._weights = np.zeros((channels, channels)), np.full(channels, 1 / channels, "f4")
        centred = np.ascontiguousarray(frames.T, float)
        centred -= centred.sum(axis=1, keepdims=True) / max(count, 1)
        self._covariance = covariance = self._covariance * np.exp(-count / rate / _MEMORY) + centred @ centred.T
        signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1, 1)
        aligned = (signs * signs[0] / channels).astype(np.float32)
        if aligned @ covariance @ aligned > _GAIN * (self._weights @ covariance @ self._weights):
            self._weights = aligned
        return frames @ self._weights
