"""Groups the episodes around one that fits no concept, from below."""

from collections.abc import Collection

import numpy as np
from scipy.cluster.hierarchy import fcluster

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import FEWEST, is_false, margin
from multimodal_perception.binders.concept.graph import STRONGEST, Graph, dendrogram
from multimodal_perception.binders.concept.memory import NAMED, TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.significance import by_chance, p_value
from multimodal_perception.binders.concept.support import Established, is_supported
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array

_FEWEST = 8  # Fewer episodes cannot show that anything goes together.
_NEVER = -1e6  # An edge that keeps two groups apart.


def regroup(
    memory: Memory, witnesses: Witnesses, centre: int, settled: Collection[int]
) -> tuple[Array, Array, Array] | None:
    """The rows of the region around one episode; each one's group, or -1 for none; and which keep their concept."""
    rows, beyond = _region(memory, witnesses, centre, settled)
    if len(rows) < _FEWEST:
        return None
    graph, labels = Graph(memory, witnesses, rows), memory.labels[rows]
    is_settled, fixed = np.isin(labels, list(settled)), _fixed(memory, rows, graph, settled)
    young = np.where(is_settled, UNKNOWN, labels)

    groups, taken_for = _new_groups(graph, labels, fixed, young)
    new = taken_for == UNKNOWN
    groups = np.where(new, groups, len(rows) + taken_for)
    # A few newcomers cannot vouch for each other, or a new kind of thing would slip into an old concept. Many can:
    # they are a form of it that one witness had not met.
    vouchers = fixed | (np.bincount(groups, ~fixed)[groups] >= tuning.SETTLED // 2)
    stays = new | fixed | (is_settled & (taken_for == labels))
    groups[~(stays | is_supported(graph, groups, tuning.STAY, tuning.JOIN, by=vouchers))] = -1
    groups = _with_lone_episodes(graph, groups, fixed, new)
    kept = fixed
    if len(rows) < (memory.labels != UNKNOWN).sum():
        # Far from the centre, an episode's own kin may be outside the region. So nothing is born or undone there.
        near = (rows == centre) | (new & (groups == groups[rows == centre]) & (groups >= 0))
        near |= (young != UNKNOWN) & (np.isin(young, young[near]) | ~graph.is_independent)
        far = (young != UNKNOWN) & ~near
        groups[~np.isin(groups, groups[near | fixed])] = -1
        groups[far], kept = groups.max() + 1 + young[far], fixed | far

    candidates = np.setdiff1d(groups[groups >= 0], groups[kept]).tolist()
    candidates = [each for each in candidates if not _holds(graph, groups == each, young)]
    groups[np.isin(groups, by_chance(graph, groups, candidates, new & ~kept, beyond))] = -1
    return rows, _with_large_groups(graph, groups, new & (groups < 0), beyond), kept


def _new_groups(graph: Graph, labels: Array, fixed: Array, young: Array) -> tuple[Array, Array]:
    """The groups of the episodes that two witnesses find new; and the concept that each of the others is taken for."""
    established = Established(graph, labels, fixed)
    taken_for, groups = established.take_each_for(), np.full(len(labels), -1)
    if (new := taken_for == UNKNOWN).any():
        affinity, held = graph.affinity[np.ix_(new, new)], fixed[new]
        # Fixed episodes join their own concept first, and no other.
        affinity[np.ix_(held, held)] = np.where(np.equal.outer(*[labels[new & fixed]] * 2), STRONGEST, _NEVER)
        groups[new] = _cut(affinity, tuning.RESOLUTION / len(labels))
        groups = _without_false_boundaries(graph, groups, fixed)
    for group in np.setdiff1d(groups[new], groups[fixed]):
        if (label := established.take_for(members := groups == group)) != UNKNOWN:
            found = margin(graph, 1.0 * members - (fixed & (labels == label)))
            luck = tuning.H if _holds(graph, members, young) else 1
            taken_for[members] = UNKNOWN if found and found.value > luck * found.error else label
    return groups, taken_for


def _holds(graph: Graph, members: Array, young: Array) -> bool:
    """Whether a group is most of a young concept, and still stands out.

    It has passed the test of a birth. Asked to pass it at every look, a rare concept would fail one in the end.
    """
    if not len(labels := young[members & (young != UNKNOWN) & graph.is_independent]):
        return False
    label = np.bincount(labels).argmax()
    return (labels == label).sum() >= max(FEWEST, 0.6 * (young == label).sum()) and p_value(graph, members) < tuning.KEEP


def _with_large_groups(graph: Graph, groups: Array, left: Array, beyond: int) -> Array:
    """The cut breaks up a class that fills much of the region, and no piece stands out. So cut what is left coarsely."""
    if left.sum() > max(tuning.SETTLED, len(left) / tuning.RESOLUTION):
        groups[left] = groups.max() + 1 + _cut(graph.affinity[np.ix_(left, left)], tuning.RESOLUTION / 3 / len(left))
        ids, sizes = np.unique(groups[left], return_counts=True)
        groups[np.isin(groups, ids[sizes < tuning.SETTLED])] = -1
        groups[np.isin(groups, by_chance(graph, groups, ids[sizes >= tuning.SETTLED].tolist(), left, beyond))] = -1
    return groups


def _region(memory: Memory, witnesses: Witnesses, centre: int, settled: Collection[int]) -> tuple[Array, int]:
    """The nearest few of each nearby concept, all of a young one, and the nearest unbound; and the unbound left out."""
    distances = [each[:, 0] for name, each in memory.distances_from(centre).items() if name in witnesses.senses]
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
    stays = is_supported(graph, groups, tuning.STAY, tuning.JOIN - 0.1)
    # A concept must not come loose as a whole, as it would where only a few of its episodes are in the region.
    stays |= (np.bincount(groups, stays) <= sizes / 2)[groups]
    for label in np.unique(labels[(pins == NAMED) & ~stays]):
        named = (labels == label) & (pins == NAMED)
        if 2 * (named & ~stays).sum() >= (memory.pins[memory.labels == label] == NAMED).sum():
            stays |= named
    return (pins == TAUGHT) | (np.isin(labels, list(settled)) & stays)


def _cut(affinity: Array, weakest: float) -> Array:
    """Average linkage, down to the weakest mean edge."""
    if len(affinity) == 1:
        return np.zeros(1, int)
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
            sides = members[:, one] - members[:, other]
            if not (found := margin(graph, sides, fewest=1)) or is_false(graph, sides, found, luck=0):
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
