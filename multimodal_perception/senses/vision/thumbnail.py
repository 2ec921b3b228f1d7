"""Tells a change of the scene from a tremor of the camera and a change of the light."""

from functools import cached_property

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

SCALE = 4
SWAY = 0.05  # How far the camera may move, as a share of the picture's longer side.
_FAINT, _PLAIN = 8, 16  # The change of a value that counts in a dim view, and in a bright one.
_CHANGED_VALUES = 3
_LIGHT_SIDE = (7, 7)  # Light varies little within this many pixels of a thumbnail. The outline of a thing does.
_MAX_GAIN, _MAX_TINT = 3.0, 1.3
_OUTLINE, _BLEED = 0.035, 0.12  # Of the brightness there, and of the strongest edge nearby.
_SATURATED = 245
_SLACK = 20  # The full allowance is reached when edges change by a tenth of their contrast on average.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Thumbnail:
    def __init__(self, image: Array, scale: int = SCALE) -> None:
        self.pixels = shrunk(image, scale)

    def shift_to(self, other: "Thumbnail") -> Array:
        """How many pixels of a thumbnail the view has moved, right and down: the peak of the cross-correlation."""
        reach = max(round(SWAY * max(self.pixels.shape)), 1) + 1
        padded = cv2.copyMakeBorder(other._detail, reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=[0])
        scores = cv2.matchTemplate(padded, self._detail, cv2.TM_CCORR)
        _, best, _, (x, y) = cv2.minMaxLoc(scores[1:-1, 1:-1])
        if best <= 0:
            return np.zeros(2)
        return np.array([x + _vertex(*scores[y + 1, x : x + 3]), y + _vertex(*scores[y : y + 3, x + 1])]) + 1 - reach

    def matches(self, other: "Thumbnail") -> bool:
        """Pixel for pixel."""
        return self.pixels.shape == other.pixels.shape and _few(cv2.absdiff(self.pixels, other.pixels) > self._level)

    def resembles(self, other: "Thumbnail") -> bool:
        """But for the camera's movement and the light."""
        return self.pixels.shape == other.pixels.shape and _few(self.changes(other))

    def changes(self, other: "Thumbnail") -> Array:
        """The values of the `other` that neither a shift nor a smooth change of brightness explains."""
        across, down = (round(pixels) for pixels in self.shift_to(other))
        here, there = _overlap(self.pixels, -across, -down), _overlap(other.pixels, across, down)
        ours, theirs, changed = self.pixels[here], other.pixels[there], np.zeros(other.pixels.shape, bool)
        if not ours.size:
            return ~changed
        # Where both show an edge, what is left of the shift, or a slight roll, may move it by part of a pixel.
        # How far the edges of the whole view have moved says how much to allow.
        edges, difference = cv2.min(self._edges[here], other._edges[there]), cv2.absdiff(ours, theirs)
        moved = cv2.norm(cv2.min(difference, edges), cv2.NORM_L1) / (cv2.norm(edges, cv2.NORM_L1) + 1)
        slack = cv2.convertScaleAbs(edges, alpha=min(_SLACK * moved, 2))
        changed[there] = cv2.subtract(difference, slack) > self._level
        if _few(changed, 3 * _CHANGED_VALUES):  # A speck may slip between two pixels.
            return np.zeros_like(changed)
        # Matching the light also takes out most of the contrast of a thing's outline, and is rough near other edges.
        outline = cv2.addWeighted(ours, _OUTLINE, cv2.dilate(edges, np.ones(_LIGHT_SIDE, np.uint8)), _BLEED, 2)
        unexplained = cv2.subtract(cv2.absdiff(ours, _lit_like(ours, theirs)), slack) > outline
        changed[there] &= unexplained & (cv2.dilate(cv2.max(ours, theirs), _NEIGHBOURS) < _SATURATED)
        return changed

    @cached_property
    def _level(self) -> int:
        return min(max(round(max(cv2.mean(self.pixels)) / 10), _FAINT), _PLAIN)

    @cached_property
    def _detail(self) -> Array:
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        return grey - cv2.blur(grey, (5, 5))

    @cached_property
    def _edges(self) -> Array:
        return cv2.morphologyEx(self.pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS)


def shrunk(image: Array, factor: float) -> Array:
    """By halves, and then linearly. OpenCV's mean over areas takes ten times as long at any ratio but 2."""
    size = [max(round(side / max(factor, 1)), 1) for side in image.shape[1::-1]]
    while min(image.shape[:2]) > 1 and factor >= 2:
        height, width = len(image) // 2, image.shape[1] // 2
        image, factor = (
            cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA),
            factor / 2,
        )
    return image if factor <= 1 else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def _lit_like(model: Array, pixels: Array) -> Array:
    """The pixels, with the local brightness and the overall tint of the model."""
    wanted, found = (cv2.blur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), _LIGHT_SIDE) for each in (model, pixels))
    gain = ((wanted + np.float32(1)) / (found + np.float32(1))).clip(1 / _MAX_GAIN, _MAX_GAIN)
    lit = cv2.multiply(pixels, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_32F)
    means = zip(cv2.mean(model), cv2.mean(lit), strict=True)
    tint = [min(max((a + 1) / (b + 1), 1 / _MAX_TINT), _MAX_TINT) for a, b in means]
    return cv2.convertScaleAbs(cv2.transform(lit, np.diag(tint[:3])))


def _overlap(pixels: Array, across: int, down: int) -> tuple[slice, ...]:
    """Without the strips that a shift has brought into view, and a rim of one pixel for the fraction of it."""
    return tuple(
        slice(max(shift, 0) + 1, side + min(shift, 0) - 1)
        for shift, side in zip((down, across), pixels.shape, strict=False)
    )


def _vertex(before: float, peak: float, after: float) -> float:
    """Where a parabola through three scores peaks."""
    bend = 2 * peak - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0


def _few(changed: Array, enough: int = _CHANGED_VALUES) -> bool:
    return int(np.count_nonzero(changed)) < enough
