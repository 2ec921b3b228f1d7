"""The Gamma-GWR as a binder, with expectation learning (equations 6 and 7)."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from multimodal_perception.binders.contract import (
    UNKNOWN,
    Belief,
    Binder,
    Change,
    Modality,
    Observation,
    Remembered,
    Sequential,
)
from multimodal_perception.binders.evidence import novelty_of
from multimodal_perception.binders.gwr.classes import Classes
from multimodal_perception.binders.gwr.network import GammaGwr
from multimodal_perception.binders.gwr.neurons import Match
from multimodal_perception.binders.gwr.space import Space
from multimodal_perception.settings import GwrSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, stacked, under, unstacked

_PERCEIVED = ""  # The key of the real stream, beside those of the streams in which one sense imagines the rest.
_DIMENSIONS, _KEPT = 2, 400
_SPANNING = 32  # The most neurons that a class's axes are fitted to.
_REGROUP = 1.1  # The neurons are grouped again each time that the episodes have grown by this factor.


class GwrBinder(Binder, Sequential):
    """A class is a group of neurons. Its parameters run along the two main axes of their weights."""

    settings: GwrSettings

    def __init__(self, modalities: Mapping[str, Modality], settings: GwrSettings, seed: int) -> None:
        super().__init__(modalities, settings, seed)
        self.space = Space(modalities)
        self.network = GammaGwr(self.space.width, settings)
        self.classes, self._seen = Classes(self.network), 0
        self._winners: dict[str, int] = {}  # The previous one in each stream.
        # The latest episodes, one for each neuron, with their numbers. They are only for people to look at.
        self._latest: dict[int, tuple[Observation, int]] = {}

    def concepts(self) -> dict[int, int]:
        return self.classes.counts()

    def vouch(self, class_id: int) -> None:
        self.classes.vouched.add(class_id)

    def follow(self, observation: Observation | None) -> None:
        if observation is None:
            self._winners = {}
        elif len(self.network.neurons) >= 2:
            self._winners = {_PERCEIVED: self.winner(observation)}

    def classify_alone(self, observation: Observation) -> int:
        if len(self.network.neurons) < 2:
            return UNKNOWN
        return self.classes.of[self._match(self._checked(observation), None).best]

    def reconstruct(self, observation: Observation) -> Observation:
        """Equation 7: the winner's own weights."""
        if len(self.network.neurons) < 2:
            return {}
        return self.weights(self.winner(observation))

    def winner(self, observation: Observation) -> int:
        """Equation 6."""
        return self._match(self._checked(observation)).best

    def remembered(self) -> list[Remembered]:
        return [Remembered(self.classes.of[neuron], *each) for neuron, each in self._latest.items()]

    def forget(self, class_id: int) -> None:
        for neuron in self.classes.members(class_id):
            self.network.remove(neuron)
            self._latest.pop(neuron, None)
        self.classes.follow()

    def sequence(self, class_id: int, length: int) -> list[int]:
        """A class's commonest neuron and those that follow it, for as long as the temporal synapses lead on."""
        self.imagine(class_id)
        neurons = self.classes.members(class_id)[:1]
        while len(neurons) < length and (following := self.network.successor(neurons[-1])) is not None:
            neurons.append(following)
        return neurons

    def learn(self, observation: Observation) -> list[Change]:
        observation, network = self._checked(observation), self.network
        if self.space.note(observation):
            gain, shift = self.space.refit()
            vectors = network.neurons.get(network.neurons.ids)
            network.neurons.put(network.neurons.ids, gain * vectors + shift * vectors.any(axis=2, keepdims=True))
        pairs = {_PERCEIVED: self._completed(observation, _PERCEIVED)}
        # Expectations come first. Once an incongruent pair has a neuron, that pair is what each of its senses expects.
        if self.settings.expectation and len(observation) > 1 and len(network.neurons) >= 2:
            pairs |= {name: self._completed({name: features}, name) for name, features in observation.items()}
        previous = self._winners.get(_PERCEIVED)
        for stream, pair in reversed(pairs.items()):
            self._winners[stream] = network.learn(self.space.join(pair), self._winners.get(stream))
        network.link(previous, self._winners[_PERCEIVED])
        network.wins[self._winners[_PERCEIVED]] += 1
        self._seen += 1
        self._keep(observation, self._winners[_PERCEIVED])
        changes = self.classes.follow()
        if int(math.log(self._seen + 1, _REGROUP)) > int(math.log(self._seen, _REGROUP)):
            changes += self.classes.regroup(self.seed)
        return changes

    def _keep(self, observation: Observation, winner: int) -> None:
        self._latest.pop(winner, None)
        self._latest[winner] = observation, self._seen
        for neuron in (self._latest.keys() - self.network.wins.keys()) | {
            *islice(self._latest, len(self._latest) > _KEPT)
        }:
            del self._latest[neuron]

    def _completed(self, perceived: Observation, stream: str) -> Observation:
        """What was perceived, together with what is expected of the other senses."""
        if len(perceived) == len(self.modalities) or len(self.network.neurons) < 2:
            return perceived
        expected = self.weights(self._match(perceived, stream).best)
        echoes = {name: self.modalities[name].echo(x) for name, x in expected.items() if name not in perceived}
        return {**perceived, **echoes}

    def _match(self, observation: Observation, stream: str | None = _PERCEIVED) -> Match:
        query = self.network.query(self.space.join(observation), None if stream is None else self._winners.get(stream))
        return self.network.match(query, self.space.mask(observation))

    def perceive(self, observation: Observation) -> Belief:
        observation = self._checked(observation)
        if len(self.network.neurons) < 2:
            return Belief()
        best, distance, second, second_distance = self._match(observation)
        # The distance at which a neuron would be inserted, for this share of the senses.
        limit = -math.log(self.settings.insertion) * len(observation) / len(self.modalities) + 1e-9
        alone = {name: self._match({name: features}) for name, features in observation.items()}
        surprise = 1 - math.exp(-max(distance - sum(match.distance for match in alone.values()), 0) / limit)
        mask = self.space.mask(observation)
        centre, axes = self._manifold(class_id := self.classes.of[best])
        parameters = np.linalg.lstsq((axes * mask).T, (self.space.join(observation) - centre) * mask, rcond=1e-3)[0]
        lead, novelty = (
            (second_distance + 1e-9) / (distance + second_distance + 2e-9),
            novelty_of(distance / limit / 1.5),
        )
        return Belief(
            class_id=class_id,
            confidence=max(lead, 1 - novelty) if self.classes.of[second] == class_id else lead,
            parameters=tuple(parameters.clip(-1, 1).tolist()),
            novelty=novelty,
            surprise=surprise,
            odd_sense=self._odd_sense(observation, alone) if surprise > 0.5 else "",
            neuron=best,
        )

    def _odd_sense(self, observation: Observation, alone: Mapping[str, Match]) -> str:
        """The one without which the others fit one neuron most nearly as well as each fits its own."""

        def mismatch(odd: str) -> float:
            rest = {name: features for name, features in observation.items() if name != odd}
            return self._match(rest).distance - sum(alone[name].distance for name in rest)

        return min(observation, key=mismatch)

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        point = self._point(class_id, parameters)
        centre, axes = self._manifold(class_id)
        return self.space.split(centre + point @ axes)

    def weights(self, neuron: int) -> Observation:
        return self.space.split(self.network.neurons[neuron][0])

    def _manifold(self, class_id: int) -> tuple[Array, Array]:
        """Its centre, and its axes as (2, width). Those of a very small class lead to its nearest neighbours."""
        neurons, members = self.network.neurons, self.classes.members(class_id)[:_SPANNING]
        centre = (weights := neurons.get(members)[0]).mean(axis=0)
        if len(members) > _DIMENSIONS:
            mixtures = np.linalg.eigh((weights - centre) @ (weights - centre).T)[1][:, : -1 - _DIMENSIONS : -1]
            mixtures *= np.where(mixtures[0] < 0, -4, 4) / np.sqrt(len(members))  # Four deviations long.
            return centre, mixtures.T @ (weights - centre)
        ways = neurons.get(list(self.network.edges[members[0]]))[0] - centre
        nearest = ways[np.argsort(np.square(ways).sum(axis=1))[:_DIMENSIONS]]
        return centre, np.vstack([nearest, np.zeros((_DIMENSIONS - len(nearest), ways.shape[1]), np.float32)])

    def extent(self, class_id: int) -> tuple[Array, Array]:
        return np.full(_DIMENSIONS, -0.5), np.full(_DIMENSIONS, 0.5)

    def state(self) -> State:
        winners = np.array([self._winners.get(stream, UNKNOWN) for stream in (_PERCEIVED, *self.modalities)])
        state = {"winners": winners, "seen": np.array(self._seen)} | nested("classes", self.classes.state())
        keys = [(neuron, number) for neuron, (_, number) in self._latest.items()]
        episodes = stacked([codes for codes, _ in self._latest.values()])
        state |= nested("latest", episodes | {"keys": np.array(keys, np.int64).reshape(-1, 2)})
        return state | nested("network", self.network.state()) | nested("space", self.space.state())

    def restore(self, state: State) -> None:
        self._winners = dict(zip((_PERCEIVED, *self.modalities), state["winners"].tolist(), strict=True))
        self.network.restore(under("network", state))
        self._seen, keys = state["seen"].item(), state["latest/keys"].tolist()
        episodes = unstacked(under("latest", state), len(keys))
        self._latest = {neuron: (codes, number) for (neuron, number), codes in zip(keys, episodes, strict=True)}
        self.classes.restore(under("classes", state))
        self.space.restore(under("space", state))
