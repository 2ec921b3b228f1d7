"""The life of concepts across situations: birth from a seed, growth, merging, and the end of a false one."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from multimodal_perception.binders.concept.concepts import Concepts
from multimodal_perception.binders.concept.memory import FREE, TAUGHT, Memory
from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.alignment import Alignment, align
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.kinship import is_redundant, twin_of
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.search import Examples, Past
from multimodal_perception.binders.concept.situations.seeds import seeds
from multimodal_perception.binders.concept.situations.shelf import Shelf
from multimodal_perception.binders.contract import UNKNOWN, Change, Modality, Observation
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, flattened, nested, numbered, under

_CANDIDATE = -2  # The label of a concept that is not born yet.
_LATELY = 30  # After so many situations with nothing bound, the concepts are left alone.
_NEIGHBOURS = 3  # The concepts whose detectors learn of a new one at once.


class Learner:
    """`detectors` go by sense and concept. `touched` gathers the concepts whose remembered parts have changed."""

    def __init__(
        self,
        modalities: Mapping[str, Modality],
        settings: ConceptSettings,
        memory: Memory,
        store: Concepts,
        describe: Callable[[Observation], dict[str, Array]],
    ) -> None:
        self._settings, self._memory, self._store, self._describe = settings, memory, store, describe
        self.pool = Pool({name: Shelf(each.size, each.axes) for name, each in modalities.items()})
        self.detectors: dict[str, dict[int, Detector]] = {name: {} for name in modalities}
        self._examples: dict[str, dict[int, Examples]] = {name: {} for name in modalities}
        self.touched: set[int] = set()

    def take(self, situation: Situation) -> None:
        self.pool.append(situation, self._memory.seen)
        self.pool.trim(self._settings.situations)
        for name in self.pool.refit_spaces():
            for label in self._examples[name]:
                self._build(name, label)

    def learn(self, matched: Iterable[int]) -> list[Change]:
        """From the latest situation, in which two senses agree on the `matched` concepts."""
        changes = [change for label in matched for change in self._grow(label)]
        if not self.pool.is_explained():
            changes += self._conceive()
            # Each concept has a second look in its turn, since it may be false, or have missed some of its parts.
            if (labels := self._labels()) and self.pool.bound()[-_LATELY:].any():
                changes += self._grow(labels[self.pool.taken % len(labels)])
        return changes

    def teach(self, observation: Observation, label: int) -> list[Change]:
        memory, situation = self._memory, self.pool.find(observation)
        assert situation is not None
        changes = [] if label in self._labels() else [Change("born", label)]
        losers = self.pool.assign(situation, observation, label)
        rows = np.flatnonzero(memory.numbers == self.pool.numbers[situation])
        # The same parts may have been taught before, in a situation that has left the pool.
        copies = [
            row
            for row in np.flatnonzero(memory.pins == TAUGHT).tolist()
            if all(np.array_equal(memory.features[row].get(name, ()), code) for name, code in observation.items())
        ]
        losers = sorted({*losers, *memory.labels[copies].tolist()} - {label})
        memory.remove(np.union1d(rows[np.isin(memory.labels[rows], [*losers, label])], copies).astype(int))
        self._remember(observation, label, situation, TAUGHT)
        for loser in (each for each in losers if not len(memory.members(each))):
            changes += self.retire(loser, label)
        self._refresh(label)
        for other in {*losers, *self._neighbours(label)} & set(self._labels()):
            self._refresh(other)
        return changes

    def retire(self, label: int, heir: int) -> list[Change]:
        if heir == UNKNOWN:
            self._memory.remove(self._memory.members(label))
        self._memory.labels[self._memory.labels == label] = heir
        self.pool.relabel(label, heir)
        self._store.remove(label)
        self._drop(label)
        return [Change("retired", label, heir)]

    def _conceive(self) -> list[Change]:
        past = self._past(_CANDIDATE)
        for guess in seeds(self.pool):
            found = align(self.pool, _CANDIDATE, guess, past, tuning.ROUNDS, is_new=True)
            # It needs the latest situation, which is the only one whose picture and sound are still to be had.
            is_sound = found.evidence > tuning.BIRTH and found.members.sum() >= tuning.FEWEST and found.members[-1]
            if is_sound and not is_redundant(self.pool, _CANDIDATE, found):
                twin = twin_of(self.pool, _CANDIDATE, found, self.detectors)
                if twin == UNKNOWN and len(self._labels()) >= self._settings.max_concepts:
                    return []
                label = self._store.new_id() if twin == UNKNOWN else twin
                changes = [Change("born", label)] * (twin == UNKNOWN) + self._commit(label, found, replace=False)
                for other in [label, *self._neighbours(label)]:
                    self._refresh(other)
                return changes
        return []

    def _grow(self, label: int) -> list[Change]:
        if label not in self._labels():
            return []
        past, is_vouched = self._past(label), self._store.is_vouched(label)
        found = align(self.pool, label, self.pool.claimed(label), past, 1)
        is_young = not is_vouched and not any(len(each.own) for each in past.values())
        if is_young and (found.evidence < tuning.DEATH or is_redundant(self.pool, label, found)):
            return self.retire(label, UNKNOWN)
        if not found.members.any():
            return []
        changes = self._commit(label, found, replace=True)
        twin = twin_of(self.pool, label, found, self.detectors)
        if twin != UNKNOWN and not (is_vouched and self._store.is_vouched(twin)):
            gone, kept = sorted((label, twin), key=lambda each: (self._store.is_vouched(each), -each))
            changes += self.retire(gone, kept)
            self._refresh(kept)
        return changes

    def _commit(self, label: int, found: Alignment, replace: bool) -> list[Change]:
        """Claim the parts, and bring the memory into line: this concept's rows, and those of any that lose a part."""
        memory, pool, changes = self._memory, self.pool, []
        losers = pool.claim(label, found.parts, found.strengths, replace)
        for each in [label, *losers]:
            rows = np.flatnonzero((memory.labels == each) & np.isin(memory.numbers, pool.numbers))
            is_named, claimed = self._store.is_vouched(each), pool.claimed(each)
            memory.remove(rows[memory.pins[rows] != TAUGHT])
            for situation in np.flatnonzero(np.sum([parts >= 0 for parts in claimed.values()], axis=0) > 1).tolist():
                codes = {
                    name: pool.shelves[name].codes[at] for name in claimed if (at := claimed[name][situation]) >= 0
                }
                self._remember(codes, each, situation, FREE)
            if is_named:
                self._store.vouch(each, np.random.default_rng(memory.seen))
            if not len(memory.members(each)):
                changes += self.retire(each, label)
        self._keep(label, found)
        return changes

    def _remember(self, codes: Observation, label: int, situation: int, pin: int) -> None:
        codes = {name: code.astype(np.float32) for name, code in codes.items()}
        row = self._memory.add(codes, self._describe(codes), label)
        self._memory.numbers[row], self._memory.pins[row] = self.pool.numbers[situation], pin
        self.touched.add(label)

    def _refresh(self, label: int) -> None:
        self._keep(label, align(self.pool, label, self.pool.claimed(label), self._past(label), 0))
        self.touched.add(label)

    def _keep(self, label: int, found: Alignment) -> None:
        self._drop(label)
        for name, examples in found.examples.items():
            self._examples[name][label] = examples
            self._build(name, label)

    def _drop(self, label: int) -> None:
        for name in self.detectors:
            self.detectors[name].pop(label, None)
            self._examples[name].pop(label, None)

    def _build(self, name: str, label: int) -> None:
        codes, positives = self._examples[name][label]
        self.detectors[name][label] = Detector(self.pool.shelves[name].space.points(codes), positives)

    def _past(self, label: int) -> dict[str, Past]:
        memory, result = self._memory, {}
        rows = np.flatnonzero(~np.isin(memory.numbers, self.pool.numbers))
        rows = rows[np.lexsort([memory.numbers[rows], memory.pins[rows] == TAUGHT])]  # The last are the likeliest kept.
        for name, shelf in self.pool.shelves.items():
            held = [row for row in rows.tolist() if name in memory.features[row]]
            codes = np.array([memory.features[row][name] for row in held], np.float32).reshape(-1, shelf.codes.shape[1])
            result[name] = Past(codes[memory.labels[held] == label], codes[memory.labels[held] != label])
        return result

    def _labels(self) -> list[int]:
        return sorted({label for each in self.detectors.values() for label in each})

    def _neighbours(self, label: int) -> list[int]:
        found = set[int]()
        for each in (each for each in self.detectors.values() if label in each):
            nearness = {
                other: detector.centre @ each[label].centre for other, detector in each.items() if other != label
            }
            found.update(sorted(nearness, key=nearness.__getitem__)[-_NEIGHBOURS:])
        return sorted(found)

    def state(self) -> State:
        state = nested("pool", self.pool.state())
        for name, examples in self._examples.items():
            arrays = {
                label: {"codes": codes, "positives": np.array(count)} for label, (codes, count) in examples.items()
            }
            state |= nested(f"examples/{name}", flattened(arrays))
        return state

    def restore(self, state: State) -> None:
        self.pool.restore(under("pool", state))
        for name in self._examples:
            arrays = numbered(under(f"examples/{name}", state))
            self._examples[name] = {
                at: Examples(each["codes"], each["positives"].item()) for at, each in arrays.items()
            }
            self.detectors[name] = {}
            for label in arrays:
                self._build(name, label)
