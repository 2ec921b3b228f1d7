"""Tells one concept's parts from all others in one sense, by kernel ridge regression."""

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.signals.samples import Array, unit_rows


class Detector:
    """s(x) = k(x)ᵀ a, with a = P y and P = (K + λI)⁻¹. y is 1 for the first `positives` points, and 0 for the rest.

    `fooled` is the third best score of a negative that was left out. It is blind to the `ignored` directions,
    which are orthonormal rows.
    """

    def __init__(self, points: Array, positives: int, ignored: Array | None = None) -> None:
        self.points, self.positives, self.centre = points, positives, points[:positives].mean(axis=0)
        self._ignored = ignored
        self._examples = self._seen(points)
        self._precision = np.linalg.inv(self._kernel(points) + tuning.RIDGE * np.eye(len(points), dtype=np.float32))
        self._weights = self._precision[:, :positives].sum(axis=1)
        # Leaving point i out gives the weights a - P[i] a[i] / P[i, i], and so the score y[i] - a[i] / P[i, i].
        self._residuals = self._weights / self._precision.diagonal()
        self.held_out = (np.arange(len(points)) < positives) - self._residuals
        self._shrinkage = tuning.FULL_SCORE * (positives + 0.3) / (positives + 2)
        self.fooled = np.sort(np.append(self.held_out[positives:], np.zeros(3)))[-3] / self._shrinkage

    def score(self, points: Array) -> Array:
        """About 1 for a clear concept's parts. This undoes the ridge, which shrinks s most for few positives."""
        return self._kernel(points) @ self._weights / self._shrinkage

    def support(self, points: Array, without: Array) -> Array:
        """About 1 for this concept's parts, however vague it is. Each point's `without` is left out, unless -1."""
        kernel = self._kernel(points)
        seen = np.where(without >= 0, self._residuals[without], 0) * (kernel * self._precision[without]).sum(axis=1)
        usual = (self.held_out[: self.positives].sum() + 2 * tuning.FIRST_SCORE) / (self.positives + 2)
        return (kernel @ self._weights - seen) / max(usual, tuning.FIRST_SCORE / 2)

    def _kernel(self, points: Array) -> Array:
        """Gaussian, for points of unit length."""
        return np.exp(tuning.SHARPNESS * (self._seen(points) @ self._examples.T - 1))

    def _seen(self, points: Array) -> Array:
        return points if self._ignored is None else unit_rows(points - points @ self._ignored.T @ self._ignored)
