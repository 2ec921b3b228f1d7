"""Groups the neurons into classes, with no labels: the communities of the network's own graph (Louvain's method)."""

from collections import Counter
from itertools import repeat, takewhile

import networkx
import numpy as np

from multimodal_perception.binders.contract import UNKNOWN, Change
from multimodal_perception.binders.gwr.network import GammaGwr
from multimodal_perception.binders.gwr.space import VARIANCE
from multimodal_perception.states import State

_WIDTH = VARIANCE / 4


class Classes:
    """`of` has each neuron's class. An id stays with most of its episodes, and none is used twice."""

    def __init__(self, network: GammaGwr) -> None:
        self._network = network
        self.of: dict[int, int] = {}
        self.vouched: set[int] = set()
        self._next_id = 0

    def counts(self) -> dict[int, int]:
        counts = dict.fromkeys(sorted(set(self.of.values())), 0)
        for neuron, label in self.of.items():
            counts[label] += self._network.wins[neuron]
        return counts

    def members(self, label: int) -> list[int]:
        """Those that have won most come first."""
        wins = self._network.wins
        return sorted((neuron for neuron, each in self.of.items() if each == label), key=lambda at: (-wins[at], at))

    def follow(self) -> list[Change]:
        """Catch up with the network. A new neuron joins the class of the winner that it grew from."""
        edges, changes = self._network.edges, []
        for neuron in sorted(takewhile(lambda each: each not in self.of, reversed(edges))):  # The newest are last.
            label = self.of.get(next(iter(edges[neuron]), UNKNOWN)) if len(self.of) > 1 else None
            self.of[neuron] = self._new_id() if label is None else label
            changes += [Change("born", self.of[neuron])] * (label is None)
        if len(self.of) == len(edges):
            return changes
        gone = {self.of.pop(neuron) for neuron in self.of.keys() - edges.keys()}
        return changes + [Change("retired", label) for label in sorted(gone - set(self.of.values()))]

    def regroup(self, seed: int) -> list[Change]:
        """Two classes that a person has named are never joined."""
        groups, before, changes = self._communities(seed), dict(self.of), []
        shares = Counter[tuple[int, int]]()
        for index, group in enumerate(groups):
            for neuron in group:
                shares[index, before[neuron]] += self._network.wins[neuron] + 1
        ids, homes = dict[int, int](), dict[int, int]()  # Each group's id; and the group with most of each class.
        for index, label in sorted(shares, key=lambda pair: (pair[1] not in self.vouched, -shares[pair], pair)):
            if homes.setdefault(label, index) == index:
                ids.setdefault(index, label)
        for index, group in enumerate(groups):
            if index not in ids:
                parent = max({before[neuron] for neuron in group}, key=lambda label: shares[index, label])
                ids[index] = self._new_id()
                changes.append(Change("split", ids[index], parent))
            for neuron in group:
                is_kept = before[neuron] in self.vouched and homes[before[neuron]] == index
                self.of[neuron] = before[neuron] if is_kept else ids[index]
        gone = sorted(homes.keys() - set(self.of.values()))
        return changes + [Change("retired", label, ids[homes[label]]) for label in gone]

    def _communities(self, seed: int) -> list[list[int]]:
        """An edge weighs exp(-squared length / width). Each neuron has one to itself, so it may be a class alone."""
        neurons, graph = self._network.neurons, networkx.Graph()
        for neuron, edges in sorted(self._network.edges.items()):
            graph.add_edge(neuron, neuron, weight=0.5)  # A loop counts twice.
            others = sorted(each for each in edges if each > neuron)
            lengths = np.square(neurons.get(others)[0] - neurons[neuron][0]).sum(axis=1)
            graph.add_weighted_edges_from(zip(repeat(neuron), others, np.exp(-lengths / _WIDTH).tolist()))
        return sorted(map(sorted, networkx.community.louvain_communities(graph, seed=seed)))

    def _new_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def state(self) -> State:
        return {
            "of": np.array(sorted(self.of.items()), np.int64).reshape(-1, 2),
            "vouched": np.array(sorted(self.vouched), np.int64),
            "next_id": np.array(self._next_id),
        }

    def restore(self, state: State) -> None:
        self.of, self.vouched = dict(state["of"].tolist()), set(state["vouched"].tolist())
        self._next_id = state["next_id"].item()
