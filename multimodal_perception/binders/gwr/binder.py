"""The Gamma-GWR as a binder, with expectation learning (equations 6 and 7)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Change, Modality, Observation, Sequential
from multimodal_perception.binders.evidence import novelty_of
from multimodal_perception.binders.gwr.network import GammaGwr
from multimodal_perception.binders.gwr.neurons import Match
from multimodal_perception.binders.gwr.space import Space
from multimodal_perception.settings import GwrSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

_PERCEIVED = ""  # The key of the real stream, beside those of the streams in which one sense imagines the rest.
_DIMENSIONS = 2


class GwrBinder(Binder, Sequential):
    """A class is a neuron. Its parameters are how far the input lies towards its two nearest neighbours."""

    settings: GwrSettings

    def __init__(self, modalities: Mapping[str, Modality], settings: GwrSettings, seed: int) -> None:
        super().__init__(modalities, settings, seed)
        self.space = Space(modalities)
        self.network = GammaGwr(self.space.width, settings)
        self._winners: dict[str, int] = {}  # The previous one in each stream.

    def concepts(self) -> dict[int, int]:
        return dict(self.network.wins)

    def follow(self, observation: Observation | None) -> None:
        if observation is None:
            self._winners = {}
        elif len(self.network.neurons) >= 2:
            self._winners = {_PERCEIVED: self._match(self._checked(observation)).best}

    def classify_alone(self, observation: Observation) -> int:
        return self._match(self._checked(observation), None).best if len(self.network.neurons) >= 2 else UNKNOWN

    def reconstruct(self, observation: Observation) -> Observation:
        """Equation 7: the winner's own weights."""
        if len(self.network.neurons) < 2:
            return {}
        return self._weights(self._match(self._checked(observation)).best)

    def remembered(self) -> list[tuple[int, Observation]]:
        return [(neuron, self._weights(neuron)) for neuron in self.network.wins]

    def forget(self, class_id: int) -> None:
        self.network.remove(class_id)

    def sequence(self, class_id: int, length: int) -> list[int]:
        """The neurons that follow one, by the temporal synapses. It ends early where they do."""
        self.imagine(class_id)
        neurons = [class_id]
        while len(neurons) < length and (following := self.network.successor(neurons[-1])) is not None:
            neurons.append(following)
        return neurons

    def learn(self, observation: Observation) -> list[Change]:
        observation, network = self._checked(observation), self.network
        if self.space.note(observation):
            gain, shift = self.space.refit()
            vectors = network.neurons.get(network.neurons.ids)
            network.neurons.put(network.neurons.ids, gain * vectors + shift * vectors.any(axis=2, keepdims=True))
        previous = self._winners.get(_PERCEIVED)
        self._learn_pair(observation, _PERCEIVED)
        network.link(previous, self._winners[_PERCEIVED])
        if self.settings.expectation and len(observation) > 1 and len(network.neurons) >= 2:
            for name, features in observation.items():
                self._learn_pair({name: features}, name)
        return []

    def _learn_pair(self, perceived: Observation, stream: str) -> None:
        """Learn from what was perceived, together with what is expected of the other senses."""
        if len(perceived) < len(self.modalities) and len(self.network.neurons) >= 2:
            expected = self._weights(self._match(perceived, stream).best)
            echoes = {name: self.modalities[name].echo(x) for name, x in expected.items() if name not in perceived}
            perceived = {**perceived, **echoes}
        self._winners[stream] = self.network.learn(self.space.join(perceived), self._winners.get(stream))

    def _match(self, observation: Observation, stream: str | None = _PERCEIVED) -> Match:
        query = self.network.query(self.space.join(observation), None if stream is None else self._winners.get(stream))
        return self.network.match(query, self.space.mask(observation))

    def perceive(self, observation: Observation) -> Belief:
        observation = self._checked(observation)
        if len(self.network.neurons) < 2:
            return Belief()
        best, distance, _, second_distance = self._match(observation)
        # The distance at which a neuron would be inserted, for this share of the senses.
        limit = -math.log(self.settings.insertion) * len(observation) / len(self.modalities) + 1e-9
        alone = {name: self._match({name: features}) for name, features in observation.items()}
        surprise = 1 - math.exp(-max(distance - sum(match.distance for match in alone.values()), 0) / limit)
        mask = self.space.mask(observation)
        offset = (self.space.join(observation) - self.network.neurons[best][0]) * mask
        excess = {name: np.square(offset[self.space.parts[name]]).sum() - alone[name].distance for name in alone}
        parameters = np.linalg.lstsq((self._axes(best) * mask).T, offset, rcond=1e-3)[0].clip(-1, 1)
        return Belief(
            class_id=best,
            confidence=(second_distance + 1e-9) / (distance + second_distance + 2e-9),
            parameters=tuple(parameters.tolist()),
            novelty=novelty_of(distance / limit / 1.5),
            surprise=surprise,
            odd_sense=max(excess, key=excess.__getitem__) if surprise > 0.5 else "",
        )

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        point = self._point(class_id, parameters)
        return self.space.split(self.network.neurons[class_id][0] + point @ self._axes(class_id))

    def _weights(self, neuron: int) -> Observation:
        return self.space.split(self.network.neurons[neuron][0])

    def _axes(self, neuron: int) -> Array:
        neurons = self.network.neurons
        ways = neurons.get(list(self.network.edges[neuron]))[0] - neurons[neuron][0]
        nearest = ways[np.argsort(np.square(ways).sum(axis=1))[:_DIMENSIONS]]
        return np.vstack([nearest, np.zeros((_DIMENSIONS - len(nearest), ways.shape[1]), np.float32)])

    def extent(self, class_id: int) -> tuple[Array, Array]:
        return np.full(_DIMENSIONS, -0.5), np.full(_DIMENSIONS, 0.5)

    def state(self) -> State:
        winners = np.array([self._winners.get(stream, UNKNOWN) for stream in (_PERCEIVED, *self.modalities)])
        return {"winners": winners} | nested("network", self.network.state()) | nested("space", self.space.state())

    def restore(self, state: State) -> None:
        self._winners = dict(zip((_PERCEIVED, *self.modalities), state["winners"].tolist(), strict=True))
        self.network.restore(under("network", state))
        self.space.restore(under("space", state))
