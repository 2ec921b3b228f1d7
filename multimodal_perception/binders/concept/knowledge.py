"""What perceiving and imagining need, and how it is drawn from the remembered episodes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from multimodal_perception.binders.concept.manifolds import Chart, fit_charts
from multimodal_perception.binders.concept.partition import admit, revise, tally
from multimodal_perception.binders.concept.readout import Readout
from multimodal_perception.binders.concept.views import View
from multimodal_perception.binders.memory import Memory
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, moved, nested, restored, state_of, under


@dataclass(frozen=True)
class Knowledge:
    """Each concept's number of episodes, each sense's readout, and each concept's charts."""

    counts: dict[int, int] = field(default_factory=dict)
    readouts: dict[str, Readout] = field(default_factory=dict)
    charts: dict[int, dict[str, Chart]] = field(default_factory=dict)

    def to(self, device: str) -> "Knowledge":
        charts = {concept: _moved(charts, device) for concept, charts in self.charts.items()}
        return Knowledge(self.counts, _moved(self.readouts, device), charts)

    def state(self) -> State:
        state = {"counts": np.array(list(self.counts.items()), np.int64).reshape(-1, 2)}
        for name, readout in self.readouts.items():
            state |= nested(f"readouts/{name}", state_of(readout))
        for concept, charts in self.charts.items():
            for name, chart in charts.items():
                state |= nested(f"charts/{concept}/{name}", state_of(chart))
        return state

    @classmethod
    def restored(cls, state: State, senses: Sequence[str]) -> "Knowledge":
        counts, all_charts = dict(state["counts"].tolist()), under("charts", state)
        tables = [f"{kind}/{name}" for kind in ("features", "descriptors") for name in senses]
        charts = {concept: _restored(Chart, tables, under(str(concept), all_charts)) for concept in counts}
        return cls(counts, _restored(Readout, senses, under("readouts", state)), charts)


class Study:
    """One look at the memory. It changes nothing, so the binder can go on perceiving meanwhile."""

    def __init__(
        self, memory: Memory, senses: Iterable[str], settings: ConceptSettings, random: np.random.Generator
    ) -> None:
        self._memory, self._settings, self._random = memory, settings, random
        self._order = order = torch.as_tensor(_in_turn(memory.labels, random))
        descriptors = {name: memory.table(f"descriptors/{name}") for name in senses}
        self._views = {name: View(present, rows, order) for name, (present, rows) in descriptors.items() if len(rows)}

    def admitted(self) -> Array:
        """The memory's labels, with each new episode in the nearest concept."""
        return admit(list(self._views.values()), torch.as_tensor(self._memory.labels)).cpu().numpy()

    def regrouped(self) -> Array:
        """New labels, numbered freely."""
        judges = list(self._views.values())
        if len(judges) == 1:
            # A lone sense has nothing to agree with but itself, so its two halves stand in for two senses.
            present, rows = self._memory.table(f"descriptors/{next(iter(self._views))}")
            judges = [View(present, half, self._order) for half in rows.chunk(2, dim=1)]
        labels = torch.as_tensor(self._memory.labels)
        return revise(judges, labels, self._settings.max_concepts, self._random).cpu().numpy()

    def knowledge(self, grouping: Array, earlier: Knowledge) -> Knowledge:
        memory, labels = self._memory, torch.as_tensor(grouping)
        ids, places, prior = tally(labels)
        readouts = {
            name: Readout.fit(view, places, prior, *memory.table(f"variants/{name}"))
            for name, view in self._views.items()
        }
        readouts = {name: readout for name, readout in readouts.items() if readout.has_say or len(prior) == 1}
        tables = nested("features", {name: memory.table(f"features/{name}") for name in self._views})
        tables |= nested("descriptors", {name: memory.table(f"descriptors/{name}") for name in readouts})
        charts = {
            concept: fit_charts(tables, labels == concept, self._settings.parameters, earlier.charts.get(concept, {}))
            for concept in ids.tolist()
        }
        return Knowledge(dict(zip(charts, places.bincount().tolist(), strict=True)), readouts, charts)


def _in_turn(labels: Array, random: np.random.Generator) -> Array:
    """Each episode's place in a queue that takes one of each concept in turn, so that rare ones are not left out."""
    places = random.random(len(labels))
    for label in np.unique(labels):
        places[labels == label] += random.permutation(np.count_nonzero(labels == label))
    return places


def _moved(parts: Mapping, device: str) -> dict:
    return {name: moved(part, device) for name, part in parts.items()}


def _restored(kind: type, names: Iterable[str], state: State) -> dict:
    return {name: restored(kind, part) for name in names if (part := under(name, state))}
