"""Remembers episodes as they come, and now and then consolidates them into concepts."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch

from multimodal_perception.binders.concept.expectation import expect
from multimodal_perception.binders.concept.identities import Identities
from multimodal_perception.binders.concept.manifolds import MOST_EPISODES, Chart, dimensions_of, fit_charts, locate
from multimodal_perception.binders.concept.partition import admit, revise, tally
from multimodal_perception.binders.concept.readout import Readout
from multimodal_perception.binders.concept.views import View
from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Modality, Observation, State
from multimodal_perception.binders.evidence import combine, disagreement, novelty_of
from multimodal_perception.binders.memory import Memory
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import nested, restored, state_of, under

# Up to this many episodes, consolidate after every so many. The cost of one is bounded by the memory's size.
_SCHEDULE = ((100, 10), (400, 20), (1000, 50), (2000, 100), (float("inf"), 200))
_STRANGE = 1.8  # Novelty is a half, and the class unknown, this many times further from memory than usual.


class ConceptBinder(Binder):
    settings: ConceptSettings

    def __init__(self, modalities: Mapping[str, Modality], settings: ConceptSettings, seed: int) -> None:
        super().__init__(modalities, settings, seed)
        self._memory = Memory(settings.memory)
        self._identities = Identities()
        self._counts: dict[int, int] = {}
        self._readouts: dict[str, Readout] = {}
        self._charts: dict[int, dict[str, Chart]] = {}

    def dimensions(self, class_id: int) -> int:
        return dimensions_of(self._charts[class_id])

    def concepts(self) -> dict[int, int]:
        return dict(self._counts)

    def merges(self) -> dict[int, int]:
        return dict(self._identities.merges)

    def catch_up(self) -> None:
        if (self._memory.labels == UNKNOWN).any():
            self._consolidate(np.random.default_rng([self.seed, self._memory.seen]))

    def place(self, class_id: int, observation: Observation) -> tuple[float, ...]:
        values = {key: torch.tensor(value) for key, value in self._with_descriptors(self._checked(observation)).items()}
        return tuple(locate(self._charts[class_id], values).tolist())

    def remembered(self) -> list[tuple[int, Observation]]:
        return [(label, under("features", dict(episode))) for label, episode in self._memory.items()]

    def forget(self, class_id: int) -> None:
        memory, random = self._memory, np.random.default_rng([self.seed, self._memory.seen])
        memory.labels = admit(list(self._views(random).values()), torch.from_numpy(memory.labels)).numpy()
        memory.drop(class_id)
        self._identities.forget(class_id)
        if len(memory):
            self._fit(self._views(random))
        else:
            self._counts, self._readouts, self._charts = {}, {}, {}

    def reconstruct(self, observation: Observation) -> Observation:
        if (class_id := self.perceive(observation).class_id) == UNKNOWN:
            return {}
        given = self._cues(self._with_descriptors(self._checked(observation)), observation)
        episodes = self._memory.of_class(class_id)[:MOST_EPISODES]
        cued = [{**episode, **self._cues(episode, observation)} for episode in episodes]
        charts = under("features", self._charts[class_id])
        return {name: expect(f"features/{name}", chart.mean, given, cued).numpy() for name, chart in charts.items()}

    def _cues(self, episode: Observation, senses: Iterable[str]) -> State:
        """What a reconstruction is led by: each sense's detail, or else its descriptor."""
        details = {name: self.modalities[name].detail for name in senses if f"features/{name}" in episode}
        return {
            name: detail(episode[f"features/{name}"]) if detail else episode[f"descriptors/{name}"]
            for name, detail in details.items()
        }

    def _learn(self, observation: Observation) -> None:
        random = np.random.default_rng([self.seed, self._memory.seen])
        episode = self._with_descriptors(observation)
        for name, features in observation.items():
            if vary := (modality := self.modalities[name]).vary:
                episode[f"variants/{name}"] = np.array(list(map(modality.describe, vary(features))), np.float32)
        self._memory.add(episode, UNKNOWN, random)
        if self._memory.seen % next(every for limit, every in _SCHEDULE if self._memory.seen <= limit) == 0:
            self._consolidate(random)

    @torch.inference_mode()
    def _perceive(self, observation: Observation) -> Belief:
        prior = torch.tensor(list(self._counts.values())) / sum(self._counts.values())
        values = {key: torch.tensor(value) for key, value in self._with_descriptors(observation).items()}
        opinions, distances = {}, []
        heard = [name for name in observation if name in self._readouts]
        for name in heard:
            opinions[name], distance = self._readouts[name].read(values[f"descriptors/{name}"], prior, len(heard) == 1)
            distances.append(float(distance) / _STRANGE)
        if not opinions:
            return Belief()
        novelty, (surprise, odd) = novelty_of(sum(distances) / len(distances)), disagreement(opinions, prior)
        if min(distances) > len(distances) ** -0.4:  # Several senses need not be as sure as one.
            return Belief(novelty=novelty, surprise=surprise, odd_sense=odd)
        confidence, place = combine(list(opinions.values()), prior).max(dim=0)
        class_id = list(self._counts)[place]
        parameters = locate(self._charts[class_id], values)
        return Belief(class_id, float(confidence), tuple(parameters.tolist()), novelty, surprise, odd)

    def _imagine(self, class_id: int, parameters: Array | None) -> Observation:
        point = torch.zeros(self.dimensions(class_id)) if parameters is None else torch.tensor(parameters)
        return {name: chart.at(point).numpy() for name, chart in under("features", self._charts[class_id]).items()}

    def _with_descriptors(self, observation: Observation) -> State:
        descriptors = {name: self.modalities[name].describe(x).astype(np.float32) for name, x in observation.items()}
        return nested("features", dict(observation)) | nested("descriptors", descriptors)

    def _views(self, random: np.random.Generator) -> dict[str, View]:
        descriptors = {name: self._memory.table(f"descriptors/{name}") for name in self.modalities}
        return {name: View(present, rows, random) for name, (present, rows) in descriptors.items() if len(rows)}

    @torch.inference_mode()
    def _consolidate(self, random: np.random.Generator) -> None:
        memory, views = self._memory, self._views(random)
        judges = list(views.values())
        if len(views) == 1:
            # A lone sense has nothing to agree with but itself, so its two halves stand in for two senses.
            present, rows = memory.table(f"descriptors/{next(iter(views))}")
            judges = [View(present, half, random) for half in rows.chunk(2, dim=1)]
        groups = revise(judges, torch.from_numpy(memory.labels), self.settings.max_concepts, random)
        memory.labels = self._identities.carry_over(memory.labels, groups.numpy())
        self._fit(views)

    def _fit(self, views: Mapping[str, View]) -> None:
        """What perceiving and imagining need, from the memory as it is now grouped."""
        memory = self._memory
        labels = torch.from_numpy(memory.labels)
        ids, places, prior = tally(labels)
        self._counts = dict(zip(ids.tolist(), places.bincount().tolist(), strict=True))
        readouts = {
            name: Readout.fit(view, places, prior, *memory.table(f"variants/{name}")) for name, view in views.items()
        }
        self._readouts = {name: readout for name, readout in readouts.items() if readout.has_say or len(prior) == 1}
        tables = nested("features", {name: memory.table(f"features/{name}") for name in views})
        tables |= nested("descriptors", {name: memory.table(f"descriptors/{name}") for name in self._readouts})
        self._charts = {
            concept: fit_charts(tables, labels == concept, self.settings.parameters, self._charts.get(concept, {}))
            for concept in self._counts
        }

    def state(self) -> State:
        state = {"counts": np.array(list(self._counts.items()), np.int64).reshape(-1, 2)}
        state |= nested("memory", self._memory.state()) | nested("identities", self._identities.state())
        for name, readout in self._readouts.items():
            state |= nested(f"readouts/{name}", state_of(readout))
        for concept, charts in self._charts.items():
            for name, chart in charts.items():
                state |= nested(f"charts/{concept}/{name}", state_of(chart))
        return state

    def restore(self, state: State) -> None:
        self._counts = dict(state["counts"].tolist())
        self._memory.restore(under("memory", state))
        self._identities.restore(under("identities", state))
        self._readouts = _parts(Readout, self.modalities, under("readouts", state))
        tables = [f"{kind}/{name}" for kind in ("features", "descriptors") for name in self.modalities]
        self._charts = {each: _parts(Chart, tables, under(f"charts/{each}", state)) for each in self._counts}


def _parts(kind: type, names: Iterable[str], state: State) -> dict:
    return {name: restored(kind, part) for name in names if (part := under(name, state))}
