"""Joint readings as the body moved: unwrapped, and without those that cannot be true."""

import math
from operator import gt, sub
from typing import TypeAlias

from multimodal_perception.signals.samples import nanoseconds

Reading: TypeAlias = tuple[int, list[float]]

WRAP = math.tau - 1  # A step this large, and within a radian of whole turns, has crossed the seam of an angle.
_LONGEST_GLITCH = 3  # Readings.
_INTERVAL = nanoseconds(0.01)


class Readings:
    """A reading that leaps is held back until the next ones show whether the joint went there."""

    def __init__(self) -> None:
        self._last: Reading | None = None
        self._held: list[Reading] = []
        self._seams: dict[int, float] = {}

    def add(self, stamp: int, row: list[float], leaps: list[float]) -> tuple[list[Reading], int | None]:
        """The readings that now stand and, if held ones were left out, the joint that leapt in them.

        `leaps` is how far each joint may move in 10 ms without being doubted.
        """
        (then, last), glitch = self._last or (stamp, row), None
        if self._held or exceeds(row, last, leaps):
            row = [self._unwrapped(joint, *pair) for joint, pair in enumerate(zip(row, last, strict=True))]
            if self._held:
                leap, joint = max((abs(step), joint) for joint, step in enumerate(map(sub, self._held[0][1], last)))
                if abs(row[joint] - last[joint]) < leap / 2:
                    self._held, glitch = [], joint
            if self._held or exceeds(row, last, [leap * max((stamp - then) / _INTERVAL, 1) for leap in leaps]):
                self._held.append((stamp, row))
                if len(self._held) <= _LONGEST_GLITCH:
                    return [], glitch
                standing, self._held, self._last = self._held, [], self._held[-1]
                return standing, glitch
        self._last = stamp, row
        return [self._last], glitch

    def placed(self, row: list[float]) -> list[float]:
        """With each angle that wraps within half a turn of its seam, pi or 0, so that it rests on one side of it."""
        if self._seams:
            row = row.copy()
            for joint, seam in self._seams.items():
                row[joint] = seam + math.remainder(row[joint] - seam, math.tau)
        return row

    def _unwrapped(self, joint: int, value: float, last: float) -> float:
        step, seam = math.remainder(value - last, math.tau), round(last / math.pi) % 2 * math.pi
        if abs(value - last) < WRAP or abs(step) > math.tau - WRAP:
            return value
        if abs(value) <= math.tau:
            self._seams.setdefault(joint, seam)
        return last + step


def exceeds(one: list[float], other: list[float], limits: list[float]) -> bool:
    return any(map(gt, map(abs, map(sub, one, other)), limits))
