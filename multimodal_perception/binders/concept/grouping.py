"""Groups the episodes around one that fits no concept, from below."""

from collections.abc import Collection

import numpy as np
from scipy.cluster.hierarchy import fcluster

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import margin
from multimodal_perception.binders.concept.graph import STRONGEST, Graph, dendrogram
from multimodal_perception.binders.concept.memory import NAMED, TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.significance import by_chance
from multimodal_perception.binders.concept.support import Established, is_supported
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array

_FEWEST = 8  # Fewer episodes cannot show that anything goes together.
_NEVER = -1e6  # An edge that keeps two groups apart.


def regroup(
    memory: Memory, witnesses: Witnesses, centre: int, settled: Collection[int]
) -> tuple[Array, Array, Array] | None:
    """The rows of the region around one episode; each one's group, or -1 for none; and which must keep their concept."""
    tables = [memory.tables[name] for name in witnesses.senses if memory.tables[name].present[centre]]
    distances = [table.distances(table.descriptors(centre) + table.origin)[:, 0] for table in tables]
    rows, beyond = _region(memory, distances, settled)
    if len(rows) < _FEWEST:
        return None
    graph, labels = Graph(memory, witnesses, rows), memory.labels[rows]
    fixed = _fixed(memory, rows, graph, settled)
    established = Established(graph, labels, fixed)

    # Only what two witnesses find new is grouped: first episode by episode, and then group by group.
    taken_for, groups = established.take_each_for(), np.full(len(rows), -1)
    if (new := taken_for == UNKNOWN).any():
        groups[new] = _cut(graph.affinity[np.ix_(new, new)], labels[new], fixed[new], tuning.RESOLUTION / len(rows))
        groups = _without_false_boundaries(graph, groups, fixed)
    for group in np.setdiff1d(groups[new], groups[fixed]):
        if (label := established.take_for(members := groups == group)) != UNKNOWN:
            found = margin(graph, 1.0 * members - (fixed & (labels == label)))
            taken_for[members] = UNKNOWN if found and found.value > tuning.L * found.error else label
    new = taken_for == UNKNOWN
    groups = np.where(new, groups, len(rows) + taken_for)
    # Newcomers cannot vouch for each other, or a new kind of thing would slip into an old concept.
    groups[~(new | fixed | is_supported(graph, groups, tuning.STAY, tuning.J, by=fixed))] = -1
    groups = _with_lone_episodes(graph, groups, fixed, new)
    if len(rows) < (memory.labels != UNKNOWN).sum():
        # Away from the centre, an episode may look new only because its own concept is not in the region.
        begun = groups[(labels != UNKNOWN) & ~np.isin(labels, list(settled)) | fixed | (rows == centre)]
        groups[~np.isin(groups, begun)] = -1
    candidates = np.setdiff1d(groups[groups >= 0], groups[fixed]).tolist()
    groups[np.isin(groups, by_chance(graph, groups, candidates, new & ~fixed, beyond))] = -1
    return rows, groups, fixed


def _region(memory: Memory, distances: list[Array], settled: Collection[int]) -> tuple[Array, int]:
    """The nearest few of each nearby concept, all of a young one, and the nearest unbound; and the unbound left out."""
    if len(distances) < 2:
        return np.empty(0, int), 0
    shared = np.isfinite(distances).sum(axis=0)
    mean = np.where(shared, np.nan_to_num(distances, posinf=0).sum(axis=0) / np.maximum(shared, 1), np.inf)
    unbound, share = (memory.labels == UNKNOWN) & (shared > 1), tuning.REGION // 7
    bound = memory.nearest(mean, memory.labels != UNKNOWN, len(memory), tuning.FEWEST)
    ids, first, counts = np.unique(memory.labels[bound], return_index=True, return_counts=True)
    order = np.argsort(first)
    ids = ids[order][np.cumsum(counts[order]) <= tuning.REGION - share]
    bound = bound[np.isin(memory.labels[bound], ids)]
    room = max(2 * share, tuning.REGION - len(bound))
    young = np.isin(memory.labels, [label for label in ids if label not in settled])
    rows = np.union1d(np.append(bound, memory.nearest(mean, unbound, room, room)), np.flatnonzero(young))
    return rows, max(int(unbound.sum()) - room, 0)


def _fixed(memory: Memory, rows: Array, graph: Graph, settled: Collection[int]) -> Array:
    """Taught episodes, and those that their settled concept supports. Of named ones, only a minority may leave."""
    labels, pins = memory.labels[rows], memory.pins[rows]
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    stays = is_supported(graph, groups, tuning.STAY, tuning.J - 0.1)
    # A concept must not come loose as a whole, as it would where only a few of its episodes are in the region.
    stays |= (np.bincount(groups, stays) <= sizes / 2)[groups]
    for label in np.unique(labels[(pins == NAMED) & ~stays]):
        named = (labels == label) & (pins == NAMED)
        if 2 * (named & ~stays).sum() >= (memory.pins[memory.labels == label] == NAMED).sum():
            stays |= named
    return (pins == TAUGHT) | (np.isin(labels, list(settled)) & stays)


def _cut(affinity: Array, labels: Array, fixed: Array, weakest: float) -> Array:
    """Average linkage, down to the weakest mean edge. Fixed episodes join their own concept first, and no other."""
    if len(affinity) == 1:
        return np.zeros(1, int)
    affinity[np.ix_(fixed, fixed)] = np.where(labels[fixed, None] == labels[fixed], STRONGEST, _NEVER)
    return fcluster(dendrogram(affinity), STRONGEST - weakest, "distance") - 1


def _without_false_boundaries(graph: Graph, groups: Array, fixed: Array) -> Array:
    """Join groups that the senses confuse, unless the boundary is stable. With few classes the cut is too fine."""
    while True:
        members = np.equal.outer(groups, ids := np.unique(groups[groups >= 0])).astype(float)  # (episodes, groups)
        sizes, anchored = np.add.outer(*[members.sum(axis=0)] * 2), members[fixed].any(axis=0)
        # The mean score that the two give each other. In larger groups, less is as telling.
        confusion = np.triu(2 * members.T @ graph.affinity @ members / sizes * np.sqrt(sizes / 8), 1)
        confusion[np.outer(anchored, anchored)] = 0
        pairs = np.argwhere(confusion > tuning.CONFUSED)
        for one, other in pairs[np.argsort(-confusion[tuple(pairs.T)], kind="stable")]:
            if not (found := margin(graph, members[:, one] - members[:, other], fewest=1)) or found.value < 0:
                groups[groups == ids[other]] = ids[one]
                break
        else:
            return groups


def _with_lone_episodes(graph: Graph, groups: Array, fixed: Array, new: Array) -> Array:
    """A lone episode joins the new group that claims it, if two witnesses support it there."""
    lone = new & (np.bincount(groups + 1)[groups + 1] == 1) & ~fixed
    if lone.any() and len(ids := np.unique(groups[new & ~lone])):
        groups = np.where(lone, ids[(graph.joint @ np.equal.outer(groups, ids)).argmax(axis=1)], groups)
        lone &= ~is_supported(graph, groups, tuning.ENOUGH)
    return np.where(lone, -1, groups)
