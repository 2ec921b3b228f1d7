"""Finds new ink on a board. Ink is thin and darker than its surroundings in some colour; a hand is thick."""

import cv2
import numpy as np

from multimodal_perception.settings import VisionSettings
from multimodal_perception.signals.samples import Array

_THICKEST_INK = 1 / 8  # Of the image's shorter side.
_HAND_CONTRAST, _HAND_AREA = 0.1, 0.004
_SHADING = 0.3  # How far the board's own colour may vary across it.
_MIN_INK = 20  # Pixels.
_MARGIN = 0.1
_DRONIOU_WINDOW = 50


class Whiteboard:
    """Remembers the last clear view, so that the room, the board's frame and old marks are never taken for writing."""

    def __init__(self, settings: VisionSettings) -> None:
        self._contrast, self._size, self._mode = settings.contrast, settings.size, settings.mode
        self._bare = np.empty(0)  # The last clear view, without its ink.
        self._trusted = np.empty(0)  # The last one that agreed with the one before it.
        self._ink: Array = np.empty(0, np.uint8)
        self._drawn: tuple[Array, ...] = ()  # Where the drawing's pixels are.
        self._viewed: tuple[Array, Array, Array] = (self._bare,) * 3
        self.drawing: Array | None = None

    def is_covered(self, image: Array) -> bool:
        """Whether something thick has come in front of the board."""
        if image.shape != self._bare.shape:
            return False
        bare = self._layers(image)[1]
        darkened, cleared = _thick_changes(bare, self._bare)
        if darkened + cleared <= _HAND_AREA:
            self._trusted = bare
            return False
        if self._trusted.shape == bare.shape and sum(_thick_changes(bare, self._trusted)) <= _HAND_AREA:
            return False
        # If the last clear view has been seen only once, it may itself have held a hand. One that leaves changes the
        # view towards the colour of the board. But so does a white hand that arrives before a grey wall.
        return self._trusted is self._bare or darkened - cleared / 2 > _HAND_AREA

    def notice_wipe(self, image: Array) -> bool:
        """Forget the drawing if it has gone from this view, which need not be clear."""
        if self.drawing is None or image.shape != self._bare.shape:
            return False
        if np.mean(_darkness(image[self._drawn], self._bare[self._drawn]) > self._contrast) > 0.05:
            return False
        self._ink[self._drawn], self.drawing = 0, None
        return True

    def read(self, image: Array) -> bool:
        """Take in a clear view, and say whether it holds new ink."""
        image, bare = self._layers(image)
        darkness = _darkness(image, bare)
        marks, whole = _marks(darkness > self._contrast)
        ink = whole.take(marks)
        if image.shape != self._bare.shape:
            self._ink, self.drawing = np.zeros(ink.shape, np.uint8), None
        new = np.bincount(marks[ink & (cv2.dilate(self._ink, np.ones((5, 5), np.uint8)) == 0)], minlength=len(whole))
        self._bare, self._ink = bare, ink.astype(np.uint8)
        if new.sum() < _MIN_INK:
            if self.drawing is not None and ink[self._drawn].mean() < 0.8:
                self.drawing = None
            return False
        drawn = (new > 0.03 * new.max()).take(marks)
        self._drawn = np.nonzero(drawn)
        if self._mode == "droniou2015":
            self.drawing = _cut_out_as_droniou(image, drawn, self._size)
        else:
            self.drawing = _cut_out(darkness, drawn, self._size)
        return self.drawing is not None

    def _layers(self, image: Array) -> tuple[Array, Array]:
        """A view smoothed, and without its ink. It is asked for twice in a row."""
        if self._viewed[0] is not image:
            smooth = cv2.GaussianBlur(image, (3, 3), 0)
            self._viewed = image, smooth, _without_ink(smooth)
        return self._viewed[1:]


def _thick_changes(bare: Array, earlier: Array) -> tuple[float, float]:
    """The shares of the view that have changed away from the colour of the board, and towards it."""
    now, before = (each[::4, ::4].reshape(-1, 3).T.copy() + np.float32(1) for each in (bare, earlier))
    before *= np.median(now / before, axis=1, keepdims=True)  # A change of light is no hand.
    colour = np.percentile(np.maximum(now, before), 75, axis=1, keepdims=True)
    off_now, off_before = (np.abs(view / colour - 1).max(axis=0) for view in (now, before))
    on_board = np.minimum(off_now, off_before) < _SHADING
    changed = on_board & (np.abs((now - before) / colour).max(axis=0) > _HAND_CONTRAST)
    return float((changed & (off_now > off_before)).mean()), float((changed & (off_now <= off_before)).mean())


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


def _without_ink(image: Array) -> Array:
    side = int(min(image.shape[:2]) * _THICKEST_INK) | 1
    return cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))


def _darkness(colours: Array, bare: Array) -> Array:
    # The offset keeps noise in dark places from looking like contrast.
    floor = np.full(bare.shape, 80, np.uint8)
    shares = cv2.divide(cv2.subtract(bare, colours), cv2.max(bare, floor), dtype=cv2.CV_32F)
    red, green, blue = np.moveaxis(shares, -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def _marks(dark: Array) -> tuple[Array, Array]:
    """Number the connected marks, and say of each whether it is ink: no speck, and no pen reaching in from outside."""
    _, marks, stats, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
    whole = stats[:, cv2.CC_STAT_AREA] >= _MIN_INK / 2
    whole[np.concatenate([[0], marks[0], marks[-1], marks[:, 0], marks[:, -1]])] = False
    return marks, whole
