"""Follows a thing through the looks before and after, so that its views are known to be of one thing."""

from collections.abc import Sequence

import cv2
import numpy as np

from multimodal_perception.encoders.things.outlines import Outline, traced
from multimodal_perception.senses.vision.looks import CELL, Look

_SAME_COLOURS = 0.8  # The least cosine of two views' colours. With less, the thing has been lost.


def followed(outline: Outline, looks: Sequence[Look], start: int, end: int) -> Outline | None:
    """An outline in `looks[start]`, moved along the flow to `looks[end]` and traced again there."""
    window, step = outline.window, 1 if end > start else -1
    for at in range(start, end, step):
        # A look's flow leads back to the look before it.
        flow = Outline(window / CELL, outline.mask).within(looks[max(at, at + step)].flow)
        window = window - step * np.tile(np.median(flow[outline.mask], axis=0), 2)
    found = traced(window, cv2.GaussianBlur(outline.mask.astype(np.float32), (0, 0), 3), looks[end].pixels)
    is_same = found.colours(looks[end].pixels) @ outline.colours(looks[start].pixels) > _SAME_COLOURS
    return found if is_same else None
