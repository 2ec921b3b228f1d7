"""One sense's descriptors of the remembered episodes, under a weighted Euclidean distance."""

import numpy as np

from multimodal_perception.binders.concept.regression import TINY, squared_distances
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

_MINOR = 0.2  # An aspect with less of the whole range.


class Table:
    """An episode is a row of shape (variants, size). Its first variant is the descriptor itself."""

    def __init__(self, aspects: Array) -> None:
        self.aspects = aspects
        self.weights = np.zeros(len(aspects), np.float32)
        self.present = np.empty(0, bool)
        # Rows are kept less the first one met, so that a large offset costs no precision.
        self.origin = np.zeros(len(aspects), np.float32)
        self._bounds = np.zeros((2, len(aspects)), np.float32)  # The lowest and highest values ever held.
        self._rows = np.zeros((0, 0, len(aspects)), np.float32)
        self._norms = np.zeros((0, 0), np.float32)

    def append(self, row: Array | None) -> None:
        count = len(self.present)
        if row is not None and not self._rows.shape[1]:
            self.origin, self._rows = row[0].copy(), np.zeros((count, *row.shape), np.float32)
            self._norms = np.zeros((count, len(row)), np.float32)
        if count == len(self._rows):
            more = [(0, count // 2 + 8), (0, 0), (0, 0)]
            self._rows, self._norms = np.pad(self._rows, more), np.pad(self._norms, more[:2])
        self.present = np.append(self.present, row is not None)
        self._rows[count] = 0 if row is None else row - self.origin
        if row is not None:
            self._bounds = np.sort([*self._bounds, self._rows[count, 0]], axis=0)[::2]
        self._norms[count] = np.square(self._rows[count] * self.weights).sum(axis=1)

    def remove(self, index: int) -> None:
        """The last row takes its place."""
        last = len(self.present) - 1
        for array in (self._rows, self._norms, self.present):
            array[index] = array[last]
        self.present = self.present[:last]

    def reweigh(self, weights: Array) -> None:
        self.weights = weights.astype(np.float32)
        self._norms = np.einsum("nvd,nvd,d->nv", self._rows, self._rows, np.square(self.weights))

    def descriptors(self, rows: Array | int) -> Array:
        """Less the origin."""
        return self._rows[rows, 0]

    def distances(self, descriptor: Array) -> Array:
        """Squared, to each variant of each episode, as (episodes, variants); infinite without this sense."""
        count, point = len(self.present), self._within_reach(descriptor - self.origin) * self.weights
        if not self.present.any():
            return np.full((count, 1), np.inf)
        products = (self._rows[:count].reshape(-1, len(point)) @ (point * self.weights)).reshape(count, -1)
        distances = np.maximum(self._norms[:count] + point @ point - 2 * products, 0)
        return np.where(self.present[:, None], distances, np.inf)

    def between(self, rows: Array, variants: Array | int = 0) -> Array:
        """Squared distances among episodes that have this sense."""
        return squared_distances(self._rows[rows, variants] * self.weights)

    def _within_reach(self, point: Array) -> Array:
        """A minor aspect may lie only so far outside its usual range, so that it cannot outvote the rest.

        Writing is still writing when the wrist is turned over, though no remembered posture is near.
        """
        inside = point.clip(*self._bounds)
        ranges, excess = (
            np.bincount(self.aspects, np.square(x * self.weights))
            for x in (np.ptp(self._bounds, axis=0), point - inside)
        )
        shrink = np.where(ranges < _MINOR * ranges.sum(), np.minimum(ranges / 4 / (excess + TINY), 1), 1) ** 0.5
        return inside + (point - inside) * shrink[self.aspects].astype(np.float32)

    def state(self) -> State:
        held = {"rows": self._rows, "norms": self._norms}
        state = {key: array[: len(self.present)][self.present] for key, array in held.items()}
        return state | {
            "present": self.present.copy(),
            "weights": self.weights,
            "origin": self.origin,
            "bounds": self._bounds,
        }

    def restore(self, state: State) -> None:
        self.present, self.weights, self.origin = state["present"].copy(), state["weights"], state["origin"]
        self._bounds = state["bounds"]
        self._rows = np.zeros((len(self.present), *state["rows"].shape[1:]), np.float32)
        self._norms = np.zeros(self._rows.shape[:2], np.float32)
        self._rows[self.present], self._norms[self.present] = state["rows"], state["norms"]
