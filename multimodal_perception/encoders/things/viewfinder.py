"""Follows the things in view from look to look, so that the encoder runs only when something is new."""

from dataclasses import replace

import cv2
import numpy as np

from multimodal_perception.senses.vision.motion import optical_flow, warped
from multimodal_perception.senses.vision.thumbnail import shrunk
from multimodal_perception.signals.parts import Parts
from multimodal_perception.signals.samples import Array

_SCALE = 4
_UNLIKE = 0.25  # A difference of log brightness, in some colour, that neither noise nor light explains.
_NEW = 0.01  # The share of the view that must differ. The smallest thing that is found takes about twice this.


class Viewfinder:
    """It holds the parts that were found in one picture, the key frame. Their boxes are shares of that picture."""

    def __init__(self, pixels: Array, parts: Parts) -> None:
        self._parts, small = parts, shrunk(pixels, _SCALE)
        self._key, self._grey = _logarithm(small), cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        self._places = np.dstack(np.meshgrid(*map(np.arange, small.shape[1::-1]))).astype(np.float32)
        self._flow = np.zeros_like(self._places)  # From each pixel of the latest picture to its place in the key frame.

    def follow(self, pixels: Array) -> Parts | None:
        """The same parts where they now are; or None if the picture holds something that the key frame did not."""
        if (small := shrunk(pixels, _SCALE)).shape != self._key.shape:
            return None
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        step = optical_flow(grey, self._grey)
        self._grey, self._flow = grey, step + warped(self._flow, self._places + step)
        change = _logarithm(small) - warped(self._key, sources := self._places + self._flow)
        change -= np.median(change, axis=(0, 1))  # The light.
        if np.mean(np.abs(cv2.blur(change, (3, 3))).max(axis=2) > _UNLIKE) > _NEW:
            return None
        size, boxes = np.array(grey.shape[::-1]), self._parts.places
        shares = (sources.reshape(-1, 2) + 0.5) / size
        # (parts, pixels): which pixels show each part.
        inside = ((shares >= boxes[:, None, :2]) & (shares <= boxes[:, None, 2:])).all(axis=2)
        if not inside.any(axis=1).all():
            return None
        moves = np.array([np.median(self._flow.reshape(-1, 2)[each], axis=0) for each in inside]) / size
        return replace(self._parts, places=(boxes - np.tile(moves, 2)).clip(0, 1).astype(np.float32))


def _logarithm(pixels: Array) -> Array:
    return cv2.log(pixels + np.float32(30))
