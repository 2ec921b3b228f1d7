"""Falls back on the time of arrival where a driver's stamps are stuck, coarse or in the wrong unit."""

from dataclasses import replace
from typing import TypeAlias

from multimodal_perception.signals.samples import SECOND, Posture, Sample, Sound

Arrived: TypeAlias = tuple[Sample, int]

_RATIO = 100  # No simulator or player is this much slower or faster than the wall clock. A wrong unit is 1000.
_LEAP = SECOND // 2
# Odd steps in a row count once they add up to this. One alone is a repeated message, a straggler or a reset.
_STALLED, _LEAPT = SECOND // 20, 30 * SECOND
_MAX_HELD = 500


class Stamps:
    """Samples whose stamps are in doubt are held back, so that a time line never starts on false ones."""

    def __init__(self) -> None:
        self.fault: str | None = None
        self._held: list[Arrived] = []
        self._stamp = self._arrival = self._odd = self._stalled = self._leapt = 0
        self._joints: dict[str, float] = {}  # Those that have come with the latest stamp.

    def add(self, sample: Sample, arrival: int) -> list[Arrived]:
        if self.fault:
            return [_restamped(sample, arrival)]
        step, waited, is_first = abs(sample.stamp - self._stamp), arrival - self._arrival, not self._arrival
        self._stamp, self._arrival = sample.stamp, arrival
        if isinstance(sample, Posture):
            if not step and self._joints.keys().isdisjoint(sample.positions):
                waited = 0  # One moment's joints may come in several messages.
            self._joints = sample.positions if step else self._joints | sample.positions
        if is_first:
            return self._hold(sample, arrival) if arrival else [(sample, arrival)]
        if step * _RATIO < waited:
            self._stalled += waited
        elif step > _LEAP and step > _RATIO * waited > 0:
            self._leapt += step
        elif step or not self._held:
            if step:
                self._odd = self._stalled = self._leapt = 0
            return [*self.release(), (sample, arrival)] if self._held else [(sample, arrival)]
        else:
            return self._hold(sample, arrival)
        self._odd += 1
        if self._odd < 2 or (self._stalled < _STALLED and self._leapt < _LEAPT):
            return self._hold(sample, arrival)
        trouble = "leap about" if self._leapt else "are stuck or coarse"
        self.fault = (
            f"its stamps {trouble}, or are in the wrong unit, so the times of arrival are used; mend the driver"
        )
        return [_restamped(*each) for each in [*self.release(), (sample, arrival)]]

    def release(self) -> list[Arrived]:
        held, self._held = self._held, []
        return held

    def _hold(self, sample: Sample, arrival: int) -> list[Arrived]:
        self._held.append((sample, arrival))
        return self.release() if len(self._held) > _MAX_HELD else []


def _restamped(sample: Sample, arrival: int) -> Arrived:
    duration = len(sample.samples) * SECOND // sample.rate if isinstance(sample, Sound) else 0
    return replace(sample, stamp=arrival - duration), arrival
