"""The course of some values at a fixed number of steps, and back."""

from typing import Any

import numpy as np

from multimodal_perception.senses import drawing
from multimodal_perception.senses.contract import Excerpt, Sense, Tracker
from multimodal_perception.senses.vector.tracker import VectorTracker
from multimodal_perception.settings import VectorSettings
from multimodal_perception.signals.decoding import to_reading
from multimodal_perception.signals.samples import SECOND, Array, Reading, Trace, stretch

_MOST_CURVES = 16


class VectorSense(Sense):
    """Features: each value's distance from its rest level at each step, then the duration."""

    settings: VectorSettings

    def __init__(self, settings: VectorSettings) -> None:
        super().__init__(settings)
        self.width, self.size = settings.size, settings.steps * settings.size + 1

    def decode(self, message: Any, arrival: int) -> Reading:
        return to_reading(message, arrival)

    def tracker(self, longest: int) -> Tracker:
        return VectorTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        stamps, rows = excerpt.active()
        return self._features(rows, (stamps[-1] - stamps[0]) / SECOND) if len(rows) else None

    def whole(self, signal: Trace) -> Array:
        """A single row has no rest level to go by, and is taken as it is."""
        rows = signal.positions
        return self._features(rows - rows[0] if len(rows) > 1 else rows, signal.times[-1] - signal.times[0])

    def describe(self, features: Array) -> Array:
        return features[:-1]  # The duration is in other units.

    def aspects(self) -> Array:
        """Each value has its own unit, as the newtons and newton metres of a wrench do."""
        return np.tile(np.arange(self.width), self.settings.steps)

    def draw(self, features: Array, side: int) -> Array:
        course = self.course(features)
        if self.width <= _MOST_CURVES:
            return drawing.curves(course, side)
        return drawing.heat_map(abs(course) / (abs(course).max() or 1), side)

    def course(self, features: Array) -> Array:
        return features[:-1].reshape(-1, self.width)

    def render(self, features: Array) -> Trace:
        times = np.linspace(0, max(float(features[-1]), 0.01), self.settings.steps)
        return Trace(tuple(f"value_{index}" for index in range(self.width)), times, self.course(features))

    def _features(self, rows: Array, duration: float) -> Array:
        return np.append(stretch(rows, self.settings.steps), duration).astype(np.float32)
