"""Groups the episodes around one that fits no concept, from below."""

from collections.abc import Collection

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import FEWEST, margin
from multimodal_perception.binders.concept.graph import STRONGEST, Graph
from multimodal_perception.binders.concept.linkage import TESTABLE, cut, without_false_boundaries, without_pieces
from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.region import fixed_in, region
from multimodal_perception.binders.concept.significance import by_chance, p_value
from multimodal_perception.binders.concept.support import Established, is_supported
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array

_NEVER = -1e6  # An edge that keeps two groups apart.


def regroup(
    memory: Memory, witnesses: Witnesses, centre: int, settled: Collection[int]
) -> tuple[Array, Array, Array] | None:
    """The rows of the region around one episode; each one's group, or -1 for none; and which keep their concept."""
    rows, beyond = region(memory, witnesses, centre, settled)
    if len(rows) < TESTABLE:
        return None
    graph, labels = Graph(memory, witnesses, rows), memory.labels[rows]
    is_settled, fixed = np.isin(labels, list(settled)), fixed_in(memory, rows, graph, settled)
    young = np.where(is_settled | (not settled), UNKNOWN, labels)  # Until some concept settles, all are in question.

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
        groups[new] = cut(affinity, tuning.RESOLUTION / len(labels))
        groups = without_false_boundaries(graph, without_pieces(graph, groups, fixed), fixed)
    for group in np.setdiff1d(groups[new], groups[fixed]):
        label, weakest = established.take_for(members := groups == group)
        if label != UNKNOWN:
            found = margin(graph, 1.0 * members - (fixed & (labels == label))) if weakest < tuning.FULL else None
            errors = -0.5 if _holds(graph, members, young) else 1  # A concept has the benefit of the doubt.
            taken_for[members] = UNKNOWN if found and found.value > errors * found.error else label
    return groups, taken_for


def _holds(graph: Graph, members: Array, young: Array) -> bool:
    """Whether a group is most of a young concept, and still stands out.

    It has passed the test of a birth. Asked to pass it at every look, a rare concept would fail one in the end.
    """
    if not len(labels := young[members & (young != UNKNOWN) & graph.is_independent]):
        return False
    label = np.bincount(labels).argmax()
    is_most = (labels == label).sum() >= max(FEWEST, 0.6 * (young == label).sum())
    return is_most and p_value(graph, members) < tuning.KEEP


def _with_large_groups(graph: Graph, groups: Array, left: Array, beyond: int) -> Array:
    """The cut breaks up a class that fills much of the region, and no piece stands out. Cut the rest coarsely."""
    if left.sum() > max(tuning.SETTLED, len(left) / tuning.RESOLUTION):
        groups[left] = groups.max() + 1 + cut(graph.affinity[np.ix_(left, left)], tuning.RESOLUTION / 3 / len(left))
        ids, sizes = np.unique(groups[left], return_counts=True)
        groups[np.isin(groups, ids[sizes < tuning.SETTLED])] = -1
        groups[np.isin(groups, by_chance(graph, groups, ids[sizes >= tuning.SETTLED].tolist(), left, beyond))] = -1
    return groups


def _with_lone_episodes(graph: Graph, groups: Array, fixed: Array, new: Array) -> Array:
    """A lone episode joins the new group that claims it, if two witnesses support it there."""
    lone = new & (np.bincount(groups + 1)[groups + 1] == 1) & ~fixed
    if lone.any() and len(ids := np.unique(groups[new & ~lone])):
        groups = np.where(lone, ids[(graph.joint @ np.equal.outer(groups, ids)).argmax(axis=1)], groups)
        lone &= ~is_supported(graph, groups, tuning.ENOUGH)
    return np.where(lone, -1, groups)
