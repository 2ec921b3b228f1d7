"""A view that never rests. The sense keeps a few looks a second; its encoder finds the things in them."""

import cv2
import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Excerpt, Span, Tracker
from multimodal_perception.senses.vision.looks import CELL, PIXELS, WIDTH, Look
from multimodal_perception.senses.vision.motion import MotionMap
from multimodal_perception.senses.vision.sense import VisionSense
from multimodal_perception.senses.vision.thumbnail import shrunk
from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.samples import SECOND, Array, Picture, nanoseconds

_FLOW_EVERY, _LOOK_EVERY = nanoseconds(0.08), nanoseconds(0.18)
_VIEWS_WITHIN = nanoseconds(0.7)  # A thing's other views are taken this far before and after the middle of an episode.
_GLANCE = nanoseconds(1.5)  # The length of a span.
_STIR = 0.01  # The share of the view that must move.
_NARROWEST = 8 * CELL


class RoomSense(VisionSense):
    """An episode's features are its looks, as (looks, width), with its middle in the middle.

    What is kept of a thing, and rendered, is its cut-out picture: `size` values, as for any other picture.
    """

    def __init__(self, settings: VisionSettings) -> None:
        super().__init__(settings)
        self.width = WIDTH

    def tracker(self, longest: int) -> Tracker:
        return LookTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        offsets = excerpt.stamps - (excerpt.start + excerpt.end) // 2
        if abs(offsets[middle := int(np.abs(offsets).argmin())]) > SECOND:
            return None
        near = np.flatnonzero(np.abs(offsets) <= min(_VIEWS_WITHIN, (excerpt.end - excerpt.start) // 2))
        reach = min(middle - near[0], near[-1] - middle) if len(near) else 0
        return excerpt.rows[middle - reach : middle + reach + 1].copy()

    def whole(self, signal: Picture) -> Array | None:
        tracker = self.tracker(SECOND)
        tracker.add(signal)
        return np.array(tracker.rows)

    def middle(self, features: Array) -> Look:
        return Look.from_row(features[len(features) // 2])

    def in_picture(self, boxes: Array) -> Array:
        """From shares of a look, which shows only the sense's `region`, to shares of the whole picture."""
        low, high = np.tile(np.reshape(self.settings.region, (2, 2)), 2)
        return low + (high - low) * boxes

    def in_look(self, box: Array, look: Look) -> Array:
        """And back, to pixels."""
        low, high = np.tile(np.reshape(self.settings.region, (2, 2)), 2)
        return (box - low) / (high - low) * np.tile(look.pixels.shape[1::-1], 2)

    def draw(self, features: Array, side: int) -> Array:
        if features.ndim == 1:
            return super().draw(features, side)
        return cv2.resize(self.middle(features).pixels, (side, side))


class LookTracker(Tracker):
    """Rows are looks. A span is a glance at something that has moved by itself, or at a view that is new."""

    def __init__(self, settings: VisionSettings, longest: int) -> None:
        super().__init__(longest)
        self._region = settings.region
        self._map: MotionMap | None = None
        self._flowed = self._looked = 0
        self._turned = np.ones(2)  # Since the last glance, in pictures.
        self._glance: int | None = None

    def add(self, sample: Picture) -> None:
        if sample.stamp < self.now:
            raise BadMessage("an image is older than the one before it")
        if self._map is None or sample.stamp - self._flowed >= _FLOW_EVERY:
            self._follow(sample)
        self.now = sample.stamp
        if self._glance is not None and self.now - self._glance >= _GLANCE:
            self.spans.append((self._glance, self._glance + _GLANCE))
            self._glance, self._turned = None, np.zeros(2)

    def decided(self) -> int:
        return self.now if self._glance is None else self._glance

    def ongoing(self) -> Span | None:
        return None if self._glance is None else (self._glance, self.now)

    def cause(self) -> str:
        return "its pictures do not come at the times of the other senses; check its clock and its rate"

    def _follow(self, picture: Picture) -> None:
        stamp, image, (height, width, _) = picture.stamp, self._working_image(picture.pixels), picture.pixels.shape
        grey, motion = shrunk(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 2), self._map
        if motion is None or motion.moved.shape != grey.shape:
            motion = self._map = MotionMap(grey)
            self._looked = stamp - _LOOK_EVERY
        else:
            motion.add(grey, min(stamp - self._flowed, _LOOK_EVERY) / SECOND)
        self._flowed, self._turned = stamp, self._turned + motion.shift
        if stamp - self._looked >= _LOOK_EVERY:
            look = Look(image, shrunk(motion.moved, CELL / 2), 2 * shrunk(motion.flow, CELL / 2), (width, height))
            self.stamps.append(stamp)
            self.rows.append(look.to_row())
            self._looked, motion.flow = stamp, 0 * motion.flow
        if self._glance is None and (np.mean(motion.moved > 0.6) > _STIR or np.abs(self._turned).max() > 0.5):
            self._glance = stamp

    def _working_image(self, pixels: Array) -> Array:
        sides = pixels.shape[1::-1] * 2
        left, top, right, bottom = (int(share * side) for share, side in zip(self._region, sides, strict=True))
        image = pixels[top:bottom, left:right]
        scale = (PIXELS / max(image.size // 3, 1)) ** 0.5
        size = [int(side * scale + 1e-6) // CELL * CELL for side in image.shape[1::-1]]
        if min(image.shape[:2]) < 8 or min(size) < _NARROWEST:
            raise BadMessage(f"an image region of {right - left}x{bottom - top} pixels is too small to look at")
        return cv2.resize(shrunk(image, 1 / scale), size, interpolation=cv2.INTER_LINEAR)
