"""Gestures from joint positions."""

import math
from collections.abc import Iterable
from operator import sub
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Excerpt, Sense, Span, Tracker
from multimodal_perception.settings import JointsSettings
from multimodal_perception.signals.decoding import to_posture
from multimodal_perception.signals.samples import SECOND, Array, Motion, Posture, nanoseconds, stretch

_SMOOTHING = nanoseconds(0.05)
_LEAD = nanoseconds(0.15)  # A gesture starts before it leaves the dead band.
_REST = nanoseconds(0.3)
_STALE = SECOND
_GRID = nanoseconds(0.01)
_MAX_POSITION = 1e6


class JointsSense(Sense):
    """Features: the velocity at each step (radians a gesture); if `placed`, the first posture and the duration."""

    settings: JointsSettings

    def __init__(self, settings: JointsSettings) -> None:
        super().__init__(settings)
        self.width = len(settings.names)
        self.size = settings.steps * self.width + (self.width + 1 if settings.placed else 0)

    def decode(self, message: Any, arrival: int) -> Posture:
        posture = to_posture(message, arrival)
        if self.settings.degrees:
            return Posture(posture.stamp, {name: math.radians(value) for name, value in posture.positions.items()})
        return posture

    def tracker(self, longest: int) -> Tracker:
        return _JointsTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        stamps, rows = excerpt.active()
        if len(stamps) < 2:
            return None
        elapsed = stamps - stamps[0]
        grid = np.linspace(0, elapsed[-1], elapsed[-1] // _GRID + 2)
        path = np.column_stack([np.interp(grid, elapsed, joint) for joint in rows.T])
        path = gaussian_filter1d(path, sigma=2, axis=0, mode="nearest")
        if self.settings.trim_reach:
            path = _without_reach(path)
        steps = self.settings.steps
        velocities = np.diff(stretch(path, steps + 1), axis=0) * steps
        duration = grid[len(path) - 1] / SECOND
        return np.concatenate([velocities.ravel(), path[0], [duration]])[: self.size].astype(np.float32)

    def whole(self, signal: Motion) -> Array | None:
        if missing := [name for name in self.settings.names if name not in signal.names]:
            raise BadMessage(_missing(missing, "motion", signal.names))
        rows = signal.positions[:, [signal.names.index(name) for name in self.settings.names]]
        stamps = np.round((signal.times - signal.times[0]) * SECOND).astype(np.int64)
        rows = np.radians(rows) if self.settings.degrees else rows
        return self.summarise(Excerpt(0, stamps[-1], stamps, rows, [(0, stamps[-1])]))

    def path(self, features: Array) -> Array:
        """The posture at each step."""
        steps = self.settings.steps
        first = features[steps * self.width : -1] if self.settings.placed else np.zeros(self.width)
        return np.cumsum(np.vstack([first, features[: steps * self.width].reshape(steps, -1) / steps]), axis=0)

    def render(self, features: Array) -> Motion:
        path = self.path(features)
        duration = max(float(features[-1]), 0.01) if self.settings.placed else 1.0
        return Motion(self.settings.names, np.linspace(0, duration, len(path)), path)


def _without_reach(path: Array) -> Array:
    """Drop the way from a resting pose and the way back. They are alike in every gesture, and larger than any."""
    first, last = _reach_length(path), len(path) - _reach_length(path[::-1])
    if first == 0 or last == len(path) or last - first < 10:
        return path
    core = path[first:last]
    reach = min(np.linalg.norm(core[0] - path[0]), np.linalg.norm(core[-1] - path[-1]))
    extent = np.linalg.norm(np.ptp(core, axis=0))
    returns = np.linalg.norm(path[-1] - path[0]) < reach / 2
    if not returns or reach < 1.1 * extent:
        return path
    # The arm hovers at both ends of the core.
    begin, end = (int(np.argmax(np.linalg.norm(way - way[0], axis=1) > 0.03 * extent)) for way in (core, core[::-1]))
    trimmed = core[max(begin - 2, 0) : len(core) - max(end - 2, 0)]
    return trimmed if len(trimmed) > 1 else core


def _reach_length(path: Array) -> int:
    """The steps up to the first halt if the way there is fairly direct, and otherwise 0."""
    speed = np.linalg.norm(np.diff(path, axis=0), axis=1)
    peak = np.maximum.accumulate(speed)
    slowest = np.append(np.diff(speed) >= 0, False)
    halts = np.flatnonzero((speed < 0.2 * peak) & (peak > 0.25 * peak[-1]) & slowest)
    if not len(halts):
        return 0
    halt = int(halts[0])
    return halt if np.linalg.norm(path[halt] - path[0]) > 0.65 * speed[:halt].sum() else 0


class _JointsTracker(Tracker):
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
            raise BadMessage(_missing(missing, "topic", sample.positions))
        if not ours or len(self._latest) < len(names) or sample.stamp <= self.now:
            return None
        return [self._latest[name] for name in names]


def _distance(one: list[float], other: list[float]) -> float:
    return max(map(abs, map(sub, one, other)))


def _missing(missing: list[str], place: str, held: Iterable[str]) -> str:
    return (
        f"missing joint {', '.join(missing)}: the {place} has {', '.join(held):.300}; "
        "list the joints to follow in the sense's `names`"
    )
