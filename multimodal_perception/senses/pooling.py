"""What the senses' descriptors share."""

from functools import cache

import numpy as np

from multimodal_perception.signals.samples import Array, rows_at

TINY = 1e-9


def resample_evenly(rows: Array, weights: Array, length: int) -> Array:
    """Resample rows at even steps of their accumulated weight."""
    reached = np.cumsum(weights + TINY, dtype=float)
    return rows_at(rows, np.interp(np.linspace(reached[0], reached[-1], length), reached, np.arange(len(rows))))


@cache
def pooling(length: int, cells: int) -> Array:
    offsets = (np.arange(length) + 0.5) * cells / length - (np.arange(cells)[:, None] + 0.5)
    weights = np.exp(-2 * offsets**2)
    return weights / weights.sum(axis=1, keepdims=True)


def unit(values: Array) -> Array:
    return values.ravel() / (np.linalg.norm(values) + TINY)
