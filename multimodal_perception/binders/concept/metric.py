"""What is learned about the senses themselves: what matters in each, and which are independent."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.binders.concept.regression import TINY, correlation, hsic
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array

_SAMPLE = 160
_NEAREST = 12
_TESTABLE = 60  # With fewer episodes, no sense can be shown to be noise.


@dataclass(frozen=True)
class Witnesses:
    """Groups of senses that are independent of each other once the concept is known.

    Twins, such as a stroke and its picture, share their style as well, and form one group. A sense that depends on no
    other is in none.
    """

    groups: list[list[str]]

    @property
    def senses(self) -> list[str]:
        return [name for group in self.groups for name in group]

    def count(self, memory: Memory) -> Array:
        """How many of them each remembered episode has."""
        return np.sum(
            [np.any([memory.tables[name].present for name in group], axis=0) for group in self.groups], axis=0
        )


def sample(memory: Memory, random: np.random.Generator) -> Array:
    """Some of the concepts' episodes, and the latest unbound ones; those of several senses first."""
    bound, unbound = random.permutation(np.flatnonzero(memory.labels != UNKNOWN))[:_SAMPLE], memory.members(UNKNOWN)
    alone = memory.presence()[:, unbound].sum(axis=0) < 2
    unbound = unbound[np.lexsort([-memory.numbers[unbound], alone])]
    return np.append(bound, unbound[: max(_SAMPLE // 4, _SAMPLE - len(bound))])


def fit_weights(memory: Memory, name: str, rows: Array) -> Array:
    """A weight for each value of a sense's descriptor, such that its mean squared distance is about 1.

    Each aspect is divided by its own spread, so units do not matter. It then counts by its size, and by how much nearer
    it is in pairs of episodes that are alike by other evidence: (1/d_alike - 1/d_all)², after KISSME (Köstinger et al.,
    2012).
    """
    table = memory.tables[name]
    rows = rows[table.present[rows]]
    if not len(rows):
        return table.weights
    points = table.descriptors(rows).astype(float)
    size = np.bincount(table.aspects, np.square(points + table.origin).mean(axis=0))
    # The first few episodes show no spread yet, so their own size stands in for it.
    spread = 2 * np.bincount(table.aspects, points.var(axis=0)) + 2 * size * 0.25 ** len(rows)
    varies = spread > 1e-13 * size + TINY
    relevance = np.full(len(spread), 0.05)  # While there is no evidence.
    if len(spread) > 1 and len((pairs := _alike(memory, name, rows))[0]) > 1:
        squares = np.square(points[pairs[0]] - points[pairs[1]])
        shares = np.array([np.bincount(table.aspects, each) for each in squares]) / (spread + TINY)
        alike = shares.mean(axis=0) + shares.std(axis=0) / len(rows) ** 0.5  # With one standard error to spare.
        relevance = relevance + np.maximum(1 / (alike + 0.05) - 1, 0)
    relevance = relevance**2 * np.bincount(table.aspects) * varies
    return np.sqrt(relevance / (relevance.sum() + TINY) / np.where(varies, spread, 1))[table.aspects]


def _alike(memory: Memory, name: str, rows: Array) -> tuple[Array, Array]:
    """Each episode with the two nearest in the other senses; or with no other sense, with two of its concept."""
    total, count = np.zeros((2, len(rows), len(rows)))
    for table in (table for other, table in memory.tables.items() if other != name):
        if (held := table.present[rows]).any():
            total[np.ix_(held, held)] += table.between(rows[held])
            count[np.ix_(held, held)] += 1
    labels = memory.labels[rows]
    by_label = np.where((labels[:, None] == labels) & (labels != UNKNOWN), 1, np.inf)
    distances = np.where(count > 0, total / np.maximum(count, 1), by_label)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, :2]
    first, place = np.nonzero(np.isfinite(np.take_along_axis(distances, nearest, axis=1)))
    return first, nearest[first, place]


def find_witnesses(memory: Memory, rows: Array) -> Witnesses:
    names, likeness, settled = list(memory.tables), {}, True
    for one, other in combinations(range(len(names)), 2):
        tables = memory.tables[names[one]], memory.tables[names[other]]
        both = rows[tables[0].present[rows] & tables[1].present[rows]]
        if len(both) < 2 * 4:
            continue
        distances = [table.between(both) for table in tables]
        if len(both) < _TESTABLE or hsic(*distances)[1] > tuning.DEPENDENT:
            labels = memory.labels[both]
            pairs = (labels[:, None] == labels) & ~np.eye(len(both), dtype=bool)
            if (within := pairs & (labels != UNKNOWN)).sum() < _TESTABLE:
                within, settled = ~np.eye(len(both), dtype=bool), False
            likeness[one, other] = _likeness(distances, within)
    least = min(likeness.values(), default=0)
    twins = np.zeros((len(names), len(names)), bool)
    for pair, value in likeness.items():
        twins[pair] = value > least + tuning.MORE_ALIKE or (settled and least > tuning.TWINS)
    groups = connected_components(twins, directed=False)[1]
    tested = memory.presence()[:, rows].sum(axis=1) >= _TESTABLE
    heard = [not (likeness and tested[at]) or any(at in pair for pair in likeness) for at in range(len(names))]
    found = ([name for at, name in enumerate(names) if heard[at] and groups[at] == group] for group in set(groups))
    return Witnesses(list(filter(None, found)))


def _likeness(distances: list[Array], pairs: Array) -> float:
    """The correlation of two senses' distances (Mantel's statistic), between each episode and its nearest fellows.

    Further ones may be of another class even within a concept, and then any two senses would seem twins.
    """
    nearest = (pairs & (np.where(pairs, each, np.inf).argsort(axis=1).argsort(axis=1) < _NEAREST) for each in distances)
    return float(np.mean([correlation(*(_deviations(each, near) for each in distances)) for near in nearest]))


def _deviations(distances: Array, pairs: Array) -> Array:
    """Each episode's ranks of its chosen pairs, about 0. As ranks, a few misplaced episodes count for little."""
    ranks = np.where(pairs, distances, np.inf).argsort(axis=1).argsort(axis=1)
    return (ranks - (pairs.sum(axis=1, keepdims=True) - 1) / 2)[pairs]
