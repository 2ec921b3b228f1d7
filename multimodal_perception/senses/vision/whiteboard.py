"""Finds new ink on a board. Ink is thin and darker than its surroundings in some colour; a hand is thick."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from multimodal_perception.senses.vision.thumbnail import SCALE, SWAY, Thumbnail
from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.samples import Array

_THICKEST_INK = 1 / 8  # Of the image's shorter side.
_HAND_CONTRAST, _HAND_AREA = 0.1, 0.004
_OUTLINE_AREA = _HAND_AREA / 4
_SHADING = 0.3  # How far the board's own colour may vary across it.
_MIN_INK = 20  # Pixels.
_NEAR = np.ones((7, 7), np.uint8)  # Ink this close to where it was has not moved.
_MARGIN = 0.1
_DRONIOU_WINDOW = 50


class _View:
    """A smoothed picture of the board, and what is made of it on demand."""

    def __init__(self, image: Array, contrast: float) -> None:
        self.image, self._contrast = image, contrast

    @cached_property
    def bare(self) -> Array:
        """Without its ink."""
        side = int(min(self.image.shape[:2]) * _THICKEST_INK) | 1
        return cv2.morphologyEx(self.image, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))

    @cached_property
    def darkness(self) -> Array:
        return _darkness(self.image, self.bare)

    @cached_property
    def marks(self) -> Array:
        """The connected marks of ink, numbered. Specks, and a pen that reaches in from outside, are 0."""
        dark = self.darkness > self._contrast
        count, marks = cv2.connectedComponents(dark.view(np.uint8))
        numbers = np.arange(count, dtype=np.int32) * (np.bincount(marks[dark], minlength=count) >= _MIN_INK / 2)
        numbers[np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]])] = 0
        return np.take(numbers, marks.astype(int))

    @cached_property
    def thumbnail(self) -> Thumbnail:
        return Thumbnail(self.image)

    def shift_to(self, other: "_View") -> Array:
        return np.round(SCALE * self.thumbnail.shift_to(other.thumbnail))

    def aligned_to(self, other: "_View") -> "_View":
        """As the camera would have seen it from where it is in the `other`, which fills in what was out of view."""
        shift = self.shift_to(other)
        return _View(_moved(self.image, shift, other.image), self._contrast) if shift.any() else self


class Whiteboard:
    """Remembers the last clear view, so that the room, the board's frame and old marks are never taken for writing."""

    def __init__(self, settings: VisionSettings) -> None:
        self._contrast, self._size, self._mode = settings.contrast, settings.size, settings.mode
        self._clear = self.view(np.zeros((1, 1, 3), np.uint8))
        self._trusted = self.view(self._clear.image)  # The last clear view that agreed with the one before it.
        self._agreed = self._trusted
        self._drawn: tuple[Array, ...] = ()  # Where the drawing's pixels are in the clear view.
        self._wiped = False
        self.drawing: Array | None = None

    def view(self, image: Array) -> _View:
        return _View(cv2.GaussianBlur(image, (3, 3), 0), self._contrast)

    def is_covered(self, view: _View) -> bool:
        """Whether something thick has come in front of the board."""
        if view.image.shape != self._clear.image.shape:
            return False
        darkened, cleared = _obstruction(view, self._clear)
        if darkened + cleared <= _HAND_AREA:
            self._agreed = view
            return False
        if self._trusted is self._clear:
            return True
        if self._trusted.image.shape == view.image.shape and sum(_obstruction(view, self._trusted)) <= _HAND_AREA:
            return False
        # If the last clear view has been seen only once, it may itself have held a hand. One that leaves changes the
        # view towards the colour of the board. But so does a white hand that arrives before a grey wall.
        return darkened - cleared / 2 > _HAND_AREA

    def is_disturbed(self, view: _View) -> bool:
        """Whether anything but ink has changed since the last clear view: a pen or a finger, or the room."""
        return view.image.shape == self._clear.image.shape and _intrudes(view, self._clear)

    def notice_wipe(self, image: Array) -> bool:
        """Forget the drawing if it has gone from this view, which need not be clear."""
        if self.drawing is None or image.shape != self._clear.image.shape:
            return False
        board = self._clear.bare[self._drawn]
        if np.mean(_darkness(image[self._drawn], board) > self._contrast) > 0.05:
            return False
        # If the camera has moved instead, there is still ink close to every part of the drawing.
        side = 2 * round(SWAY * max(image.shape)) + 1
        darkest = cv2.erode(image, np.ones((side, side), np.uint8))[self._drawn]
        if np.mean(_darkness(darkest, board) > self._contrast) > 0.9:
            return False
        self._wiped, self.drawing = True, None
        return True

    def read(self, view: _View) -> bool:
        """Take in a clear view, and say whether it holds new ink."""
        ink, before, self._clear = view.marks > 0, self._clear, view
        self._trusted = view if view is self._agreed else self._trusted
        unseen = ink
        drawn: Array = np.zeros(view.image.shape[:2], np.uint8)
        comparable, wiped, self._wiped = before.image.shape == view.image.shape, self._wiped, False
        if not (comparable and ink.any()):
            self.drawing = None
        else:
            if wiped or self.drawing is not None:
                drawn[self._drawn] = 1
                drawn = cv2.dilate(_moved(drawn, before.shift_to(view), np.zeros_like(drawn)), _NEAR)
            unseen = _unseen(view, before.aligned_to(view), drawn * wiped)
        new = np.bincount(view.marks[unseen], minlength=view.marks.max() + 1)
        if new.sum() >= _MIN_INK:
            return self._keep(view, (new > 0.03 * new.max()).take(view.marks))
        if self.drawing is not None:
            left = np.nonzero(ink & (drawn > 0))
            if len(left[0]) < 0.8 * len(self._drawn[0]):
                self.drawing = None
            self._drawn = left
        return False

    def _keep(self, view: _View, drawn: Array) -> bool:
        self._drawn = np.nonzero(drawn)
        if self._mode == "droniou2015":
            self.drawing = _cut_out_as_droniou(view.image, drawn, self._size)
        else:
            self.drawing = _cut_out(view.darkness, drawn, self._size)
        return self.drawing is not None


def _unseen(view: _View, before: _View, wiped: Array) -> Array:
    """The ink that was not there before. A faint mark may pass for ink in one view only, so it must have changed."""
    unseen = (view.marks > 0) > cv2.dilate(((before.marks > 0) > wiped).astype(np.uint8), _NEAR)
    if not (before.marks.any() or (before.darkness[unseen] > _HAND_CONTRAST / 2).any()):
        return unseen
    changes: Array = np.asarray(Thumbnail(before.image, 2).changes(Thumbnail(view.image, 2)).any(axis=2), np.uint8)
    changes = cv2.dilate(cv2.resize(changes, wiped.shape[::-1], interpolation=cv2.INTER_NEAREST), _NEAR) | wiped
    changed = np.bincount(view.marks[changes > 0], minlength=view.marks.max() + 1) > 0
    return unseen & changed.take(view.marks)


@lru_cache(maxsize=1)  # It is asked twice in a row.
def _intrudes(view: _View, earlier: _View) -> bool:
    """Whether something with an outline has come or gone that is not ink. The camera and the light leave none."""
    changes = earlier.thumbnail.changes(view.thumbnail).any(axis=2)
    if changes.mean() <= _OUTLINE_AREA:
        return False
    ink = (view.marks > 0).astype(np.uint8)
    ink |= _moved((earlier.marks > 0).astype(np.uint8), earlier.shift_to(view), ink)
    return bool(np.mean(changes & (cv2.dilate(Thumbnail(255 * ink).pixels, _NEAR) == 0)) > _OUTLINE_AREA)


def _obstruction(view: _View, earlier: _View) -> tuple[float, float]:
    return _thick_changes(view.bare, earlier.aligned_to(view).bare) if _intrudes(view, earlier) else (0.0, 0.0)


def _thick_changes(bare: Array, earlier: Array) -> tuple[float, float]:
    """The shares of the view that have changed away from the colour of the board, and towards it."""
    shape = bare[::4, ::4].shape[:2]
    now, before = (each[::4, ::4].reshape(-1, 3).T.copy() + np.float32(1) for each in (bare, earlier))
    before *= np.median(now / before, axis=1, keepdims=True)  # A change of light is no hand.
    brighter = np.maximum(now, before)
    colour = np.percentile(brighter, 75, axis=1, keepdims=True)
    off_now, off_before = (np.abs(view / colour - 1).max(axis=0) for view in (now, before))
    on_board = _board(np.minimum(off_now, off_before).reshape(shape)).ravel()
    changed = on_board & ((np.abs(now - before) / np.minimum(brighter, colour)).max(axis=0) > _HAND_CONTRAST)
    return float((changed & (off_now > off_before)).mean()), float((changed & (off_now <= off_before)).mean())


def _board(off: Array) -> Array:
    """What is near the board's colour, and whatever shades into that with no edge between."""
    smooth = cv2.morphologyEx(off, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < _HAND_CONTRAST / 2
    count, regions = cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)
    lit = np.bincount(regions[smooth & (off < _HAND_CONTRAST)], minlength=count) > 0
    return (off < _SHADING) | lit.take(regions.astype(int))


def _cut_out(darkness: Array, drawn: Array, size: int) -> Array:
    """The drawing alone, centred in a square, at full strength whatever its colour."""
    left, top, width, height = cv2.boundingRect(drawn.astype(np.uint8))
    strength = np.minimum(darkness * drawn / np.percentile(darkness[drawn], 75), 1).astype(np.float32)
    side = round(max(width, height) * (1 + 2 * _MARGIN))
    square = np.zeros((side, side), np.float32)
    x, y = (side - width) // 2, (side - height) // 2
    square[y : y + height, x : x + width] = strength[top : top + height, left : left + width]
    small = cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA)
    return small / small.max()


def _cut_out_as_droniou(image: Array, drawn: Array, size: int) -> Array | None:
    """Section 4.3 of Droniou et al.: the lower half of the inverted red channel, around its centre of mass."""
    half = len(image) // 2
    inverted = 255 - image[half:, :, 0].astype(np.float32)
    white = np.argwhere(drawn[half:])
    if not len(white):
        return None
    row, column = white.mean(axis=0)
    window = cv2.getRectSubPix(inverted, (_DRONIOU_WINDOW, _DRONIOU_WINDOW), (column, row))
    window = (window - np.median(window)).clip(0)  # The paper's "increase contrast".
    return cv2.resize(window / max(window.max(), 1), (size, size), interpolation=cv2.INTER_AREA)


def _moved(image: Array, shift: Array, behind: Array) -> Array:
    matrix, size = np.column_stack([np.eye(2), shift]), image.shape[1::-1]
    return cv2.warpAffine(image, matrix, size, behind.copy(), cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)


def _darkness(colours: Array, bare: Array) -> Array:
    # The offset keeps noise in dark places from looking like contrast.
    floor = np.full(bare.shape, 80, np.uint8)
    shares = cv2.divide(cv2.subtract(bare, colours), cv2.max(bare, floor), dtype=cv2.CV_32F)
    red, green, blue = np.moveaxis(shares, -1, 0)
    return np.maximum(np.maximum(red, green), blue)
