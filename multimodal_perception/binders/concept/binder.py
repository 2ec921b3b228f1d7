"""The concept binder: recognise each episode, and regroup the neighbourhood of one that fits nowhere."""

from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.concepts import Concepts
from multimodal_perception.binders.concept.following import follow_name, held_out, plainly
from multimodal_perception.binders.concept.grouping import regroup
from multimodal_perception.binders.concept.memory import TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses, find_witnesses, fit_weights, sample
from multimodal_perception.binders.concept.recognition import Match, match
from multimodal_perception.binders.concept.reconstruction import infer
from multimodal_perception.binders.contract import (
    UNKNOWN,
    Belief,
    Binder,
    Change,
    Finding,
    Modality,
    Observation,
    Remembered,
    Teachable,
)
from multimodal_perception.binders.evidence import disagreement
from multimodal_perception.errors import UserError
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

MAX_TAUGHT = 20_000
_SECOND_LOOK = 10  # Episodes between two looks at a small concept.


class ConceptBinder(Binder, Teachable):
    settings: ConceptSettings

    def __init__(self, modalities: Mapping[str, Modality], settings: ConceptSettings, seed: int) -> None:
        super().__init__(modalities, settings, seed)
        # Each table holds one sense's descriptors. A robot's only sense has nothing to agree with but itself, so its
        # two halves stand in for two senses.
        self._columns: dict[str, tuple[str, Array]] = {}
        aspects = {}
        for name, modality in modalities.items():
            size = len(modality.describe(np.zeros(modality.size, np.float32)))
            parts = np.array_split(np.arange(size), min(2, size) if len(modalities) == 1 else 1)
            for index, columns in enumerate(parts):
                self._columns[table := f"{name}.{index}" if index else name] = name, columns
                whole = np.zeros(size, int) if modality.aspects is None else modality.aspects
                aspects[table] = np.unique(whole[columns], return_inverse=True)[1]
        self._memory = Memory(aspects)
        self._store = Concepts(self._memory, settings)
        self._witnesses = Witnesses([[name] for name in aspects])
        self._until_refit = 0

    def learn(self, observation: Observation) -> list[Change]:
        observation, memory = self._checked(observation), self._memory
        memory.seen += 1
        rows = self._describe(observation, with_variants=True)
        distances = self._distances(rows)
        gap = np.mean([each[:, 0] for each in distances.values()], axis=0).min(initial=np.inf)
        if memory.is_repeat(rows, gap):
            return []
        found = match(memory, self._witnesses, distances) if len(rows) > 1 else None
        before, random = np.append(memory.labels, UNKNOWN), self._random()
        label = found.class_id if found and found.class_id in self._store.settled and self._is_sure(found) else UNKNOWN
        row = memory.add(observation, rows, label, gap)
        self._count_towards_refit(rows, random)
        if label == UNKNOWN:
            self._regroup(row)
        if memory.seen % _SECOND_LOOK == 0:
            self._look_again(random)
        self._store.review(before, self._witnesses, random)
        changes = self._store.update(before)
        memory.trim(self.settings.memory, self.settings.pool, random)
        return changes

    def teach(self, observation: Observation, class_id: int = UNKNOWN) -> tuple[int, list[Change]]:
        observation, memory, store = self._checked(observation), self._memory, self._store
        self._check_room_to_teach()
        rows, random = self._describe(observation, with_variants=True), self._random()
        distances = self._distances(rows)
        same = self._copies(observation, distances)
        if class_id == UNKNOWN:
            places = (
                *memory.labels[same].tolist(),
                plainly(held_out(memory, self._witnesses, distances, without=same)),
            )
            free = [label for label in places if label != UNKNOWN and not store.is_vouched(label)]
            class_id = free[0] if free else store.new_id()
        before = memory.labels.copy()
        if not same:
            memory.seen += 1
            same, before = [memory.add(observation, rows, UNKNOWN)], np.append(before, UNKNOWN)
            self._count_towards_refit(rows, random)
        left = [label for label in np.unique(before[same]).tolist() if label != UNKNOWN and store.is_vouched(label)]
        memory.labels[same], memory.pins[same] = class_id, TAUGHT
        for label in [*left, class_id]:
            store.vouch(label, random)
        changes = store.update(before)
        store.refit(class_id)
        return class_id, changes

    def bound(self, situation: Situation) -> list[Finding]:
        return self.notice(situation)

    def new_id(self) -> int:
        return self._store.new_id()

    def vouch(self, class_id: int) -> None:
        self._store.vouch(class_id, self._random())

    def perceive(self, observation: Observation) -> Belief:
        observation, memory = self._checked(observation), self._memory
        rows = self._describe(observation)
        if not (found := match(memory, self._witnesses, distances := self._distances(rows))):
            return Belief()
        surprise, odd = disagreement(found.opinions if len(observation) > 1 else {})
        said = {int(memory.labels[at]) for at in self._copies(observation, distances) if memory.pins[at] == TAUGHT}
        if len(said) == 1:  # A person has said what this very episode is.
            return Belief(label := said.pop(), 1.0, self._locate(rows, label), found.novelty, surprise, odd)
        if not found.is_recognised:
            return Belief(novelty=found.novelty, surprise=surprise, odd_sense=odd)
        parameters = self._locate(rows, found.class_id)
        return Belief(found.class_id, self._confidence(found), parameters, found.novelty, surprise, odd)

    def locate(self, observation: Observation, class_id: int) -> tuple[float, ...]:
        return self._locate(self._describe(self._checked(observation)), class_id)

    def reconstruct(self, observation: Observation) -> Observation:
        observation, memory = self._checked(observation), self._memory
        distances = self._distances(self._describe(observation))
        found = match(memory, self._witnesses, distances)
        is_own = memory.labels == found.class_id if found and found.is_recognised else np.zeros(len(memory), bool)
        # An episode that lacks one of the given senses counts as unrelated in it, and so comes last.
        order = np.argsort(np.sum([np.minimum(each[:, 0], 1e6) for each in distances.values()], axis=0), kind="stable")
        cues = cache(lambda row: self._cues(memory.features[row], observation))
        given, result = self._cues(observation, observation), {}
        for name in self.modalities:
            if holders := {at: memory.features[at][name] for at in order.tolist() if name in memory.features[at]}:
                result[name] = infer(holders, is_own, cues, given)
        return result

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        point = self._point(class_id, parameters)
        imagined = self._store.manifolds[class_id].at(point)
        return {name: imagined[name] for name in self.modalities if name in imagined}

    def extent(self, class_id: int) -> tuple[Array, Array]:
        reach = np.full(self._store.manifolds[class_id].dimensions, 2.0)
        return -reach, reach

    def concepts(self) -> dict[int, int]:
        ids, counts = np.unique(self._memory.labels[self._memory.labels != UNKNOWN], return_counts=True)
        return dict(zip(ids.tolist(), counts.tolist(), strict=True))

    def remembered(self) -> list[Remembered]:
        memory = self._memory
        rows = map(Remembered, memory.labels.tolist(), memory.features, memory.numbers.tolist())
        return sorted(rows, key=lambda each: each.number)

    def forget(self, class_id: int) -> None:
        self._memory.remove(self._memory.members(class_id))
        self._store.remove(class_id)

    def adopt(self, episodes: Sequence[tuple[int, Observation]], next_id: int) -> None:
        """Begin from episodes that are already sorted into concepts."""
        for label, observation in episodes:
            self._memory.seen += 1
            self._memory.add(observation, self._describe(observation, with_variants=True), label)
        self._refit_senses(self._random())
        self._store.next_id, self._store.settled = next_id, set(self.concepts())
        for label in self.concepts():
            self._store.refit(label)

    def _check_room_to_teach(self) -> None:
        if (self._memory.pins == TAUGHT).sum() >= MAX_TAUGHT:
            raise UserError(f"{MAX_TAUGHT} episodes have been taught, which is the limit; forget some concepts")

    def _regroup(self, centre: int) -> None:
        if grouping := regroup(self._memory, self._witnesses, centre, self._store.settled):
            self._store.adopt(*grouping)

    def _look_again(self, random: np.random.Generator) -> None:
        """A small concept that does not grow may be false."""
        memory, store = self._memory, self._store
        if young := sorted(self.concepts().keys() - store.settled):
            rows = memory.members(random.choice(young))
            if (
                memory.seen - memory.numbers[rows].max() < tuning.PROBATION
                or self._witnesses.count(memory)[rows].max() < 2
            ):
                self._regroup(random.choice(rows))
        follow_name(memory, self._witnesses, store, memory.seen // _SECOND_LOOK)

    def _copies(self, observation: Observation, distances: Mapping[str, Array]) -> list[int]:
        """The remembered episodes with these very features."""
        near = np.flatnonzero(np.max([each[:, 0] for each in distances.values()], axis=0) < 1e-3).tolist()
        features = self._memory.features
        return [at for at in near if all(np.array_equal(features[at][name], x) for name, x in observation.items())]

    def _describe(self, observation: Observation, with_variants: bool = False) -> dict[str, Array]:
        """An episode's row for each table, as (variants, size)."""
        described = {}
        for name, features in observation.items():
            modality = self.modalities[name]
            forms = [features, *(modality.variants(features) if with_variants else ())]
            described[name] = np.array([modality.describe(each) for each in forms], np.float32)
        return {table: described[name][:, at] for table, (name, at) in self._columns.items() if name in described}

    def _refit_senses(self, random: np.random.Generator) -> None:
        rows = sample(self._memory, random)
        for name, table in self._memory.tables.items():
            table.reweigh(fit_weights(self._memory, name, rows))
        self._witnesses = find_witnesses(self._memory, rows)
        self._until_refit = min(len(self._memory) // 5, 200)

    def _count_towards_refit(self, rows: Mapping[str, Array], random: np.random.Generator) -> None:
        self._until_refit -= 1
        if self._until_refit < 0 or any(self._memory.tables[name].present.sum() < tuning.SETTLED for name in rows):
            self._refit_senses(random)

    def _distances(self, rows: Mapping[str, Array]) -> dict[str, Array]:
        return {name: self._memory.tables[name].distances(row[0]) for name, row in rows.items()}

    def _is_sure(self, found: Match) -> bool:
        """Whether two witnesses support the match; or two twins, if there is no other."""
        groups = [[name for name in group if name in found.opinions] for group in self._witnesses.groups]
        supports = [[found.support.get(name, 0) for name in group] for group in groups if group]
        best = sorted(supports[0] if len(supports) == 1 else map(fmean, supports))[-2:]
        return found.probability > 0.9 and len(best) == 2 and best[0] > tuning.ENOUGH and fmean(best) > tuning.JOIN

    def _confidence(self, found: Match) -> float:
        """P(some known concept) P(this one | known) P(it is one thing). A small concept may still be a mixture."""
        members = self._memory.members(found.class_id)
        is_tested = len(members) >= tuning.SETTLED and found.class_id in self._store.settled
        purity = 1 if is_tested or (self._memory.pins[members] == TAUGHT).sum() > 2 else tuning.UNTESTED
        return found.known * found.probability * purity * (1 - (len(members) + 1) ** -1.5)

    def _locate(self, rows: Mapping[str, Array], class_id: int) -> tuple[float, ...]:
        descriptors = {name: row[0] for name, row in rows.items()}
        return tuple(self._store.manifolds[class_id].locate(self._memory, descriptors).tolist())

    def _cues(self, episode: Observation, senses: Observation) -> dict[str, Array]:
        """What a reconstruction is led by: each sense's detail, or else its weighted descriptor."""
        cues = {}
        for name in (name for name in senses if name in episode):
            if (detail := self.modalities[name].detail(episode[name])) is not None:
                cues[name] = detail
            else:
                rows = self._describe({name: episode[name]})
                cues |= {table: row[0] * self._memory.tables[table].weights for table, row in rows.items()}
        return cues

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self._memory.seen])

    def state(self) -> State:
        groups = {name: index for index, group in enumerate(self._witnesses.groups) for name in group}
        state = {
            "witnesses": np.array([groups.get(name, -1) for name in self._memory.tables]),
            "until_refit": np.array(self._until_refit),
        }
        return state | nested("memory", self._memory.state()) | nested("concepts", self._store.state())

    def restore(self, state: State) -> None:
        self._memory.restore(under("memory", state))
        self._store.restore(under("concepts", state))
        groups = dict(zip(self._memory.tables, state["witnesses"].tolist(), strict=True))
        self._witnesses = Witnesses(
            [[name for name in groups if groups[name] == index] for index in range(max(groups.values()) + 1)]
        )
        self._until_refit = state["until_refit"].item()
