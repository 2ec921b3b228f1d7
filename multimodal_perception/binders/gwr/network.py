"""The Gamma-GWR: equations 1 to 5."""

import math

import numpy as np

from multimodal_perception.binders.gwr.neurons import Match, Neurons
from multimodal_perception.settings import GwrSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

TAU_WINNER, TAU_NEIGHBOUR, KAPPA = 0.3, 0.1, 1.05
_MAX_SYNAPSES = 64  # From one neuron, so that memory stays linear in the neurons.


class GammaGwr:
    def __init__(self, width: int, settings: GwrSettings) -> None:
        self.settings = settings
        self.alphas = np.exp(-np.arange(settings.contexts + 1.0))
        self.alphas /= self.alphas.sum()
        self.neurons = Neurons(len(self.alphas), width)
        self.habituation: dict[int, float] = {}
        self.wins: dict[int, int] = {}  # Of real episodes. The binder counts them.
        self.edges: dict[int, dict[int, int]] = {}  # Their ages.
        self.synapses: dict[int, dict[int, int]] = {}  # P(i, j).
        self._next_id = 0
        self._everything = np.ones(width, np.float32)

    def query(self, x: Array, previous: int | None) -> Array:
        """The input, and then the global contexts that follow the previous winner (equation 2)."""
        query = np.zeros((len(self.alphas), len(x)), np.float32)
        query[0] = x
        if previous in self.edges:
            winner, beta = self.neurons[previous], self.settings.beta
            query[1:] = beta * winner[0] + (1 - beta) * winner[:-1]  # c_0 is w.
        return query

    def match(self, query: Array, mask: Array | None = None) -> Match:
        """Equation 1; or equation 6, with a mask of one sense's dimensions."""
        return self.neurons.match(query, self._everything if mask is None else mask, self.alphas)

    def learn(self, x: Array, previous: int | None) -> int:
        """One step. Returns the winner, which is the `previous` of the next step in the same sequence."""
        query, settings = self.query(x, previous), self.settings
        if len(self.neurons) < 2:
            return self._grow(query, *self.neurons.ids)
        best, distance, second, _ = self.match(query)
        required = math.exp(-distance) < settings.insertion and self.habituation[best] < settings.habituated
        if required and len(self.neurons) < settings.max_neurons:
            self._grow((self.neurons[best] + query) / 2, best, second)
            self.edges[best].pop(second, None)
            self.edges[second].pop(best, None)
        else:
            self._renew_edges(best, second)
            self._adapt(best, query)
        return best

    def link(self, previous: int | None, winner: int) -> None:
        """Strengthen the temporal synapse P(previous, winner)."""
        if previous in self.synapses and previous != winner:
            links = self.synapses[previous]
            if winner not in links and len(links) >= _MAX_SYNAPSES:
                del links[min(links, key=lambda each: links[each] * (each in self.edges))]
            links[winner] = links.get(winner, 0) + 1

    def successor(self, neuron: int) -> int | None:
        """Equation 5."""
        links = self.synapses[neuron]
        return max((each for each in links if each in self.edges), key=links.__getitem__, default=None)

    def remove(self, neuron: int) -> None:
        for neighbour in self.edges.pop(neuron):
            del self.edges[neighbour][neuron]
        self.neurons.remove(neuron)
        del self.habituation[neuron], self.wins[neuron], self.synapses[neuron]

    def _grow(self, vector: Array, *neighbours: int) -> int:
        new, self._next_id = self._next_id, self._next_id + 1
        self.neurons.put([new], vector[:, None])
        self.habituation[new], self.wins[new], self.synapses[new] = 1.0, 0, {}
        self.edges[new] = dict.fromkeys(neighbours, 0)
        for neighbour in neighbours:
            self.edges[neighbour][new] = 0
        return new

    def _renew_edges(self, best: int, second: int) -> None:
        edges = self.edges
        for other, age in list(edges[best].items()):
            if age < self.settings.max_age or other == second:
                edges[best][other] = edges[other][best] = age + 1
                continue
            del edges[best][other], edges[other][best]
            if not edges[other]:
                self.remove(other)
        edges[best][second] = edges[second][best] = 0

    def _adapt(self, best: int, query: Array) -> None:
        moved, others = [best, *self.edges[best]], len(self.edges[best])
        h = np.array([self.habituation[neuron] for neuron in moved])
        epsilon = np.array([self.settings.winner_rate] + [self.settings.neighbour_rate] * others)
        tau = np.array([TAU_WINNER] + [TAU_NEIGHBOUR] * others)
        vectors = self.neurons.get(moved)
        vectors += (epsilon * h).astype(np.float32)[:, None] * (query[:, None] - vectors)  # Equations 3 and 4.
        self.neurons.put(moved, vectors)
        self.habituation.update(zip(moved, (h + tau * KAPPA * (1 - h) - tau).tolist(), strict=True))

    def state(self) -> State:
        ids = self.neurons.ids
        state = {
            "ids": np.array(ids, np.int64),
            "next_id": np.array(self._next_id),
            "vectors": self.neurons.get(ids),
            "habituation": np.array([self.habituation[each] for each in ids]),
            "wins": np.array([self.wins[each] for each in ids], np.int64),
        }
        for name, links in [("edges", self.edges), ("synapses", self.synapses)]:
            state[name] = np.array([(i, *link) for i in ids for link in links[i].items()], np.int64).reshape(-1, 3)
        return state

    def restore(self, state: State) -> None:
        ids, self._next_id = state["ids"].tolist(), state["next_id"].item()
        self.neurons = Neurons(len(self.alphas), len(self._everything))
        self.neurons.put(ids, state["vectors"])
        self.habituation = dict(zip(ids, state["habituation"].tolist(), strict=True))
        self.wins = dict(zip(ids, state["wins"].tolist(), strict=True))
        self.edges, self.synapses = {each: {} for each in ids}, {each: {} for each in ids}
        for name, links in [("edges", self.edges), ("synapses", self.synapses)]:
            for i, j, value in state[name].tolist():
                links[i][j] = value
