"""Tells a changing scene from one at rest."""

import cv2
import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.senses.vision.whiteboard import Whiteboard
from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.samples import SECOND, Array, Picture, nanoseconds

WORKING_SIDE = 320
_THUMBNAIL_SCALE = 4
_CHANGE_LEVEL, _CHANGED_VALUES = 16, 3
SNAPSHOT = SECOND  # A frame that comes this long after the last is a snapshot, and is looked at as it is.
SCENERY = 5 * SECOND  # What stands still in front of the board for this long, or for a whole episode, is no hand.


class _SceneTracker(Tracker):
    """Tells a changing scene from one at rest."""

    def __init__(self, settings: VisionSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._anchor = np.empty(0)
        self._still_since = 0
        self._changing_since: int | None = None
        self._first_look = True

    def decided(self) -> int:
        return self.now if self._changing_since is None else self._changing_since

    def _watch(self, picture: Picture) -> tuple[Array, bool]:
        """The working image, and whether the scene has changed and now rests."""
        if picture.stamp < self.now:
            raise BadMessage("an image is older than the one before it")
        sides = picture.pixels.shape[1::-1] * 2
        left, top, right, bottom = (int(share * side) for share, side in zip(self._settings.region, sides, strict=True))
        image = picture.pixels[top:bottom, left:right]
        if min(image.shape[:2]) < 2 * _THUMBNAIL_SCALE:
            raise BadMessage(f"an image region of {right - left}x{bottom - top} pixels is too small to look at")
        image = _shrunk(image, max(image.shape) / WORKING_SIDE)
        thumbnail = _shrunk(_shrunk(image, 2), _THUMBNAIL_SCALE / 2)  # Halving is OpenCV's fast path.
        snapshot = self._anchor.size > 0 and picture.stamp - self.now >= SNAPSHOT
        self.now = picture.stamp
        if thumbnail.shape != self._anchor.shape or _differ(thumbnail, self._anchor):
            self._first_look = not self._anchor.size
            self._anchor, self._still_since = thumbnail, self.now
            if self._changing_since is None:
                self._changing_since = self.now
        rests = snapshot or self.now - self._still_since >= 0.95 * nanoseconds(self._settings.settle)
        return image, rests and self._changing_since is not None

    def _settle(self, happened: bool) -> None:
        """End the change. What has been there since the first frame did not happen."""
        if happened and not self._first_look:
            self.spans.append((self.decided(), self.now))
        self._changing_since, self._first_look = None, False

    def _keep(self, row: Array) -> None:
        self.stamps.append(self.now)
        self.rows.append(row.ravel())


class FrameTracker(_SceneTracker):
    def add(self, sample: Picture) -> None:
        image, rests = self._watch(sample)
        self._keep(cv2.resize(image, (self._settings.size,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255))
        if rests or self.now - self.decided() > self.longest:
            self._settle(happened=True)

    def ongoing(self) -> Span | None:
        return None if self._changing_since is None or self._first_look else (self._changing_since, self.now)


class InkTracker(_SceneTracker):
    def __init__(self, settings: VisionSettings, longest: int) -> None:
        super().__init__(settings, longest)
        self._board = Whiteboard(settings)
        self._covered_since: int | None = None

    def add(self, sample: Picture) -> None:
        image, rests = self._watch(sample)
        if self._changing_since is not None:
            # Writing is timed from the empty board, so that a wipe does not join two episodes.
            wiped = self._board.notice_wipe(image)
            self._changing_since = self.now if wiped else max(self._changing_since, self.now - self.longest)
        if rests:
            self._look(image)
        if self._changing_since is None and self._board.drawing is not None:
            self._keep(self._board.drawing)

    def _look(self, image: Array) -> None:
        scenery = self.now - self._still_since > SCENERY or self.now - self.decided() >= self.longest
        if self._covered_since == self._still_since and not scenery:
            return
        if self._board.is_covered(image) and not scenery:
            self._covered_since = self._still_since
        else:
            self._settle(happened=self._board.read(image))


def _shrunk(image: Array, factor: float) -> Array:
    if factor <= 1:
        return image
    size = [max(round(side / factor), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _differ(one: Array, other: Array) -> bool:
    return int(np.count_nonzero(cv2.absdiff(one, other) > _CHANGE_LEVEL)) >= _CHANGED_VALUES
