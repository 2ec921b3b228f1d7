"""Tells a moving body from one at rest."""

import math
from collections.abc import Iterable
from operator import sub

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.settings import JointsSettings
from multimodal_perception.signals.samples import SECOND, Posture, nanoseconds

_SMOOTHING = nanoseconds(0.05)
_LEAD = nanoseconds(0.15)  # A gesture starts before it leaves the dead band.
_REST = nanoseconds(0.3)
_STALE = SECOND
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
        self._smooth: list[float] = []
        self._anchor: list[float] = []
        self._origin: list[float] = []
        self._moving: Span | None = None
        self._far_enough = False

    def add(self, sample: Posture) -> None:
        row = self._posture(sample)
        if row is None:
            return
        elapsed, self.now = sample.stamp - self.now, sample.stamp
        self.stamps.append(self.now)
        self.rows.append(row)
        if self._moving and (self.now - self._moving[1] > _REST or self.now - self._moving[0] > self.longest):
            self.spans += filter(None, [self.ongoing()])
            self._moving = None
        if not self._smooth or elapsed > _STALE:
            self._smooth = self._anchor = row
            return
        gain = elapsed / (elapsed + _SMOOTHING)
        self._smooth = [old + gain * (new - old) for old, new in zip(self._smooth, row, strict=True)]
        if _distance(self._smooth, self._anchor) > self._settings.dead_band:
            if not self._moving:
                self._moving, self._origin, self._far_enough = (self.now - _LEAD, self.now), self._anchor, False
            self._moving, self._anchor = (self._moving[0], self.now), self._smooth
            self._far_enough |= _distance(self._smooth, self._origin) > self._settings.min_travel

    def decided(self) -> int:
        return self._moving[0] if self._moving else self.now - _LEAD

    def ongoing(self) -> Span | None:
        return self._moving if self._far_enough else None

    def _posture(self, sample: Posture) -> list[float] | None:
        """Our joints' latest positions. A topic may carry them in several messages, among other parts'."""
        names = self._settings.names
        row = [sample.positions.get(name, math.nan) for name in names]
        if (
            sample.stamp > self.now and math.hypot(*row) < _MAX_POSITION
        ):  # The usual message: whole, sound and in order.
            self._whole = sample.stamp, row
            return row
        if self._whole:
            self._seen, self._latest = (
                dict.fromkeys(names, self._whole[0]),
                dict(zip(names, self._whole[1], strict=True)),
            )
            self._whole = None
        ours = {name: sample.positions[name] for name in names if name in sample.positions}
        for name, position in ours.items():
            if not abs(position) < _MAX_POSITION:
                raise BadMessage(f"the position of {name} is {'NaN' if math.isnan(position) else 'out of all range'}")
        if ours and sample.stamp < self.now - _SMOOTHING:
            raise BadMessage("a joint state is older than the one before it")
        if self._first is None:
            self._first = sample.stamp
        self._latest |= ours
        self._seen |= dict.fromkeys(ours, sample.stamp)
        missing = [name for name in names if sample.stamp - self._seen.get(name, self._first) > _STALE]
        if missing and (ours or not self._seen):
            raise BadMessage(missing_joints(missing, "topic", sample.positions))
        if not ours or len(self._latest) < len(names) or sample.stamp <= self.now:
            return None
        return [self._latest[name] for name in names]


def _distance(one: list[float], other: list[float]) -> float:
    return max(map(abs, map(sub, one, other)))


def missing_joints(missing: list[str], place: str, held: Iterable[str]) -> str:
    return (
        f"missing joint {', '.join(missing)}: the {place} has {', '.join(held):.300}; "
        "list the joints to follow in the sense's `names`"
    )
