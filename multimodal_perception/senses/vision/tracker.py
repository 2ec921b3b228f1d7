"""Tells a changing scene from one at rest."""

import cv2
import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.senses.vision.thumbnail import SCALE, SWAY, Thumbnail, shrunk
from multimodal_perception.senses.vision.whiteboard import Whiteboard
from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.samples import SECOND, Array, Picture, nanoseconds

WORKING_SIDE = 320
# For this long after a true change, a difference is not looked into, which saves time.
_GOES_ON, _GOES_ON_STEADY = nanoseconds(0.12), 2 * SECOND
_STEADY = 30 * SECOND  # A view is steady once it has not wavered at rest for this long.
_DRIFT = 2 * SECOND  # A view at rest is taken anew this often, so that the camera and the light may drift any distance.
SNAPSHOT = SECOND  # A frame that comes this long after the last is a snapshot, and is looked at as it is.
_LINGER = nanoseconds(0.6)  # A pen that moves slowly looks like a tremor, but not for this long.
SCENERY = 5 * SECOND  # What stands still in front of the board for this long, or for a whole episode, is no hand.


class _SceneTracker(Tracker):
    """Tells a changing scene from one at rest."""

    def __init__(self, settings: VisionSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._anchor: Thumbnail | None = None
        self._anchored = self._still_since = self._confirmed = 0
        self._excused = self._wavered = 0  # When the camera or the light last explained a difference, and one at rest.
        self._changing_since: int | None = None
        self._first_look = True

    def decided(self) -> int:
        return self.now if self._changing_since is None else self._changing_since

    def cause(self) -> str:
        if self._changing_since is None:
            return "nothing changes in its view; check where the camera points, and the sense's `region`"
        return (
            f"its view keeps changing: something moves in it, or the camera shakes by over {SWAY:.0%} of the picture, "
            "or the light flickers hard; steady them, or leave out what moves with the sense's `region`"
        )

    def _watch(self, picture: Picture) -> tuple[Array, bool]:
        """The working image, and whether the scene has changed and now rests."""
        if picture.stamp < self.now:
            raise BadMessage("an image is older than the one before it")
        sides = picture.pixels.shape[1::-1] * 2
        left, top, right, bottom = (int(share * side) for share, side in zip(self._settings.region, sides, strict=True))
        image = picture.pixels[top:bottom, left:right]
        if min(image.shape[:2]) < 2 * SCALE:
            raise BadMessage(f"an image region of {right - left}x{bottom - top} pixels is too small to look at")
        image = shrunk(image, max(image.shape) / WORKING_SIDE)
        thumbnail, snapshot = Thumbnail(image), self._anchor is not None and picture.stamp - self.now >= SNAPSHOT
        self.now, self._wavered, excused = picture.stamp, self._wavered or picture.stamp, self._excused
        if self._anchor is None or self._has_changed(self._anchor, thumbnail):
            self._first_look, self._still_since = self._anchor is None, self.now
            if self._changing_since is None:
                self._changing_since = self.now
        elif excused > self._still_since + _LINGER:
            self._wavered = excused  # No change came before or after, so it was no slow pen, nor a hand at the rim.
        rests = snapshot or self.now - self._still_since >= 0.95 * nanoseconds(self._settings.settle)
        rests = rests and self._changing_since is not None
        if self._still_since == self.now or rests or self.now - self._anchored > _DRIFT:
            self._anchor, self._anchored = thumbnail, self.now
        return image, rests

    def _has_changed(self, anchor: Thumbnail, thumbnail: Thumbnail) -> bool:
        if anchor.matches(thumbnail):
            return False
        at_rest, is_steady = self._changing_since is None, self.now - self._wavered > _STEADY
        if not at_rest and self.now - self._confirmed <= (_GOES_ON_STEADY if is_steady else _GOES_ON):
            return True
        if not anchor.resembles(thumbnail):
            self._confirmed = self.now
            return True
        self._excused = self.now
        return False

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
        snapshot = sample.stamp - self.now >= SNAPSHOT
        image, rests = self._watch(sample)
        if self._changing_since is not None:
            # Writing is timed from the empty board, so that a wipe does not join two episodes.
            wiped = self._board.notice_wipe(image)
            self._changing_since = self.now if wiped else max(self._changing_since, self.now - self.longest)
        if rests:
            self._look(image, snapshot)
        if self._changing_since is None and self._board.drawing is not None:
            self._keep(self._board.drawing)

    def cause(self) -> str:
        if self._changing_since is None:
            return (
                "it finds no new ink: thin, dark marks that lie wholly in view. Check where the camera points, "
                "and its exposure; if it is shown things and not a board, use `mode: frame`"
            )
        if self._covered_since == self._still_since:
            return "something stays in front of the board; take the hand out of view after each drawing"
        return super().cause()

    def _look(self, image: Array, snapshot: bool) -> None:
        scenery = self.now - self._still_since > SCENERY or self.now - self.decided() >= self.longest
        if self._covered_since == self._still_since and not scenery:
            return
        view = self._board.view(image)
        if self._board.is_covered(view) and not scenery:
            self._covered_since = self._still_since
            return
        in_doubt = self._excused > self._still_since > self.now - _LINGER and not (scenery or snapshot)
        if not (in_doubt and self._board.is_disturbed(view)):
            self._settle(happened=self._board.read(view))
