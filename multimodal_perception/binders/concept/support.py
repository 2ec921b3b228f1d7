"""How far the witnesses support an episode's being in a group: its held-out score, over the group's usual one."""

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.graph import Edges, Graph
from multimodal_perception.binders.concept.regression import usual
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array


def is_supported(graph: Graph, groups: Array, each: float, mean: float = 0.0, by: Array | bool = True) -> Array:
    """For each episode, whether its two best witnesses give it this much support in its group: each, and on average."""
    groups = np.unique(groups, return_inverse=True)[1]
    same = (groups[:, None] == groups) & by

    def best_two(judges: list[Edges]) -> Array:
        supports = np.full((len(judges) + 2, len(groups)), -np.inf)
        for row, (weights, _, present) in zip(supports, judges, strict=False):
            own, places = (weights * same).sum(axis=1)[present], groups[present]
            row[present] = own / np.maximum(usual(own, places, tuning.FIRST_SCORE), 0.01)[places]
        return np.sort(supports, axis=0)[-2:]

    supports = np.where(graph.is_independent, best_two(graph.witnesses), best_two(graph.senses))
    return (supports[0] > each) & (supports.mean(axis=0) > mean)


class Established:
    """The concepts that have enough fixed episodes in a graph to tell what is not theirs."""

    def __init__(self, graph: Graph, labels: Array, fixed: Array) -> None:
        ids, counts = np.unique(labels[fixed], return_counts=True)
        self._graph, self._labels, self._fixed = graph, labels, fixed
        self._ids = ids[counts >= tuning.SETTLED // 2]
        self._members = np.equal.outer(np.where(fixed, labels, UNKNOWN), self._ids)  # (episodes, concepts)
        self._supports: dict[int, Array] = {}
        for edges in (*graph.witnesses, *graph.senses):
            scores, held = edges.weights @ self._members, self._members & edges.present[:, None]
            usual_scores = ((scores * held).sum(axis=0) + 2 * tuning.FIRST_SCORE) / (held.sum(axis=0) + 2)
            # A sense that a concept was never met with cannot find anything new in an episode.
            self._supports[id(edges)] = np.where(held.any(axis=0), scores / np.maximum(usual_scores, 0.01), np.nan)

    def take_each_for(self) -> Array:
        """Their own episodes' labels, and what each of the loose ones is taken for."""
        result = np.where(self._members.any(axis=1), self._labels, UNKNOWN)
        for at in np.flatnonzero(~self._fixed) if len(self._ids) else ():
            result[at] = self.take_for(np.arange(len(result)) == at)[0]
        return result

    def take_for(self, group: Array) -> tuple[int, float]:
        """The concept that some episodes are taken for while all are left out, or UNKNOWN; and its least support.

        They are new only if two witnesses say so: an odd voice or an odd style alone is nothing new.
        """
        graph, supports = self._graph, []
        for edges in (graph.witnesses if graph.is_independent[group].any() else graph.senses) if len(self._ids) else ():
            if len(held := np.flatnonzero(group & edges.present)):
                # Leaving out a block G: y_G = (I - W_GG)⁻¹ W_G,rest y_rest.
                inner = np.eye(len(held)) - edges.weights[held[:, None], held]
                supports.append(np.linalg.inv(inner).mean(axis=0) @ self._supports[id(edges)][held])
        if not supports:
            return UNKNOWN, 0.0
        best = np.array(supports)[:, at := np.nansum(supports, axis=0).argmax()]
        is_known = (best > tuning.JOIN).any() and (best <= tuning.JOIN).sum() < 2
        return (int(self._ids[at]), np.nanmin(best)) if is_known else (UNKNOWN, 0.0)
