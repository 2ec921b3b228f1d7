"""Regions of a picture that may be things: the branches of Ward's clustering of its patches, ranked by objectness."""

import cv2
import numpy as np
from scipy.ndimage import binary_dilation
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

from multimodal_perception.signals.samples import Array

_LARGEST = 0.75  # Of the picture.
_COLOUR = 0.7  # The weight of a patch's colour beside its unit-length features.
_MOTION, _REACH = 10.0, 7.0  # What they can add to the objectness.
_BEST, _MOST = 10, 14
_SAME, _CLEAR = 0.5, 0.25  # An intersection over the union, and over the smaller region.
_LAB = np.array([0.005, 0.01, 0.01], np.float32)  # Lightness counts half, since light falls unevenly.


def propose(patches: Array, pixels: Array) -> tuple[Array, Array]:
    """From (rows, columns, size) unit-length features: masks, as (regions, rows, columns), and their objectness.

    A thing is unlike its surroundings and the rest of the picture, and lies wholly in view (Alexe et al., 2012).
    Objectness is on the scale of log odds, up to a constant.
    """
    rows, columns, size = patches.shape
    features, count = patches.reshape(-1, size), rows * columns
    lab = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB), (columns, rows), interpolation=cv2.INTER_AREA)
    colours = lab.reshape(count, 3) * _LAB
    branches = list(np.eye(count, dtype=bool))
    for one, other in ward_tree(np.hstack([features, _COLOUR * colours]), connectivity=grid_to_graph(rows, columns))[0]:
        branches.append(branches[one] | branches[other])
    masks = np.array([each for each in branches[count:] if each.sum() <= _LARGEST * count]).reshape(-1, rows, columns)

    inside, areas = _shares(masks), masks.sum(axis=(1, 2))
    ring, rest = _shares(binary_dilation(masks, np.ones((1, 3, 3), bool)) & ~masks), _shares(~masks)
    means = inside @ features
    likeness = means / np.linalg.norm(means, axis=1, keepdims=True) @ features.T  # (regions, patches)
    contrast = (likeness * (6 * inside - 7 * ring - 14 * rest)).sum(axis=1)
    colour_contrast = (np.linalg.norm((inside @ colours)[:, None] - colours, axis=2) * ring).sum(axis=1)
    on_border = (areas - masks[:, 1:-1, 1:-1].sum(axis=(1, 2))) / np.sqrt(areas)
    return masks, contrast + 6 * colour_contrast - 4 * on_border + 2 * np.log(areas)


def attention(masks: Array, motion: Array) -> Array:
    """What moves by itself, or has just come, is likelier to be talked about. This adds to the objectness.

    Where something reaches in from outside the picture, its far end counts most: that is where a thing is held.
    """
    count, pieces = cv2.connectedComponents(cv2.dilate((motion > 0.35).astype(np.uint8), np.ones((3, 3), np.uint8)))
    is_edge, reach = np.pad(np.zeros(np.subtract(motion.shape, 4), bool), 2, constant_values=True), np.ones_like(motion)
    for piece in (pieces == each for each in range(1, count)):
        if (piece & is_edge).any():
            distances = 3 + cv2.distanceTransform((~(piece & is_edge)).astype(np.uint8), cv2.DIST_L2, 3)[piece]
            reach[piece] = distances / distances.max()
    drawn = cv2.resize(motion * (_MOTION + _REACH * reach), masks.shape[:0:-1], interpolation=cv2.INTER_AREA)
    return _shares(masks) @ drawn.ravel()


def distinct(masks: Array, scores: Array) -> list[int]:
    """The best regions, less any that is much the same as a better one.

    The last few must lie clear of all the others, so that the pieces of one striking thing cannot hide the rest.
    """
    flat = masks.reshape(len(masks), -1).astype(np.float32)
    shared = flat @ flat.T
    areas, kept = shared.diagonal(), list[int]()
    for at in np.argsort(-scores, kind="stable").tolist():
        both, sizes = shared[at, kept], areas[kept]
        limits = _SAME * (areas[at] + sizes - both) if len(kept) < _BEST else _CLEAR * np.minimum(areas[at], sizes)
        if len(kept) < _MOST and (both <= limits).all():
            kept.append(at)
    return kept


def _shares(masks: Array) -> Array:
    """Each mask as weights over the patches that sum to 1."""
    flat = masks.reshape(len(masks), -1).astype(np.float32)
    return flat / flat.sum(axis=1, keepdims=True)
