"""A gesture as velocities at a fixed number of steps, and back."""

import math
from typing import Any

import cv2
import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses import drawing
from multimodal_perception.senses.contract import Excerpt, Sense, Tracker
from multimodal_perception.senses.joints import descriptor
from multimodal_perception.senses.joints.readings import WRAP
from multimodal_perception.senses.joints.tracker import JointsTracker, missing_joints
from multimodal_perception.senses.joints.units import LIMB, seem_degrees
from multimodal_perception.settings import JointsSettings
from multimodal_perception.signals.decoding import to_posture
from multimodal_perception.signals.samples import SECOND, Array, Motion, Posture, nanoseconds, stretch

_GRID = nanoseconds(0.01)


class JointsSense(Sense):
    """Features: the velocity at each step (radians a gesture); if `placed`, the first posture and the duration."""

    settings: JointsSettings

    def __init__(self, settings: JointsSettings) -> None:
        super().__init__(settings)
        self.width, self._names = len(settings.names), frozenset(settings.names)
        self._undecided = settings.degrees == "auto"
        self.size = settings.steps * self.width + (self.width + 1 if settings.placed else 0)

    def decode(self, message: Any, arrival: int) -> Posture:
        if not len(message.position) or self._names.isdisjoint(message.name):
            # Velocities alone, or another part's, which need not be sound. Only the names matter.
            return Posture(arrival, {name: math.nan for name in message.name if name not in self._names})
        posture = to_posture(message, arrival)
        return _in_radians(posture) if self.settings.degrees is True else posture

    def converted(self, sample: Posture) -> Posture:
        if self._undecided:
            self._undecided = False
            if _is_limb_in_degrees([value for name, value in sample.positions.items() if name in self._names]):
                self.guess = "its positions were taken for degrees; set `degrees: true` if so, and else false"
        return _in_radians(sample) if self.guess else sample

    def lack(self, sample: Posture) -> str | None:
        if not self._names.isdisjoint(sample.positions):
            return None
        if not sample.positions:
            return "its joint states hold no positions, and only positions are used; have the driver publish them"
        return missing_joints(self.settings.names, "topic", sample.positions)

    def tracker(self, longest: int) -> Tracker:
        return JointsTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        stamps, rows = excerpt.active()
        if len(stamps) < 2:
            return None
        elapsed = stamps - stamps[0]
        grid = np.linspace(0, elapsed[-1], elapsed[-1] // _GRID + 2)
        rows = np.unwrap(rows[::-1], WRAP, axis=0)[::-1]  # By the end of a gesture, the tracker knows its seams.
        path = np.column_stack([np.interp(grid, elapsed, joint) for joint in rows.T])
        path = cv2.GaussianBlur(path, (1, 17), 0, sigmaY=2, borderType=cv2.BORDER_REPLICATE)
        if self.settings.trim_reach:
            path = _without_reach(path)
        steps = self.settings.steps
        velocities = np.diff(stretch(path, steps + 1), axis=0) * steps
        duration = grid[len(path) - 1] / SECOND
        return np.concatenate([velocities.ravel(), path[0], [duration]])[: self.size].astype(np.float32)

    def whole(self, signal: Motion) -> Array | None:
        if missing := [name for name in self.settings.names if name not in signal.names]:
            raise BadMessage(missing_joints(missing, "motion", signal.names))
        rows = signal.positions[:, [signal.names.index(name) for name in self.settings.names]]
        stamps = np.round((signal.times - signal.times[0]) * SECOND).astype(np.int64)
        if self.settings.degrees is True or (self.settings.degrees == "auto" and _is_limb_in_degrees(rows[0].tolist())):
            rows = np.radians(rows)
        return self.summarise(Excerpt(0, stamps[-1], stamps, rows, [(0, stamps[-1])]))

    def describe(self, features: Array) -> Array:
        """The shape of the path, which tells a drawing; and the postures along it, which tell a grasp."""
        path = self.path(features)
        return np.append(descriptor.path_shape(path), descriptor.postures(path))

    def aspects(self) -> Array:
        path = self.path(np.zeros(self.size))
        return np.repeat([0, 1], [len(descriptor.path_shape(path)), len(descriptor.postures(path))])

    def detail(self, features: Array) -> Array:
        return descriptor.footprint(self.path(features))

    def draw(self, features: Array, side: int) -> Array:
        path = self.path(features)
        return drawing.curves(path - path.mean(axis=0), side)

    def path(self, features: Array) -> Array:
        """The posture at each step."""
        steps = self.settings.steps
        first = features[steps * self.width : -1] if self.settings.placed else np.zeros(self.width)
        return np.cumsum(np.vstack([first, features[: steps * self.width].reshape(steps, -1) / steps]), axis=0)

    def render(self, features: Array) -> Motion:
        path = self.path(features)
        duration = max(float(features[-1]), 0.01) if self.settings.placed else 1.0
        return Motion(self.settings.names, np.linspace(0, duration, len(path)), path)


def _in_radians(posture: Posture) -> Posture:
    return Posture(posture.stamp, {name: math.radians(value) for name, value in posture.positions.items()})


def _is_limb_in_degrees(positions: list[float]) -> bool:
    return len(positions) >= LIMB and seem_degrees(positions)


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
