"""Tells when some value is off its rest level."""

from collections import deque

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.settings import VectorSettings
from multimodal_perception.signals.samples import SECOND, Array, Reading, nanoseconds

_SETTLING = 20  # Readings from which the rest level and the noise are first taken.
_MEMORY = 2 * SECOND
_BLOCK, _BLOCKS = SECOND, 15
_REST = nanoseconds(0.3)
_SIGMAS = 6.0
_MAX_VALUE = 1e12


class Rest:
    """The level and the noise of some values at rest.

    A sensor that filters its noise repeats itself, and its readings tell no more than the time that they cover. So
    the noise is the median variance of whole seconds, and the limit is wider until some have been seen.
    """

    def __init__(self, level: Array) -> None:
        self.level, self.limit = level, np.full(len(level), np.inf)
        self._readings = self._time = self._count = self._ended = 0
        self._squares = np.zeros(len(level))
        self._variances: deque[Array] = deque(maxlen=_BLOCKS)

    def add(self, change: Array, elapsed: int) -> None:
        self._readings, self._count, self._time = self._readings + 1, self._count + 1, self._time + elapsed
        self.level = self.level + max(1 / self._readings, min(elapsed / _MEMORY, 1 / _SETTLING)) * change
        self._squares += change**2
        if self._count >= _SETTLING and self._time - self._ended >= _BLOCK:
            self._variances.append(self._squares / self._count)
            self._squares, self._count, self._ended = np.zeros(len(change)), 0, self._time
            self._set_limit(np.median(self._variances, axis=0))
        elif self._count >= _SETTLING and not self._variances:
            self._set_limit(self._squares / self._count)

    @property
    def is_known(self) -> bool:
        return self._readings >= _SETTLING

    def _set_limit(self, variance: Array) -> None:
        self.limit = _SIGMAS * np.sqrt(variance) * max(2 * _MEMORY / max(self._time, 1), 1)


class VectorTracker(Tracker):
    """Active while some value is off its rest level, which follows drift only between activities."""

    def __init__(self, settings: VectorSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._rest: Rest | None = None
        self._off = self._column = 0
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
            if self.now - self._active[1] <= _REST:  # A load that stays, or more noise, is the new rest.
                self._rest = None
            self.spans += filter(None, [self.ongoing()])
            self._active, self._off = None, 0
        if self._rest is None:
            self._rest, elapsed = Rest(sample.values), 0
        change = sample.values - self._rest.level
        off = np.abs(change) > (self._settings.threshold or self._rest.limit)
        if off.any() and self._rest.is_known:
            self._active, self._off = (self._active[0] if self._active else self.now, self.now), self._off + 1
            self._column = int(off.argmax())
        elif not self._active:
            self._rest.add(change, elapsed)
        self.stamps.append(self.now)
        self.rows.append(change)

    def decided(self) -> int:
        return self._active[0] if self._active else self.now

    def ongoing(self) -> Span | None:
        return self._active if self._off > 2 else None  # A spike is no touch.

    def cause(self) -> str:
        if not self._active:
            return "no value leaves its rest level by enough; if the sensor was touched, lower the sense's `threshold`"
        return (
            f"value {self._column} does not return to its rest level; if it drifts or shakes, "
            "set the sense's `threshold` above that"
        )
