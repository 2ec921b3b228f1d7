"""Remembers episodes as they come, and now and then consolidates them into concepts."""

from collections.abc import Mapping

import numpy as np
import torch

from multimodal_perception.binders.concept.identities import Identities
from multimodal_perception.binders.concept.manifolds import Chart, fit_charts, locate
from multimodal_perception.binders.concept.partition import revise, tally
from multimodal_perception.binders.concept.readout import Readout
from multimodal_perception.binders.concept.views import View
from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Modality, Observation, State
from multimodal_perception.binders.evidence import combine, disagreement, novelty_of
from multimodal_perception.binders.memory import Memory
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import nested, restored, state_of, under

# Up to this many episodes, consolidate after every so many. The cost of one is bounded by the memory's size.
_SCHEDULE = ((100, 10), (400, 20), (1000, 50), (float("inf"), 100))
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

    @property
    def dimensions(self) -> int:
        return self.settings.parameters

    def concepts(self) -> dict[int, int]:
        return dict(self._counts)

    def merges(self) -> dict[int, int]:
        return dict(self._identities.merges)

    def _learn(self, observation: Observation) -> None:
        descriptors = self._describe(observation)
        random = np.random.default_rng([self.seed, self._memory.seen])
        episode = nested("features", dict(observation)) | nested("descriptors", descriptors)
        self._memory.add(episode, UNKNOWN, random)
        if self._memory.seen % next(every for limit, every in _SCHEDULE if self._memory.seen <= limit) == 0:
            self._consolidate(random)

    def _perceive(self, observation: Observation) -> Belief:
        prior = torch.tensor(list(self._counts.values())) / sum(self._counts.values())
        descriptors = self._describe({name: value for name, value in observation.items() if name in self._readouts})
        readings = [self._readouts[name].read(torch.from_numpy(value), prior) for name, value in descriptors.items()]
        if not readings:
            return Belief()
        opinions, distances = zip(*readings, strict=True)
        novelty, surprise = novelty_of(float(torch.stack(distances).mean()) / _STRANGE), disagreement(opinions, prior)
        confidence, place = combine(opinions, prior).max(dim=0)
        if novelty > 0.5 and min(distances) > _STRANGE:
            return Belief(novelty=novelty, surprise=surprise)
        class_id = list(self._counts)[place]
        features = {name: torch.from_numpy(value) for name, value in observation.items()}
        parameters = locate(self._charts[class_id], features, self.dimensions)
        return Belief(class_id, float(confidence), tuple(parameters.tolist()), novelty, surprise)

    def _imagine(self, class_id: int, parameters: Array | None) -> Observation:
        point = torch.zeros(self.dimensions) if parameters is None else torch.from_numpy(parameters)
        return {name: chart.at(point).numpy() for name, chart in self._charts[class_id].items()}

    def _describe(self, observation: Observation) -> dict[str, Array]:
        return {name: self.modalities[name].describe(value).astype(np.float32) for name, value in observation.items()}

    def _consolidate(self, random: np.random.Generator) -> None:
        memory = self._memory
        descriptors = {name: memory.table(f"descriptors/{name}") for name in self.modalities}
        views = {name: View(present, rows, random) for name, (present, rows) in descriptors.items() if len(rows)}
        judges = list(views.values())
        if len(views) == 1:
            # A lone sense has nothing to agree with but itself, so its two halves stand in for two senses.
            present, rows = descriptors[next(iter(views))]
            judges = [View(present, half, random) for half in rows.chunk(2, dim=1)]
        groups = revise(judges, torch.from_numpy(memory.labels), self.settings.max_concepts, random)
        memory.labels = self._identities.carry_over(memory.labels, groups.numpy())

        labels = torch.from_numpy(memory.labels)
        ids, places, prior = tally(labels)
        self._counts = dict(zip(ids.tolist(), places.bincount().tolist(), strict=True))
        readouts = {name: Readout.fit(view, places, prior) for name, view in views.items()}
        self._readouts = {name: readout for name, readout in readouts.items() if readout.has_say or len(prior) == 1}
        features = {name: memory.table(f"features/{name}") for name in views}
        self._charts = {
            concept: fit_charts(features, labels == concept, self.dimensions, self._charts.get(concept, {}))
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
        self._readouts = self._by_sense(Readout, under("readouts", state))
        self._charts = {each: self._by_sense(Chart, under(f"charts/{each}", state)) for each in self._counts}

    def _by_sense(self, kind: type, state: State) -> dict:
        return {name: restored(kind, part) for name in self.modalities if (part := under(name, state))}
