"""The scene once it has come to rest, whole or as the ink on a board."""

from typing import Any

import cv2
import numpy as np

from multimodal_perception.senses.contract import Excerpt, Sense, Tracker
from multimodal_perception.senses.vision import descriptor
from multimodal_perception.senses.vision.tracker import SCENERY, SNAPSHOT, WORKING_SIDE, FrameTracker, InkTracker
from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.decoding import to_picture
from multimodal_perception.signals.images import CameraFormat
from multimodal_perception.signals.samples import Array, Picture, nanoseconds

_SMALLEST_VIEW = 120  # A smaller picture is no camera's view, but a drawing that has been cut out.
_FRESH = nanoseconds(0.5)


class VisionSense(Sense):
    """Features: a small square picture from 0 to 1, of ink or of red, green and blue."""

    settings: VisionSettings

    def __init__(self, settings: VisionSettings) -> None:
        super().__init__(settings)
        self._channels = 3 if settings.mode in ("frame", "things") else 1
        self.size = self.width = settings.size**2 * self._channels
        self._camera = CameraFormat()

    def decode(self, message: Any, arrival: int) -> Picture:
        return to_picture(message, arrival, self._camera)

    def tracker(self, longest: int) -> Tracker:
        kind = FrameTracker if self.settings.mode == "frame" else InkTracker
        return kind(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        moment = excerpt.spans[-1][1] if excerpt.spans else excerpt.end
        if excerpt.spans and self.settings.mode == "frame":
            # A thing is shown and then taken away: keep the view that lasted longest.
            changes = [start for start, _ in excerpt.spans[1:]] + [excerpt.end]
            _, moment = max((until - end, end) for (_, end), until in zip(excerpt.spans, changes, strict=True))
        seen = np.flatnonzero((excerpt.stamps <= moment) & (excerpt.stamps >= moment - _FRESH))
        return excerpt.rows[seen[-1]].copy() if len(seen) else None

    def whole(self, signal: Picture) -> Array | None:
        """As if the camera had rested on it."""
        tracker, pixels = self.tracker(SCENERY), signal.pixels
        if self.settings.mode == "whiteboard" and max(pixels.shape) < _SMALLEST_VIEW:
            pixels = _on_a_board(pixels)
        for stamp in (0, SNAPSHOT):
            tracker.add(Picture(stamp, pixels))
        return tracker.rows[-1] if tracker.rows else None

    def describe(self, features: Array) -> Array:
        return descriptor.gradient_histograms(self.planes(features))

    def draw(self, features: Array, side: int) -> Array:
        return cv2.resize(self.render(features).pixels, (side, side), interpolation=cv2.INTER_CUBIC)

    def planes(self, features: Array) -> Array:
        """The picture, as (height, width, channels)."""
        return features.reshape(self.settings.size, self.settings.size, self._channels)

    def render(self, features: Array) -> Picture:
        planes = self.planes(features).clip(0, 1)
        colours = planes if self._channels == 3 else np.repeat(1 - planes, 3, axis=2)
        return Picture(0, np.round(colours * 255).astype(np.uint8))


def _on_a_board(cut_out: Array) -> Array:
    """With room around it, its strokes are neither as thick as a hand nor reach in from outside like a pen."""
    scale, room = WORKING_SIDE / 4 / max(cut_out.shape), 3 * WORKING_SIDE // 8
    drawing = cv2.resize(cut_out, [max(round(side * scale), 1) for side in cut_out.shape[1::-1]])
    paper = np.percentile(cut_out, 75, axis=(0, 1))
    return cv2.copyMakeBorder(drawing, room, room, room, room, cv2.BORDER_CONSTANT, value=paper.tolist())
