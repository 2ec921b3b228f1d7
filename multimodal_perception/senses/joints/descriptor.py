"""The fixed descriptor of a motion. Saved models hold it, so a change needs a migration."""

from functools import cache

import numpy as np

from multimodal_perception.senses.pooling import TINY, resample_evenly, unit
from multimodal_perception.signals.samples import Array, stretch

_MOTION_STEPS, _WAVES = 32, 256
_FINENESS = 8
_POSTURES = 4


def path_shape(path: Array) -> Array:
    """The shape of a path of postures: mostly which way it runs where, and a little of its order."""
    points = resample_evenly(
        path, np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1) ** 0.8, _MOTION_STEPS + 1
    )
    points = points - points.mean(axis=0)
    # The arm's kinematics shear a shape differently in each part of its workspace. Whitening undoes much of that.
    spread, axes = np.linalg.eigh(points.T @ points)
    points = points @ (axes / np.sqrt(spread + 0.1 * spread[-1] + TINY)) @ axes.T
    points /= np.sqrt(np.mean(np.sum(points**2, axis=1))) + TINY
    headings = np.diff(points, axis=0)
    headings /= np.linalg.norm(headings, axis=1, keepdims=True) + TINY
    # A mean of random Fourier features is the same in whatever order and direction the strokes were made.
    over_place, over_heading = _waves(path.shape[1])
    shape = np.mean(np.exp(0.5j * (points[1:] + points[:-1]) @ over_place) * np.cos(headings @ over_heading), axis=0)
    order = np.append(points[::2], (headings[::2] + headings[1::2]) / 4)
    return np.append(unit(np.append(shape.real, shape.imag)), 0.3 * unit(order))


def postures(path: Array) -> Array:
    """Where the body is at a few even times, the last of them the end."""
    return stretch(path, _POSTURES + 1)[1:].ravel()


def footprint(path: Array) -> Array:
    """Where a path runs, within its own bounds. A trace that it leaves is nearly linear in this."""
    points = resample_evenly(path, np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1), 2 * _MOTION_STEPS)
    points = (points - (points.max(axis=0) + points.min(axis=0)) / 2) / (np.ptp(points, axis=0).max() + TINY)
    phases = (points @ _waves(path.shape[1])[0] * _FINENESS).astype(np.float32)
    return unit(np.append(np.cos(phases).mean(axis=0), np.sin(phases).mean(axis=0)))


@cache
def _waves(joints: int) -> tuple[Array, Array]:
    random = np.random.RandomState(0)  # NumPy promises never to change this generator's stream.
    return random.normal(0, 1.5, (joints, _WAVES)), random.normal(0, 2, (joints, _WAVES))
