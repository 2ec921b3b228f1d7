"""The remembered episodes that are regrouped around one, and which of them keep their concept."""

from collections.abc import Collection

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.graph import Graph
from multimodal_perception.binders.concept.memory import NAMED, TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.support import is_supported
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array


def region(memory: Memory, witnesses: Witnesses, centre: int, settled: Collection[int]) -> tuple[Array, int]:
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


def fixed_in(memory: Memory, rows: Array, graph: Graph, settled: Collection[int]) -> Array:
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
