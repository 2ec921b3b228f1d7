"""A video's frames as a player shows them."""

from typing import Any

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

LONGEST_SIDE = 1280


class Display:
    """Frames to upright RGB with square pixels, at most LONGEST_SIDE long."""

    def __init__(self, stream: Any, frame: Any) -> None:
        """Any `frame` of the stream will do: each carries the stream's display matrix."""
        from av.video.reformatter import VideoReformatter

        self._reformatter = VideoReformatter()
        self._aspect = float(stream.sample_aspect_ratio or 1)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # It takes the point (x, y) to (ax + cy, bx + dy), with y downwards. See libavutil/display.h.
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = [axis for axis, factor in enumerate((down, across)) if factor < 0]

    def __call__(self, frame: Any) -> Array:
        sides = frame.width * self._aspect, frame.height
        width, height = (max(round(side * min(LONGEST_SIDE / max(sides), 1)), 1) for side in sides)
        pixels: Array = self._reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray()
        if self._transposed:
            pixels = cv2.transpose(pixels)
        for axis in self._flips:
            pixels = cv2.flip(pixels, axis)
        return np.ascontiguousarray(pixels)
