"""The neurons' vectors, packed for the search, under ids that never change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders.gwr.search import best_two, quantise
from multimodal_perception.signals.samples import Array


class Match(NamedTuple):
    best: int
    distance: float
    second: int
    second_distance: float


class Neurons:
    """A neuron is an array of (slots, width): its weight w, and then its contexts c_1 to c_K."""

    def __init__(self, slots: int, width: int) -> None:
        self.ids: list[int] = []
        self._rows: dict[int, int] = {}
        self._vectors, self._codes = np.zeros((slots, 16, width), np.float32), np.zeros((slots, 16, width), np.int8)
        self._scales, self._errors = np.zeros((slots, 16), np.float32), np.zeros((slots, 16), np.float32)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, neuron: int) -> Array:
        return self._vectors[:, self._rows[neuron]].copy()

    def get(self, neurons: Sequence[int]) -> Array:
        """As (slots, neurons, width)."""
        return self._vectors[:, [self._rows[neuron] for neuron in neurons]]

    def put(self, neurons: Sequence[int], vectors: Array) -> None:
        """Change neurons, or add those that are new."""
        for neuron in neurons:
            if neuron not in self._rows:
                self._rows[neuron] = len(self.ids)
                self.ids.append(neuron)
        if len(self) > self._scales.shape[1]:
            more = [(0, 0), (0, len(self) * 3 // 2 - self._scales.shape[1]), (0, 0)]
            self._vectors, self._codes, self._scales, self._errors = (np.pad(a, more[: a.ndim]) for a in self._arrays())
        rows = np.array([self._rows[neuron] for neuron in neurons], np.int64)
        self._vectors[:, rows] = vectors
        quantise(*self._arrays(), rows)

    def remove(self, neuron: int) -> None:
        row, last = self._rows.pop(neuron), self.ids.pop()
        if last != neuron:
            self.ids[row], self._rows[last] = last, row
            for array in self._arrays():
                array[:, row] = array[:, len(self)]

    def match(self, query: Array, mask: Array, alphas: Array) -> Match:
        best, distance, second, second_distance = best_two(query, mask, alphas, *self._arrays(), len(self))
        return Match(self.ids[best], distance, self.ids[second], second_distance)

    def _arrays(self) -> tuple[Array, Array, Array, Array]:
        return self._vectors, self._codes, self._scales, self._errors
