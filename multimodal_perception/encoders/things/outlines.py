"""From a region of patches to a thing's outline, its colours and its cut-out picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

_SIDE = 48  # An outline is found in a window of this many pixels each way.
_LEVELS = 8  # Of red, green and blue.
_HUES, _SATURATIONS = 24, 3
COLOURS = (_HUES + 1) * _SATURATIONS
_GREY = 124


@dataclass(frozen=True)
class Outline:
    window: Array  # Left, top, right and bottom, in pixels.
    mask: Array  # (_SIDE, _SIDE) over that window.

    @property
    def box(self) -> Array:
        """Left, top, right and bottom, in pixels."""
        left, top, width, height = cv2.boundingRect(self.mask.astype(np.uint8))
        corner, scale = self.window[:2], (self.window[2:] - self.window[:2]) / _SIDE
        return np.append(corner + scale * (left, top), corner + scale * (left + width, top + height))

    def within(self, image: Array) -> Array:
        return crop(image, self.window, _SIDE)

    def cut_out(self, pixels: Array, side: int) -> Array:
        """A square picture of the thing alone, on grey."""
        box = self.box
        centre, reach = (box[:2] + box[2:]) / 2, 0.55 * (box[2:] - box[:2]).max()
        square = np.append(centre - reach, centre + reach)
        in_window = (square - np.tile(self.window[:2], 2)) * _SIDE / np.tile(self.window[2:] - self.window[:2], 2)
        cover = crop(cv2.blur(self.mask.astype(np.float32), (3, 3)), in_window, side, cv2.BORDER_CONSTANT)
        return (_GREY + (2 * cover[..., None]).clip(0, 1) * (crop(pixels, square, side) - np.float32(_GREY))).astype(
            np.uint8
        )

    def colours(self, pixels: Array) -> Array:
        """The root of its histogram of hue and saturation, which has unit length. Greys go by their brightness."""
        hsv = cv2.cvtColor(self.within(pixels), cv2.COLOR_RGB2HSV_FULL)[self.mask] / 256
        vividness = (np.minimum(hsv[:, 1] * 3, 1) * np.minimum(hsv[:, 2] * 5, 1))[:, None]
        turns = (hsv[:, :1] - np.arange(_HUES) / _HUES + 0.5) % 1 - 0.5
        hues = np.maximum(1 - np.abs(turns) * _HUES / 1.5, 0) / 1.5 * vividness
        saturations, greys = (np.maximum(1 - np.abs(2 * hsv[:, [at]] - np.arange(3)), 0) for at in (1, 2))
        counts = np.append(hues.T @ saturations, ((1 - vividness) * greys).sum(axis=0))
        return np.sqrt(counts / counts.sum()).astype(np.float32)


def outline_of(region: Array, pixels: Array) -> Outline:
    """A region's edge is coarse. Near it, each pixel goes to the side whose colours it has."""
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    cells = np.array([left - 1, top - 1, left + width + 1, top + height + 1], float)
    prior = cv2.GaussianBlur(crop(region.astype(np.float32), cells, _SIDE, cv2.BORDER_CONSTANT), (0, 0), 1.5)
    return traced(cells * np.tile(np.divide(pixels.shape[1::-1], region.shape[::-1]), 2), prior, pixels)


def outline_in(box: Array, pixels: Array) -> Outline:
    """Of whatever fills a box."""
    margin, prior = (box[2:] - box[:2]) / 6 + 1, np.zeros((_SIDE, _SIDE), np.float32)
    cv2.circle(prior, (_SIDE // 2, _SIDE // 2), _SIDE * 3 // 8, [1.0], -1)
    return traced(box + np.append(-margin, margin), cv2.GaussianBlur(prior, (0, 0), 3), pixels)


def traced(window: Array, prior: Array, pixels: Array) -> Outline:
    """The posterior of each pixel, from a prior over the window and the colour histograms inside and outside."""
    bins = (crop(pixels, window, _SIDE) // (256 // _LEVELS)).astype(int) @ _LEVELS ** np.arange(3)
    belief, prior_odds = prior, (prior + 0.01) / (1.1 - prior)
    for _ in range(2):
        inside, outside = (
            (np.bincount(bins.ravel(), weights.ravel(), _LEVELS**3) + 0.2) / (weights.sum() + 1)
            for weights in (belief**2, (1 - belief) ** 2)
        )
        odds = prior_odds * (inside / outside)[bins]
        belief = cv2.blur((odds / (1 + odds)).astype(np.float32), (3, 3))
    count, pieces = cv2.connectedComponents((belief > 0.5).astype(np.uint8))
    if count < 2:
        return Outline(window, prior >= prior.max() / 2)
    weights = np.bincount(pieces.ravel(), prior.ravel())[1:]
    return Outline(window, np.isin(pieces, 1 + np.flatnonzero(weights >= weights.max() / 5)))


def crop(image: Array, window: Array, side: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    """A window, which may reach outside the image, as (side, side)."""
    across, down = (window[2:] - window[:2]) / side
    back = np.array([[across, 0, window[0] + across / 2 - 0.5], [0, down, window[1] + down / 2 - 0.5]])
    return cv2.warpAffine(image, back, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)
