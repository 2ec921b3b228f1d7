"""Fixed descriptors of pictures, motions and sounds. They need no training, so they work from the first episode.

Saved models hold these descriptors: a change here needs a new model format.
"""

from functools import cache

import cv2
import numpy as np
from scipy.fft import dct

from multimodal_perception.signals.samples import Array, rows_at, stretch

_TINY = 1e-9
_SIDE, _CELLS, _ORIENTATIONS = 32, 5, 12
_INK_SPREAD = 7.5  # Pixels.
_MOTION_STEPS, _WAVES = 32, 256
_FINENESS = 8
_CEPSTRA, _SOUND_CELLS = 12, 6


def describe_picture(planes: Array) -> Array:
    """Pooled gradient orientations; for a colour picture, also its pooled colours."""
    planes = np.atleast_3d(cv2.resize(planes, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA))
    is_ink = planes.shape[2] == 1
    grey = _upright(planes[..., 0]) if is_ink else planes.mean(axis=2)
    down, across = np.gradient(cv2.GaussianBlur(grey, (0, 0), 0.8))
    turn = np.arctan2(down, across) / (2 * np.pi) * _ORIENTATIONS - np.arange(_ORIENTATIONS)[:, None, None]
    share = np.maximum(1 - np.abs((turn + _ORIENTATIONS / 2) % _ORIENTATIONS - _ORIENTATIONS / 2), 0)
    pool = _pooling(_SIDE, _CELLS)
    edges = _unit(np.sqrt(pool @ (share * np.hypot(down, across)) @ pool.T))
    return edges if is_ink else np.append(edges, pool @ np.moveaxis(planes, 2, 0) @ pool.T / _CELLS)


def describe_motion(path: Array) -> Array:
    """The shape of a path of postures: mostly which way it runs where, and a little of its order and its place."""
    points = _evenly(path, np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1) ** 0.8, _MOTION_STEPS + 1)
    place = points.mean(axis=0)
    points = points - place
    # The arm's kinematics shear a shape differently in each part of its workspace. Whitening undoes much of that.
    spread, axes = np.linalg.eigh(points.T @ points)
    points = points @ (axes / np.sqrt(spread + 0.1 * spread[-1] + _TINY)) @ axes.T
    points /= np.sqrt(np.mean(np.sum(points**2, axis=1))) + _TINY
    headings = np.diff(points, axis=0)
    headings /= np.linalg.norm(headings, axis=1, keepdims=True) + _TINY
    # A mean of random Fourier features is the same in whatever order and direction the strokes were made.
    over_place, over_heading = _waves(path.shape[1])
    shape = np.mean(np.exp(0.5j * (points[1:] + points[:-1]) @ over_place) * np.cos(headings @ over_heading), axis=0)
    order = np.append(points[::2], (headings[::2] + headings[1::2]) / 4)
    return np.concatenate([_unit(np.append(shape.real, shape.imag)), 0.3 * _unit(order), 0.3 * place])


def footprint(path: Array) -> Array:
    """Where a path runs, within its own bounds. A trace that it leaves is nearly linear in this."""
    points = _evenly(path, np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1), 2 * _MOTION_STEPS)
    points = (points - (points.max(axis=0) + points.min(axis=0)) / 2) / (np.ptp(points, axis=0).max() + _TINY)
    phases = (points @ _waves(path.shape[1])[0] * _FINENESS).astype(np.float32)
    return _unit(np.append(np.cos(phases).mean(axis=0), np.sin(phases).mean(axis=0)))


def other_voices(levels: Array) -> list[Array]:
    """A spectrogram from a shorter and a longer vocal tract, and with a faint beginning or end unheard."""
    steps, bands = levels.shape
    warped = [rows_at(levels.T, np.arange(bands) * factor).T for factor in (0.88, 1.12)]
    return warped + [stretch(part, steps) for part in (levels[steps // 8 :], levels[: steps - steps // 6])]


def describe_sound(levels: Array) -> Array:
    """The course of the mel cepstrum, on a time line that dwells on the loud parts."""
    levels = _evenly(levels, levels.max(axis=1).clip(0.02) ** 2, len(levels))
    cepstra = dct(levels, axis=1, norm="ortho")[:, :_CEPSTRA]
    cepstra *= np.arange(1, cepstra.shape[1] + 1) ** 0.75
    cepstra -= 0.5 * cepstra.mean(axis=0)  # The mean is partly the word, and partly the voice and the microphone.
    pool = _pooling(len(levels), _SOUND_CELLS)
    return _unit(np.append(pool @ cepstra, pool @ np.gradient(cepstra, axis=0) * len(levels) / 10))


def _upright(ink: Array) -> Array:
    """Centre the ink, take out its slant, and even out its height and width part of the way."""
    moments = cv2.moments(ink)
    mass = moments["m00"] + _TINY
    slant = float(np.clip(moments["mu11"] / (moments["mu02"] + _TINY), -0.6, 0.6))
    across = moments["mu20"] - 2 * slant * moments["mu11"] + slant**2 * moments["mu02"]
    spread = np.sqrt(np.maximum([across / mass, moments["mu02"] / mass], 0.25))
    linear = np.array([[1, slant], [0, 1]]) * np.sqrt(spread * spread.max()) / _INK_SPREAD
    shift = np.array([moments["m10"], moments["m01"]]) / mass - linear.sum(axis=1) * (_SIDE - 1) / 2
    return cv2.warpAffine(
        ink, np.column_stack([linear, shift]), ink.shape, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    )


def _evenly(rows: Array, weights: Array, length: int) -> Array:
    """Resample rows at even steps of their accumulated weight."""
    reached = np.cumsum(weights + _TINY, dtype=float)
    return rows_at(rows, np.interp(np.linspace(reached[0], reached[-1], length), reached, np.arange(len(rows))))


@cache
def _pooling(length: int, cells: int) -> Array:
    offsets = (np.arange(length) + 0.5) * cells / length - (np.arange(cells)[:, None] + 0.5)
    weights = np.exp(-2 * offsets**2)
    return weights / weights.sum(axis=1, keepdims=True)


@cache
def _waves(joints: int) -> tuple[Array, Array]:
    random = np.random.RandomState(0)  # NumPy promises never to change this generator's stream.
    return random.normal(0, 1.5, (joints, _WAVES)), random.normal(0, 2, (joints, _WAVES))


def _unit(values: Array) -> Array:
    return values.ravel() / (np.linalg.norm(values) + _TINY)
