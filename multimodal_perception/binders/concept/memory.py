"""The remembered episodes: the concepts' members, and the pool of unbound ones."""

from collections.abc import Mapping

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.table import Table
from multimodal_perception.binders.contract import UNKNOWN, Observation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, stacked, under, unstacked

# What a person has said of an episode: nothing; the name of the concept that it was in; or its own name.
FREE, NAMED, TAUGHT = range(3)
_COLUMNS = {"labels": np.int64, "numbers": np.int64, "pins": np.int8, "gaps": np.float32}
_BEFORE_REPEATS = 30


class Memory:
    """`numbers` count the episodes as they came. `gaps` are their distances to the nearest one before."""

    labels: Array
    numbers: Array
    pins: Array
    gaps: Array

    def __init__(self, aspects: Mapping[str, Array]) -> None:
        self.tables = {name: Table(each) for name, each in aspects.items()}
        self.features: list[Observation] = []
        self.seen = 0
        for column, kind in _COLUMNS.items():
            setattr(self, column, np.empty(0, kind))

    def __len__(self) -> int:
        return len(self.features)

    def add(self, features: Observation, rows: Mapping[str, Array], label: int, gap: float = np.inf) -> int:
        for (column, kind), value in zip(_COLUMNS.items(), (label, self.seen, FREE, gap), strict=True):
            setattr(self, column, np.append(getattr(self, column), np.array(value, kind)))
        for name, table in self.tables.items():
            table.append(rows.get(name))
        self.features.append(features)
        return len(self) - 1

    def remove(self, rows: Array) -> None:
        """The last episodes take their places."""
        for row in np.sort(rows)[::-1]:
            for column in _COLUMNS:
                values = getattr(self, column)
                values[row] = values[-1]
                setattr(self, column, values[:-1])
            for table in self.tables.values():
                table.remove(row)
            self.features[row] = self.features[-1]
            self.features.pop()

    def members(self, label: int) -> Array:
        return np.flatnonzero(self.labels == label)

    def presence(self) -> Array:
        """(senses, episodes)."""
        return np.array([table.present for table in self.tables.values()])

    def distances_from(self, row: int) -> dict[str, Array]:
        """In each sense that a remembered episode has, as (episodes, variants)."""
        tables = {name: table for name, table in self.tables.items() if table.present[row]}
        return {name: table.distances(table.descriptors(row) + table.origin) for name, table in tables.items()}

    def nearest(self, distances: Array, among: Array, total: int, each: int) -> Array:
        """The nearest episodes, in order: at most `total`, and at most `each` of one label."""
        rows = np.flatnonzero(among & np.isfinite(distances))
        rows = rows[np.argsort(distances[rows], kind="stable")]
        by_label = np.argsort(self.labels[rows], kind="stable")
        labels, ranks = self.labels[rows[by_label]], np.empty(len(rows), int)
        ranks[by_label] = np.arange(len(rows)) - np.searchsorted(labels, labels)
        return rows[ranks < each][:total]

    def is_repeat(self, senses: Mapping[str, Array], gap: float) -> bool:
        """Whether a gap is far below the usual one. In a world of a few exact things, small gaps are the usual ones."""
        alike = np.equal(self.presence().T, [name in senses for name in self.tables]).all(axis=1)
        alike &= np.isfinite(self.gaps)
        return alike.sum() >= _BEFORE_REPEATS and gap < tuning.REPEAT * np.quantile(self.gaps[alike], 0.25)

    def trim(self, capacity: int, pool: int, random: np.random.Generator) -> None:
        """The pool and the concepts have separate limits, so neither pushes out the other."""
        if len(unbound := self.members(UNKNOWN)) > pool:
            # The oldest with the commonest set of senses goes, so that noises do not push out rarer happenings.
            _, sets = np.unique(np.packbits(self.presence()[:, unbound], axis=0), axis=1, return_inverse=True)
            commonest = unbound[sets.ravel() == np.bincount(sets.ravel()).argmax()]
            self.remove(commonest[np.argsort(self.numbers[commonest])[: len(unbound) - pool]])
        bound = self.labels != UNKNOWN
        ids, counts = np.unique(self.labels[bound & (self.pins != TAUGHT)], return_counts=True)
        if counts.max(initial=0) > (tuning.FEWEST if bound.sum() > capacity else tuning.MOST):
            free = np.flatnonzero((self.labels == ids[counts.argmax()]) & (self.pins == FREE))
            # Two at most: a regrouping may have bound more than one, and the excess then goes by degrees.
            excess = max(bound.sum() - capacity, counts.max() - tuning.MOST)
            self.remove(random.permutation(free)[: min(excess, 2, counts.max() - tuning.FEWEST)])

    def state(self) -> State:
        state = {column: getattr(self, column).copy() for column in _COLUMNS} | {"seen": np.array(self.seen)}
        for name, table in self.tables.items():
            state |= nested(f"tables/{name}", table.state())
        return state | stacked(self.features)

    def restore(self, state: State) -> None:
        self.seen = state["seen"].item()
        for column in _COLUMNS:
            setattr(self, column, state[column].copy())
        for name, table in self.tables.items():
            table.restore(under(f"tables/{name}", state))
        self.features = unstacked(state, len(self.labels))
