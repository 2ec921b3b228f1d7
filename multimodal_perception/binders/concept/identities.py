"""Keeps concept ids stable while their episodes are regrouped."""

import numpy as np

from multimodal_perception.binders.contract import UNKNOWN, State
from multimodal_perception.signals.samples import Array

_SAME = 0.7


class Identities:
    def __init__(self) -> None:
        self._next = 0
        self.merges: dict[int, int] = {}

    def carry_over(self, before: Array, groups: Array) -> Array:
        """Each episode's id. An id stays with its episodes, unless they are divided so that it would mean less."""
        groups = np.unique(groups, return_inverse=True)[1]
        heirs = {int(old): np.bincount(groups[before == old]) for old in np.unique(before) if old != UNKNOWN}
        ids = np.full(groups.max() + 1, UNKNOWN)
        for old, shares in sorted(heirs.items(), key=lambda item: -item[1].max()):
            if ids[shares.argmax()] == UNKNOWN and shares.max() >= _SAME * shares.sum():
                ids[shares.argmax()] = old
        for group in np.flatnonzero(ids == UNKNOWN):
            ids[group], self._next = self._next, self._next + 1
        successors = {old: int(ids[shares.argmax()]) for old, shares in heirs.items() if old not in ids}
        self.merges = {gone: successors.get(heir, heir) for gone, heir in self.merges.items()} | successors
        return ids[groups]

    def forget(self, class_id: int) -> None:
        self.merges = {gone: heir for gone, heir in self.merges.items() if heir != class_id}

    def state(self) -> State:
        return {"next": np.array(self._next), "merges": np.array(list(self.merges.items()), np.int64).reshape(-1, 2)}

    def restore(self, state: State) -> None:
        self._next, self.merges = state["next"].item(), dict(state["merges"].tolist())
