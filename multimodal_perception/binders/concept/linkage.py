"""Groups from the bottom up: average linkage, and the joining of groups that it leaves too fine."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import is_false, is_wide, margin
from multimodal_perception.binders.concept.graph import STRONGEST, Graph, dendrogram
from multimodal_perception.signals.samples import Array

TESTABLE = 8  # Fewer episodes cannot show that anything goes together.


def cut(affinity: Array, weakest: float) -> Array:
    """Average linkage, down to the weakest mean edge."""
    if len(affinity) == 1:
        return np.zeros(1, int)
    return fcluster(dendrogram(affinity), STRONGEST - weakest, "distance") - 1


def without_pieces(graph: Graph, groups: Array, fixed: Array) -> Array:
    """Join groups that together stand well apart from the rest, and among which the witnesses agree on nothing."""
    members = np.equal.outer(groups, ids := np.unique(groups[groups >= 0]))  # (episodes, groups)
    if len(ids) < 2:
        return groups
    shares = members / members.sum(axis=0)
    distances = shares.T @ sum(each.distances for each in graph.witnesses) @ shares
    branches = list(members.T)
    for one, other, *_ in linkage(squareform(distances, checks=False), "average").astype(int):
        branches.append(branch := branches[one] | branches[other])
        if branch.sum() >= TESTABLE and len(np.unique(groups[branch & fixed])) < 2:
            judges = graph.witnesses if len(graph.witnesses) > 1 else graph.senses
            apart = sum(each.spread(branch, branch) < tuning.APART * each.spread(branch, ~branch) for each in judges)
            if apart > 1 and graph.dependence(branch)[1] < tuning.UNRELATED:
                groups[branch] = groups[branch].min()
    return groups


def without_false_boundaries(graph: Graph, groups: Array, fixed: Array) -> Array:
    """Join groups that the senses confuse, unless the boundary is stable. With few classes the cut is too fine."""
    while True:
        members = np.equal.outer(groups, ids := np.unique(groups[groups >= 0])).astype(float)  # (episodes, groups)
        sizes, anchored = np.add.outer(*[members.sum(axis=0)] * 2), members[fixed].any(axis=0)
        # The mean score that the two give each other. In larger groups, less is as telling.
        confusion = np.triu(2 * members.T @ graph.affinity @ members / sizes * np.sqrt(sizes / 8), 1)
        confusion[np.outer(anchored, anchored)] = 0
        pairs = np.argwhere(confusion > tuning.CONFUSED)
        for one, other in pairs[np.argsort(-confusion[tuple(pairs.T)], kind="stable")]:
            sides = members[:, one] - members[:, other]
            if is_wide(graph, sides > 0, sides < 0):
                continue
            if not (found := margin(graph, sides, fewest=1)) or is_false(graph, sides, found, luck=0):
                groups[groups == ids[other]] = ids[one]
                break
        else:
            return groups
