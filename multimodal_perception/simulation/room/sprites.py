"""Cut-out pictures of things, and how they are laid over a scene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

TALLEST = 1.15  # A thing's greatest height, as a multiple of its nominal width.
_STORED_WIDTH = 105  # The widest that is shown: shrinking by less than half needs no filter.


@dataclass(frozen=True, eq=False)
class Sprite:
    """RGBA bytes, and the (x, y) corners of their convex hull. The nominal width is `_STORED_WIDTH`."""

    pixels: Array
    hull: Array

    def placed(self, centre: Array, width: float, angle: float = 0) -> Array:
        """The 2x3 map that puts it at `centre`, turned by `angle` degrees."""
        middle = (self.hull.min(axis=0) + self.hull.max(axis=0)) / 2
        placement = cv2.getRotationMatrix2D(middle.tolist(), angle, width / _STORED_WIDTH)
        placement[:, 2] += centre - middle
        return placement

    def outline(self, placement: Array) -> Array:
        return moved(self.hull, placement)

    def paste(self, scene: Array, placement: Array) -> None:
        outline = self.outline(placement)
        left, top = np.maximum(outline.min(axis=0) - 3, 0).astype(int)
        right, bottom = np.minimum(outline.max(axis=0) + 4, scene.shape[1::-1]).astype(int)
        if left < right and top < bottom:
            patch = cv2.warpAffine(self.pixels, placement - [[0, 0, left], [0, 0, top]], (right - left, bottom - top))
            alpha = patch[..., 3] * np.float32(1 / 255)
            behind = scene[top:bottom, left:right]
            behind[:] = cv2.blendLinear(cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB), behind, alpha, 1 - alpha)


View: TypeAlias = Callable[[], Sprite]
"""Read or drawn only when it is first shown."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """One object of a kind. `poses[view]` are near for views that look alike; a view is held for `dwell` seconds."""

    views: Sequence[View]
    poses: Array
    dwell: float

    def turn(self, steps: int, random: np.random.Generator) -> list[View]:
        """A walk from a random view, each time to the nearest that has not been shown."""
        path = [int(random.integers(len(self.views)))]
        while len(path) < steps:
            distances = np.linalg.norm(self.poses - self.poses[path[-1]], axis=1)
            distances *= random.uniform(1, 1.2, len(distances))
            distances[path] = np.inf
            path.append(int(distances.argmin()))
        return [self.views[index] for index in path]


def cut_out(pixels: Array, mask: Array) -> Sprite:
    """The part of an RGB picture where `mask` is true, with a soft edge that lies inside the mask."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    whole = np.dstack([pixels, mask * np.uint8(255)])
    crop = np.pad(whole, ((4, 4), (4, 4), (0, 0)), "edge")[top : top + height + 8, left : left + width + 8]
    crop[:4, :, 3] = crop[-4:, :, 3] = crop[:, :4, 3] = crop[:, -4:, 3] = 0
    scale = _STORED_WIDTH / max(width, height / TALLEST)
    crop = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    blurred = cv2.GaussianBlur(crop[..., 3], (0, 0), max(1, scale))
    crop[..., 3] = (2.5 * blurred - 1.5 * 255 + 64).clip(0, 255)
    return Sprite(crop, cv2.convexHull(cv2.findNonZero(crop[..., 3] // 128)).reshape(-1, 2).astype(float))


def moved(points: Array, placement: Array) -> Array:
    return points @ placement[:, :2].T + placement[:, 2]
