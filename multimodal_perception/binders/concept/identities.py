"""Keeps concept ids stable while their episodes are regrouped."""

import numpy as np

from multimodal_perception.binders.contract import UNKNOWN, State
from multimodal_perception.signals.samples import Array


class Identities:
    def __init__(self) -> None:
        self._next = 0
        self.merges: dict[int, int] = {}

    def carry_over(self, before: Array, groups: Array) -> Array:
        """Each episode's id. An old id goes to the group with most of its episodes; other groups get new ids."""
        groups = np.unique(groups, return_inverse=True)[1]
        heirs = {int(old): np.bincount(groups[before == old]) for old in np.unique(before) if old != UNKNOWN}
        ids = np.full(groups.max() + 1, UNKNOWN)
        for old, shares in sorted(heirs.items(), key=lambda item: -item[1].max()):
            group = shares.argmax()
            if ids[group] == UNKNOWN:
                ids[group] = old
            else:
                heir = int(ids[group])
                self.merges = {gone: heir if to == old else to for gone, to in self.merges.items()} | {old: heir}
        for group in np.flatnonzero(ids == UNKNOWN):
            ids[group], self._next = self._next, self._next + 1
        return ids[groups]

    def state(self) -> State:
        return {"next": np.array(self._next), "merges": np.array(list(self.merges.items()), np.int64).reshape(-1, 2)}

    def restore(self, state: State) -> None:
        self._next, self.merges = state["next"].item(), dict(state["merges"].tolist())
