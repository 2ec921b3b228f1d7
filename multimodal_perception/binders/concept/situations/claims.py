"""Which concept has which of a sense's parts. One thing may belong to several, such as its kind and its colour."""

from collections.abc import Collection

import numpy as np

from multimodal_perception.signals.samples import Array

CERTAIN = 100.0  # The strength of a claim that a person has made.
_CLAIM = np.dtype([("part", np.int64), ("label", np.int64), ("strength", np.float32)])


class Claims:
    """The three arrays run in step. `strengths` say how well each part fits its concept."""

    def __init__(self) -> None:
        self._rows = np.empty(0, _CLAIM)

    @property
    def parts(self) -> Array:
        return self._rows["part"]

    @property
    def labels(self) -> Array:
        return self._rows["label"]

    @property
    def strengths(self) -> Array:
        return self._rows["strength"]

    def add(self, parts: Array, labels: Array | int, strengths: Array) -> None:
        rows = np.empty(len(parts), _CLAIM)
        rows["part"], rows["label"], rows["strength"] = parts, labels, strengths
        self._rows = np.concatenate([self._rows, rows])

    def drop(self, which: Array) -> None:
        self._rows = self._rows[~which]

    def of(self, labels: Collection[int]) -> Array:
        """Whether each claim is by one of these concepts."""
        return np.isin(self.labels, list(labels))
