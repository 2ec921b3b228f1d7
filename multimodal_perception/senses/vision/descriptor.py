"""The fixed descriptor of a picture. Saved models hold it, so a change needs a migration."""

import cv2
import numpy as np

from multimodal_perception.senses.pooling import TINY, pooling, unit
from multimodal_perception.signals.samples import Array

_SIDE, _CELLS, _ORIENTATIONS = 32, 5, 12
_INK_SPREAD = 7.5  # Pixels.


def gradient_histograms(planes: Array) -> Array:
    """Pooled gradient orientations; for a colour picture, also its pooled colours."""
    planes = np.atleast_3d(cv2.resize(planes, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    is_ink = planes.shape[2] == 1
    grey = _upright(planes[..., 0]) if is_ink else planes.mean(axis=2)
    down, across = np.gradient(cv2.GaussianBlur(grey, (0, 0), 0.8))
    turn = np.arctan2(down, across) / (2 * np.pi) * _ORIENTATIONS - np.arange(_ORIENTATIONS)[:, None, None]
    share = np.maximum(1 - np.abs((turn + _ORIENTATIONS / 2) % _ORIENTATIONS - _ORIENTATIONS / 2), 0)
    pool = pooling(_SIDE, _CELLS)
    edges = unit(np.sqrt(pool @ (share * np.hypot(down, across)) @ pool.T))
    return edges if is_ink else np.append(edges, pool @ np.moveaxis(planes, 2, 0) @ pool.T / _CELLS)


def _upright(ink: Array) -> Array:
    """Centre the ink, take out its slant, and even out its height and width part of the way."""
    moments = cv2.moments(ink)
    mass = moments["m00"] + TINY
    slant = float(np.clip(moments["mu11"] / (moments["mu02"] + TINY), -0.6, 0.6))
    across = moments["mu20"] - 2 * slant * moments["mu11"] + slant**2 * moments["mu02"]
    spread = np.sqrt(np.maximum([across / mass, moments["mu02"] / mass], 0.25))
    linear = np.array([[1, slant], [0, 1]]) * np.sqrt(spread * spread.max()) / _INK_SPREAD
    shift = np.array([moments["m10"], moments["m01"]]) / mass - linear.sum(axis=1) * (_SIDE - 1) / 2
    return cv2.warpAffine(
        ink, np.column_stack([linear, shift]), ink.shape, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    )
