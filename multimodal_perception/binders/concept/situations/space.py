"""The space in which one sense's parts are compared: centred, partly whitened, and of unit length."""

from dataclasses import dataclass

import numpy as np

from multimodal_perception.signals.samples import Array

_SAMPLE = 8000


@dataclass(frozen=True)
class Space:
    mean: Array  # (size,)
    axes: Array  # (size, dimensions)

    @classmethod
    def plain(cls, size: int) -> "Space":
        return cls(np.zeros(size, np.float32), np.eye(size, dtype=np.float32))

    @classmethod
    def fitted(cls, codes: Array, dimensions: int, shrinkage: float) -> "Space":
        """The main axes, each divided by √(its variance + shrinkage * the mean variance).

        While there are few codes, the shrinkage is larger and no axis is dropped.
        """
        codes = codes[:: 1 + len(codes) // _SAMPLE].astype(np.float32)
        (count, size), mean = codes.shape, codes.sum(axis=0) / (len(codes) + 1)
        variances, axes = np.linalg.eigh((codes - mean).T @ (codes - mean))
        scales = (variances.clip(0) + (shrinkage + size / count) * variances.mean() + 1e-12) ** -0.5
        return cls(mean, np.ascontiguousarray((axes * scales)[:, -dimensions if count > size else 0 :], np.float32))

    def points(self, codes: Array) -> Array:
        points = (codes - self.mean) @ self.axes
        return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
