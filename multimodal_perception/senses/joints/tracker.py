"""Tells a moving body from one at rest."""

import math
from collections.abc import Iterable
from operator import sub

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.senses.joints.readings import Readings, exceeds
from multimodal_perception.senses.joints.scales import Scales
from multimodal_perception.settings import JointsSettings
from multimodal_perception.signals.samples import SECOND, Posture, nanoseconds

_SMOOTHING = nanoseconds(0.05)
_LEAD = nanoseconds(0.15)  # A gesture starts before it leaves the dead band.
_REST = nanoseconds(0.3)
_BLOCK = nanoseconds(0.5)
_STALE = SECOND
_FINEST = nanoseconds(0.004)  # Readings that come quicker add nothing to a gesture, and cost time.
_MAX_POSITION = 1e6


class JointsTracker(Tracker):
    """The arm moves for as long as it keeps leaving a dead band around where it last was."""

    def __init__(self, settings: JointsSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._latest: dict[str, float] = {}
        self._seen: dict[str, int] = {}
        self._first: int | None = None
        self._whole: tuple[int, list[float]] | None = None
        self._readings, self._scales = Readings(), Scales(settings)
        self._read = self._followed = self._observed = 0
        self._block: list[list[float]] = []
        self._smooth: list[float] = []
        self._anchor: list[float] = []
        self._origin: list[float] = []
        self._before: list[float] = []  # The anchor before this one.
        self._moving: Span | None = None
        self._travel, self._far_enough = 0.0, False

    def add(self, sample: Posture) -> None:
        if 0 < sample.stamp - self._read < _FINEST and self._whole:
            return
        if not (row := self._posture(sample)):
            return
        self._read = sample.stamp
        standing, glitch = self._readings.add(sample.stamp, row, self._scales.leaps)
        for stamp, positions in standing:
            self._follow(stamp, positions)
        if glitch is not None:
            raise BadMessage(f"a reading of {self._settings.names[glitch]} is impossible: it leaps away and back")

    def _follow(self, stamp: int, row: list[float]) -> None:
        elapsed, self.now = stamp - self.now, stamp
        self.stamps.append(stamp)
        self.rows.append(self._readings.placed(row))
        if self._moving and (stamp - self._moving[1] > _REST or stamp - self._moving[0] > self.longest):
            self.spans += filter(None, [self.ongoing()])
            self._moving = None
        self._followed += 1
        if self._followed <= 2 or elapsed > _STALE:  # A driver's first reading may be zeros.
            self._smooth = self._anchor = row
            self._block, self._observed = [], stamp
            return
        self._block.append(row)
        if stamp - self._observed >= _BLOCK:
            self._scales.observe(np.array(self._block))
            self._scales.rescale(self._travel if self._moving else 0.0)
            self._block, self._observed = [row], stamp
        gain = elapsed / (elapsed + _SMOOTHING)
        self._smooth = [old + gain * (new - old) for old, new in zip(self._smooth, row, strict=True)]
        if exceeds(self._smooth, self._anchor, self._scales.dead_bands):
            self._move()

    def _move(self) -> None:
        if not self._moving:
            self._moving, self._origin = (self.now - _LEAD, self.now), self._anchor
            self._travel, self._far_enough = 0.0, False
        self._moving, self._before, self._anchor = (self._moving[0], self.now), self._anchor, self._smooth
        self._far_enough = self._far_enough or exceeds(self._smooth, self._origin, self._scales.min_travels)
        if not self._scales.is_coarse:
            self._travel = max(self._travel, *map(abs, map(sub, self._smooth, self._origin)))
            self._scales.rescale(self._travel)

    def cause(self) -> str:
        if not self._moving:
            return "none of its joints moves far enough; check the sense's `names`, `dead_band` and `min_travel`"
        steps = list(map(abs, map(sub, self._anchor, self._before)))
        return (
            f"{self._settings.names[steps.index(max(steps))]} keeps moving; if that is no gesture, take it out of the "
            "sense's `names`, or raise `dead_band` above its noise"
        )

    def decided(self) -> int:
        return self._moving[0] if self._moving else self.now - _LEAD

    def ongoing(self) -> Span | None:
        return self._moving if self._far_enough else None

    def _posture(self, sample: Posture) -> list[float] | None:
        """Our joints' latest positions. A topic may carry them in several messages."""
        names = self._settings.names
        row = [sample.positions.get(name, math.nan) for name in names]
        if sample.stamp > self._read and math.hypot(*row) < _MAX_POSITION:  # The usual: whole, sound and in order.
            self._whole = sample.stamp, row
            return row
        if self._whole:
            self._seen, self._latest = (
                dict.fromkeys(names, self._whole[0]),
                dict(zip(names, self._whole[1], strict=True)),
            )
            self._whole = None
        ours = {name: sample.positions[name] for name in names if name in sample.positions}
        if not ours:
            return None
        for name, position in ours.items():
            if not abs(position) < _MAX_POSITION:
                raise BadMessage(f"the position of {name} is {'NaN' if math.isnan(position) else 'out of all range'}")
        if sample.stamp < self._read - _SMOOTHING:
            raise BadMessage("a joint state is older than the one before it")
        if self._first is None:
            self._first = sample.stamp
        self._latest |= ours
        self._seen |= dict.fromkeys(ours, sample.stamp)
        missing = [name for name in names if sample.stamp - self._seen.get(name, self._first) > _STALE]
        if missing:
            raise BadMessage(missing_joints(missing, "topic", sample.positions))
        if len(self._latest) < len(names) or sample.stamp <= self._read:
            return None
        return [self._latest[name] for name in names]


def missing_joints(missing: Iterable[str], place: str, held: Iterable[str]) -> str:
    return (
        f"missing joint {', '.join(missing)}: the {place} has {', '.join(held):.300}; "
        "list the joints to follow in the sense's `names`"
    )
