"""Whether the senses present a group of episodes together more often than chance would."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import squareform
from scipy.special import gammaincc

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.graph import Edges, Graph
from multimodal_perception.signals.samples import Array

_MOSTLY = 0.2  # The HSIC of two witnesses above which most of the episodes mean something.


def by_chance(graph: Graph, groups: Array, candidates: Iterable[int], loose: Array, beyond: int) -> list[int]:
    """The candidate groups that chance explains. `beyond` counts the unbound episodes outside this graph.

    Each of n unexplained episodes could have begun a group, so a p-value must be below FALSE_ALARMS / n². In a tidy
    lesson n is small, and two episodes are enough. In a noisy day it takes several more.
    """
    values = {group: p_value(graph, groups == group) for group in candidates}
    unexplained, rejected = beyond + int((loose & (groups < 0)).sum()), []
    meaningful = False
    if values and loose.mean() > 0.5:
        agreement, deviations = graph.dependence(loose)
        meaningful = agreement > _MOSTLY and deviations > tuning.DEPENDENT
        if deviations < tuning.UNRELATED:  # Any episodes can be cut into groups. That explains none of them.
            unexplained = beyond + int(loose.sum())
    for group in sorted(values, key=values.__getitem__, reverse=True):
        if (
            values[group] <= 1
            and values[group] * (beyond if meaningful else unexplained + 1) ** 2 <= tuning.FALSE_ALARMS
        ):
            break
        rejected.append(group)
        unexplained += int((groups == group).sum())
    return rejected


def p_value(graph: Graph, members: Array) -> float:
    """How likely a random group is to stand out as clearly, for the less convinced of two witnesses."""
    if sum(_is_tight(sense, members) for sense in graph.senses) < 2:
        return math.inf
    judges = graph.witnesses if graph.is_independent[members].sum() > 1 else graph.senses
    return sorted([1.0, 1.0, *(_rank_test(each, members) for each in judges)])[1]


def _rank_test(witness: Edges, members: Array) -> float:
    """Fisher's method on the members' held-out scores, each ranked among the scores of the other episodes."""
    scores, inside = witness.weights @ members, members & witness.present
    if (count := inside.sum()) < 2:
        return 1.0
    others = np.sort(scores[~members & witness.present])
    ranks = (len(others) - np.searchsorted(others, scores[inside]) + 1) / (len(others) + 1)
    return float(gammaincc(count - 1, -(count - 1) * np.log(ranks).mean()))  # One member only defines the group.


def _is_tight(sense: Edges, members: Array) -> bool:
    """Episodes that only share their being unlike the rest are not. More is asked of very varied ones."""
    if (inside := members & sense.present).sum() < 2:
        return False
    pairs = squareform(sense.distances[np.ix_(inside, inside)], checks=False)
    within = min(pairs.mean(), 2.5 * np.quantile(pairs, 0.25))  # A thing may have two forms that lie far apart.
    is_varied = within > 1.5 * sense.spread(~members, ~members)
    return within < (tuning.TIGHT_IF_VARIED if is_varied else tuning.TIGHT) * sense.spread(members, ~members)
