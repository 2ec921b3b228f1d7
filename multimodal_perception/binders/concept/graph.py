"""Some remembered episodes as a graph for each sense, whose edges are leave-one-out regression weights."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.regression import hsic, leave_one_out
from multimodal_perception.binders.concept.table import Table
from multimodal_perception.signals.samples import Array

STRONGEST = 3.0  # No edge is stronger, so STRONGEST - edge is a distance.


class Edges(NamedTuple):
    """`weights @ y` predicts y for each episode from the others. Those that are not `present` have none."""

    weights: Array  # (n, n)
    distances: Array  # (n, n), squared
    present: Array  # (n,)

    def spread(self, one: Array, other: Array) -> float:
        """The mean squared distance between two sets of episodes, or within one; NaN if they have no such pair."""
        one, other = one & self.present, other & self.present
        pairs = one.sum() * other.sum() - (one & other).sum()
        return self.distances[np.ix_(one, other)].sum() / pairs if pairs else np.nan


class Graph:
    """The edges of each sense; their mean for each witness; and the mean of those, as `joint`."""

    def __init__(self, memory: Memory, witnesses: Witnesses, rows: Array) -> None:
        groups = [
            [edges for name in group if (edges := _edges(memory.tables[name], rows))] for group in witnesses.groups
        ]
        groups = [group for group in groups if group]
        self.senses = [edges for group in groups for edges in group]
        self.witnesses = [_mean(group, [1] * len(group), len(rows)) for group in groups]
        # Twins know more than one sense does, and less than two.
        self.joint = _mean(self.witnesses, [len(group) ** 0.5 for group in groups], len(rows)).weights
        self.affinity = (self.joint + self.joint.T) / 2
        # Whether each episode has two independent witnesses. If not, its twins have to do.
        self.is_independent = sum((each.present for each in self.witnesses), np.zeros(len(rows), int)) > 1

    def dependence(self, among: Array) -> tuple[float, float]:
        """The HSIC of the two witnesses that agree most on some episodes, and its standard deviations above chance."""
        found = [(0.0, 0.0)]
        for pair in combinations(self.witnesses if self.is_independent[among].any() else self.senses, 2):
            if (shared := among & pair[0].present & pair[1].present).sum() > 3:
                found.append(hsic(*(each.distances[np.ix_(shared, shared)] for each in pair)))
        return max(found, key=lambda each: each[1])


def _edges(table: Table, rows: Array) -> Edges | None:
    if (present := table.present[rows]).sum() < 2:
        return None
    distances = table.between(rows[present])
    if present.all():
        return Edges(leave_one_out(distances), distances, present)
    padded = np.zeros((2, len(rows), len(rows)))
    padded[np.ix_(np.arange(2), present, present)] = leave_one_out(distances), distances
    return Edges(padded[0], padded[1], present)


def _mean(edges: list[Edges], shares: Sequence[float], size: int) -> Edges:
    """Each episode's mean over the senses that it has."""
    if len(edges) == 1:
        return edges[0]
    weights, distances, count = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    for each, share in zip(edges, shares, strict=True):
        weights += share * each.weights
        distances += each.distances
        count += share * each.present
    return Edges(weights / np.maximum(count, 1)[:, None], distances, count > 0)


def dendrogram(affinity: Array) -> Array:
    """Average linkage: the two groups with the strongest mean edge join first."""
    return linkage(squareform(np.maximum(STRONGEST - affinity, 0), checks=False), "average")
