"""Kernel ridge regression with a Gaussian kernel, whose width is the mean squared distance of the points at hand."""

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.signals.samples import Array

TINY = 1e-30


def squared_distances(points: Array) -> Array:
    """(n, d) to (n, n)."""
    centred = points - points.mean(axis=0)
    gram = (centred @ centred.T).astype(float)
    return np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0)


def precision(kernel: Array) -> Array:
    """P = (K + λI)⁻¹."""
    return np.linalg.inv(kernel + tuning.RIDGE * np.eye(len(kernel)))


def leave_one_out(distances: Array) -> Array:
    """W, (n, n), such that (W y)_i predicts any target y_i from the other points: W_ij = -P_ij / P_ii, and W_ii = 0."""
    inverse = precision(np.exp(-distances / (distances.mean() + TINY)))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()[:, None]


def usual(values: Array, groups: Array, first: float) -> Array:
    """Each group's mean, as if it had two more values of `first`. `groups` numbers them from 0."""
    return (np.bincount(groups, values) + 2 * first) / (np.bincount(groups) + 2)


def correlation(one: Array, other: Array) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + TINY))


def hsic(one: Array, other: Array) -> tuple[float, float]:
    """How far two senses' squared distances agree: the Hilbert-Schmidt independence criterion (Gretton et al., 2005).

    Returns the correlation of the centred kernels, and its standard deviations above chance. It takes n > 3.
    """
    count, centred = len(one), []
    above = np.triu_indices(count, 1)
    for distances in (one, other):
        kernel = np.exp(-distances / (distances.mean() + TINY)) - np.eye(count)
        sums = kernel.sum(axis=0) / (count - 2)
        centred.append((kernel - sums - sums[:, None])[above])
    value = correlation(*centred)
    return value, value * len(above[0]) ** 0.5
