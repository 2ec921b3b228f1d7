"""Remembers episodes as they come, and now and then consolidates them into concepts."""

import copy
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypeAlias

import numpy as np
import torch

from multimodal_perception.binders.concept.expectation import expect
from multimodal_perception.binders.concept.identities import Identities
from multimodal_perception.binders.concept.knowledge import Knowledge, Study
from multimodal_perception.binders.concept.manifolds import MOST_EPISODES, dimensions_of, locate
from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Modality, Observation, State
from multimodal_perception.binders.evidence import combine, disagreement, novelty_of
from multimodal_perception.binders.memory import Memory
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import listed, nested, under, unlisted

# Up to this many episodes, consolidate after every so many, and take up the result so many episodes later.
# A long consolidation thus holds up no percept, and still the same episodes give the same percepts at any pace.
_SCHEDULE = ((100, 10, 0), (400, 20, 0), (1000, 50, 10), (2000, 100, 20), (float("inf"), 200, 40))
_STRANGE = 1.8  # Novelty is a half, and the class unknown, this many times further from memory than usual.

_Result: TypeAlias = tuple[Array, Identities, Knowledge]


class ConceptBinder(Binder):
    settings: ConceptSettings

    def __init__(
        self, modalities: Mapping[str, Modality], settings: ConceptSettings, seed: int, device: str = "cpu"
    ) -> None:
        super().__init__(modalities, settings, seed, device)
        self._memory = Memory(settings.memory)
        self._identities = Identities()
        self._known = Knowledge()
        self._waiting: list[State] | None = None  # While the memory is being consolidated, the episodes since.
        self._running: Future[_Result] | None = None

    def dimensions(self, class_id: int) -> int:
        return dimensions_of(self._known.charts[class_id])

    def concepts(self) -> dict[int, int]:
        return dict(self._known.counts)

    def merges(self) -> dict[int, int]:
        return dict(self._identities.merges)

    def finish(self) -> None:
        if self._waiting is not None:
            try:
                result = self._running.result() if self._running else self._consolidated()
                self._memory.labels, self._identities, self._known = result
            finally:
                self._stop_waiting()

    def catch_up(self) -> None:
        self.finish()
        if (self._memory.labels == UNKNOWN).any():
            self._memory.labels, self._identities, self._known = self._consolidated()

    def place(self, class_id: int, observation: Observation) -> tuple[float, ...]:
        values = {key: torch.tensor(value) for key, value in self._with_descriptors(self._checked(observation)).items()}
        return tuple(locate(self._known.charts[class_id], values).tolist())

    def remembered(self) -> list[tuple[int, Observation]]:
        episodes = [*self._memory.items(), *((UNKNOWN, episode) for episode in self._waiting or ())]
        return [(label, under("features", dict(episode))) for label, episode in episodes]

    def forget(self, class_id: int) -> None:
        self._stop_waiting()  # That consolidation might retire this very id.
        memory = self._memory
        memory.labels = self._study().admitted()
        memory.drop(class_id)
        self._identities.forget(class_id)
        self._known = self._study().knowledge(memory.labels, self._known) if len(memory) else Knowledge()

    def reconstruct(self, observation: Observation) -> Observation:
        if (class_id := self.perceive(observation).class_id) == UNKNOWN:
            return {}
        given = self._cues(self._with_descriptors(self._checked(observation)), observation)
        episodes = self._memory.of_class(class_id)[:MOST_EPISODES]
        cued = [{**episode, **self._cues(episode, observation)} for episode in episodes]
        charts = under("features", self._known.charts[class_id])
        return {name: expect(f"features/{name}", chart.mean, given, cued).numpy() for name, chart in charts.items()}

    def _cues(self, episode: Observation, senses: Iterable[str]) -> State:
        """What a reconstruction is led by: each sense's detail, or else its descriptor."""
        details = {name: self.modalities[name].detail for name in senses if f"features/{name}" in episode}
        return {
            name: detail(episode[f"features/{name}"]) if detail else episode[f"descriptors/{name}"]
            for name, detail in details.items()
        }

    def _learn(self, observation: Observation) -> None:
        episode = self._with_descriptors(observation)
        for name, features in observation.items():
            if (vary := (modality := self.modalities[name]).vary) and vary(features):
                episode[f"variants/{name}"] = np.array(list(map(modality.describe, vary(features))), np.float32)
        if self._waiting is None:
            self._memory.add(episode, UNKNOWN, self._random())
        else:
            self._waiting.append(episode)
        every, lag = next(step for limit, *step in _SCHEDULE if self._memory.seen <= limit)
        if self._memory.seen % every == 0:
            self._waiting = self._waiting or []
            if len(self._waiting) >= lag:
                self.finish()
            elif not self._running:
                # The number of threads is each thread's own, and it changes the rounding.
                worker = ThreadPoolExecutor(1, "consolidation", torch.set_num_threads, (torch.get_num_threads(),))
                self._running = worker.submit(self._consolidated)
                worker.shutdown(wait=False)

    def _stop_waiting(self) -> None:
        if self._running:
            self._running.exception()  # It reads the memory until it ends.
        waiting, self._waiting, self._running = self._waiting, None, None
        for episode in waiting or ():
            self._memory.add(episode, UNKNOWN, self._random())

    @torch.inference_mode()
    def _consolidated(self) -> _Result:
        with nullcontext() if self.device == "cpu" else torch.device(self.device):  # The context slows every call.
            study, identities = self._study(), copy.deepcopy(self._identities)
            labels = identities.carry_over(self._memory.labels, study.regrouped())
            return labels, identities, study.knowledge(labels, self._known.to(self.device)).to("cpu")

    def _study(self) -> Study:
        return Study(self._memory, self.modalities, self.settings, self._random())

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self._memory.seen])

    @torch.inference_mode()
    def _perceive(self, observation: Observation) -> Belief:
        counts, readouts = self._known.counts, self._known.readouts
        prior = torch.tensor(list(counts.values())) / sum(counts.values())
        values = {key: torch.tensor(value) for key, value in self._with_descriptors(observation).items()}
        opinions, distances = {}, []
        heard = [name for name in observation if name in readouts]
        for name in heard:
            opinions[name], distance = readouts[name].read(values[f"descriptors/{name}"], prior, len(heard) == 1)
            distances.append(float(distance) / _STRANGE)
        if not opinions:
            return Belief()
        novelty, (surprise, odd) = novelty_of(sum(distances) / len(distances)), disagreement(opinions, prior)
        if min(distances) > len(distances) ** -0.4:  # Several senses need not be as sure as one.
            return Belief(novelty=novelty, surprise=surprise, odd_sense=odd)
        confidence, place = combine(list(opinions.values()), prior).max(dim=0)
        class_id = list(counts)[place]
        parameters = locate(self._known.charts[class_id], values)
        return Belief(class_id, float(confidence), tuple(parameters.tolist()), novelty, surprise, odd)

    def _imagine(self, class_id: int, parameters: Array | None) -> Observation:
        point = torch.zeros(self.dimensions(class_id)) if parameters is None else torch.tensor(parameters)
        charts = under("features", self._known.charts[class_id])
        return {name: chart.at(point).numpy() for name, chart in charts.items()}

    def _with_descriptors(self, observation: Observation) -> State:
        descriptors = {name: self.modalities[name].describe(x).astype(np.float32) for name, x in observation.items()}
        return nested("features", dict(observation)) | nested("descriptors", descriptors)

    def state(self) -> State:
        state = nested("memory", self._memory.state()) | nested("identities", self._identities.state())
        if self._waiting is not None:
            state |= {"consolidating": np.array(True)} | listed("waiting", self._waiting)
        return state | self._known.state()

    def restore(self, state: State) -> None:
        self._stop_waiting()
        self._memory.restore(under("memory", state))
        self._identities.restore(under("identities", state))
        self._known = Knowledge.restored(state, list(self.modalities))
        self._waiting = unlisted("waiting", state) if "consolidating" in state else None
