"""Tells when some value is off its rest level."""

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.settings import VectorSettings
from multimodal_perception.signals.samples import SECOND, Reading, nanoseconds

_SETTLING = 20  # Readings from which the rest level and the noise are first taken.
_MEMORY = 2 * SECOND
_REST = nanoseconds(0.3)
_SIGMAS = 6.0
_MAX_VALUE = 1e12


class VectorTracker(Tracker):
    """Active while some value is off its rest level, which follows drift only between activities."""

    def __init__(self, settings: VectorSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._level, self._variance = np.zeros(settings.size), np.zeros(settings.size)
        self._readings = self._off = 0
        self._active: Span | None = None

    def add(self, sample: Reading) -> None:
        if len(sample.values) != self._settings.size:
            raise BadMessage(f"a reading has {len(sample.values)} values; set the sense's `size` to that")
        if not np.abs(sample.values).max() < _MAX_VALUE:
            raise BadMessage("a reading holds NaN, or a value out of all range")
        if sample.stamp < self.now:
            raise BadMessage("a reading is older than the one before it")
        elapsed, self.now = sample.stamp - self.now, sample.stamp
        if self._active and (self.now - self._active[1] > _REST or self.now - self._active[0] > self.longest):
            if self.now - self._active[1] <= _REST:  # A load that stays is the new rest level.
                self._level = sample.values
            self.spans += filter(None, [self.ongoing()])
            self._active, self._off = None, 0
        self._readings += 1
        change = sample.values - self._level
        limit = self._settings.threshold or _SIGMAS * np.sqrt(self._variance)
        if self._readings > _SETTLING and (np.abs(change) > limit).any():
            self._active, self._off = (self._active[0] if self._active else self.now, self.now), self._off + 1
        elif not self._active:
            gain = 1 / self._readings if self._readings <= _SETTLING else min(elapsed / _MEMORY, 1 / _SETTLING)
            self._level = self._level + gain * change
            self._variance = (1 - gain) * (self._variance + gain * change**2)
        self.stamps.append(self.now)
        self.rows.append(change)

    def decided(self) -> int:
        return self._active[0] if self._active else self.now

    def ongoing(self) -> Span | None:
        return self._active if self._off > 2 else None  # A spike is no touch.
