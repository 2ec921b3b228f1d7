"""Whether a boundary between two sets of episodes is real, by co-training (Blum and Mitchell, 1998).

One witness learns the two sides and teaches its leave-one-out answers to the other, which teaches them back. A boundary
that only one can see, such as one between speakers, fades on the way. A real one comes back.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.graph import Edges, Graph, dendrogram
from multimodal_perception.binders.concept.regression import correlation
from multimodal_perception.signals.samples import Array

FEWEST = 3  # On each side.
_TURNS = 3


class Margin(NamedTuple):
    """How far a boundary's stability is above what is asked, and the standard error, both after Fisher's transform."""

    value: float
    error: float


def margin(graph: Graph, sides: Array, fewest: int = FEWEST) -> Margin | None:
    """`sides` is 1 or -1, and 0 for an episode on neither. None if no two senses have met both sides."""
    for judges, needed in ((graph.witnesses, tuning.STABLE), (graph.senses, tuning.STABLE_FOR_TWINS)):
        if found := [each for pair in combinations(judges, 2) if (each := _stability(pair, sides, fewest))]:
            value, error = max(found)
            return Margin(float(np.arctanh(np.clip(value, -0.999, 0.999)) - np.arctanh(needed)), error)
        if graph.is_independent[sides != 0].any():
            break  # Twins judge only where there is no independent witness at all.
    return None


def is_false(graph: Graph, sides: Array, found: Margin, luck: float) -> bool:
    """Whether a boundary is unstable, allowing `luck` standard errors.

    Among many episodes, some boundary is stable by chance. So more is asked if the witnesses seem independent here.
    """
    parts = [np.flatnonzero(sides == side) for side in (1, -1)]
    if (lead := found.value + luck * found.error) < 0 or lead > tuning.PLAIN_MARGIN:
        return lead < 0
    fewest = min(map(len, parts))
    among = np.isin(np.arange(len(sides)), np.concatenate([part[: 3 * fewest] for part in parts]))
    return fewest >= 2 * FEWEST and graph.dependence(among)[1] < tuning.MIXED


def is_wide(graph: Graph, one: Array, other: Array) -> bool:
    """Whether two sets are too far apart to be one thing, however unstable their boundary is.

    A mixture's boundary with anything is unstable. Without this, it would swallow its neighbours one by one. Two
    witnesses must both find them far apart; but twins see the same things, so one of them is enough.
    """
    far = []
    for sense in graph.senses:
        if not np.isnan(between := sense.spread(one, other)):
            within = np.fmin(sense.spread(one, one), sense.spread(other, other))
            if len(graph.witnesses) > 1:
                far.append(between > np.fmax(tuning.TIGHT, tuning.WIDE * within))  # Unrelated episodes are 1 apart.
            else:
                far.append(between > tuning.WIDE_FOR_TWINS * within)
    return all(far) if len(graph.witnesses) > 1 else any(far)


def best_split(graph: Graph, deviations: float) -> Array | None:
    """The clearest way to divide one concept's episodes, if there is a real one.

    A search finds some boundary that is half a voice and half a style. So the witnesses must first be seen to depend on
    each other here, by so many standard `deviations` of a test that has no search in it.
    """
    if graph.dependence(np.ones(len(graph.joint), bool))[1] < deviations:
        return None
    best, lead = None, 0.0
    for side in _candidates(graph):
        if (found := margin(graph, 2.0 * side - 1)) and found.value - tuning.LUCK * found.error > lead:
            best, lead = side, found.value - tuning.LUCK * found.error
    return best


def extended(graph: Graph, known: Array, side: Array) -> Array:
    """A boundary among some episodes, carried over to the others."""
    sides = np.zeros(len(known))
    for _ in range(_TURNS):
        sides[known] = 2.0 * side - 1
        sides = np.sign(graph.joint @ sides)
    sides[known] = 2.0 * side - 1
    return sides > 0


def _candidates(graph: Graph) -> Iterator[Array]:
    """The top branches of the dendrogram, each after a few rounds of moving episodes to the side that claims them."""
    tree, met = dendrogram(graph.affinity), set()
    for groups in (fcluster(tree, count, "maxclust") for count in (2, 3, 4)):
        for side in groups == np.unique(groups)[:, None]:
            for _ in range(_TURNS):
                side = graph.joint @ (2.0 * side - 1) > 0
            if (key := (side ^ side[0]).tobytes()) not in met:
                met.add(key)
                yield side


def _stability(pair: tuple[Edges, Edges], sides: Array, fewest: int) -> tuple[float, float] | None:
    """The correlation of the sides with what comes back, whichever witness begins; and its standard error."""
    shared = pair[0].present & pair[1].present & (sides != 0)
    truth, count = sides[shared], int((sides[shared] > 0).sum())
    if min(count, len(truth) - count) < fewest:
        return None
    weights, values = [each.weights[np.ix_(shared, shared)] for each in pair], []
    for first in (0, 1):
        lesson = truth
        for turn in range(first, first + _TURNS):
            answers = weights[turn % 2] @ lesson
            lesson = np.where(answers >= np.sort(answers)[-count], 1.0, -1.0)  # The sides keep their sizes.
        values.append(correlation(answers, truth))
    return min(values), (1 / count + 1 / (len(truth) - count)) ** 0.5 / 2
