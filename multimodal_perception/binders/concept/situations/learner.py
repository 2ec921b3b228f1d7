"""The life of concepts across situations: birth from a seed, growth, merging, and the end of a false one."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from multimodal_perception.binders.concept.concepts import Concepts
from multimodal_perception.binders.concept.memory import FREE, TAUGHT, Memory
from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.alignment import Alignment, align
from multimodal_perception.binders.concept.situations.breadth import (
    Allies,
    allies_of,
    is_further_word,
    qualities,
    spread_over,
)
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
        if not self.pool.explained(tuning.EXPLAINED)[-1] or self.pool.taken % tuning.FURTHER == 0:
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
        # The same parts may be remembered from a situation that has left the pool.
        copies = [
            row
            for row in np.flatnonzero((memory.pins == TAUGHT) | ~np.isin(memory.numbers, self.pool.numbers)).tolist()
            if all(np.array_equal(memory.features[row].get(name, ()), code) for name, code in observation.items())
            and memory.labels[row] not in self.pool.narrower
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
        if self.pool.narrower.pop(label, None):
            self._note_qualities()
        return [Change("retired", label, heir)]

    def _conceive(self) -> list[Change]:
        for guess in seeds(self.pool):
            allies = allies_of(self.pool, _CANDIDATE, guess)
            found = align(self.pool, _CANDIDATE, allies, guess, self._past(_CANDIDATE, allies), tuning.ROUNDS, True)
            # It needs the latest situation, which is the only one whose picture and sound are still to be had.
            is_sound = (
                found.evidence > self._needed(found) and found.members.sum() >= tuning.FEWEST and found.members[-1]
            )
            if is_sound and not is_redundant(self.pool, _CANDIDATE, found):
                twin = twin_of(self.pool, _CANDIDATE, found, self.detectors)
                if twin == UNKNOWN and len(self._labels()) >= self._settings.max_concepts:
                    return []
                if twin != UNKNOWN and not self.pool.bound(but=[twin])[-1] and self.pool.bound()[-1]:
                    continue  # It is only another stretch of the twin's word.
                label = self._store.new_id() if twin == UNKNOWN else twin
                changes = [Change("born", label)] * (twin == UNKNOWN) + self._commit(label, found, replace=False)
                for other in [label, *self._neighbours(label)]:
                    self._refresh(other)
                return changes
        return []

    def _needed(self, found: Alignment) -> float:
        """People repeat their phrases, so some other word often goes with a few things for a while."""
        shelves = ((shelf, found.parts[name]) for name, shelf in self.pool.shelves.items() if shelf.has_things)
        is_further = any(is_further_word(shelf, _CANDIDATE, parts) for shelf, parts in shelves)
        return tuning.FURTHER_BIRTH if is_further else tuning.BIRTH

    def _grow(self, label: int) -> list[Change]:
        if label not in self._labels():
            return []
        allies, is_vouched = self._allies(label), self._store.is_vouched(label)
        found = align(self.pool, label, allies, self.pool.claimed(label), past := self._past(label, allies), 1)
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
        was_broad = label in self.pool.narrower
        if narrower := spread_over(pool, label, pool.claimed(label)):
            self.pool.narrower[label] = narrower
        elif found.members.sum() >= tuning.FEWEST:  # Or else most of its situations have left the pool.
            self.pool.narrower.pop(label, None)
        self._keep(label, found)
        if was_broad != (label in self.pool.narrower):
            self._note_qualities()
        return changes

    def _note_qualities(self) -> None:
        for name, shelf in self.pool.shelves.items():
            if shelf.has_things:
                own = [each[each >= 0] for each in map(shelf.claimed, qualities(shelf, self.pool.broad()))]
                means = [shelf.codes[parts].mean(axis=0, dtype=np.float32) for parts in own]
                shelf.qualities = np.array(means, np.float32).reshape(-1, shelf.codes.shape[1])
                for label in self._examples[name]:
                    self._build(name, label)

    def _allies(self, label: int) -> Allies:
        return allies_of(self.pool, label, self.pool.claimed(label))

    def _remember(self, codes: Observation, label: int, situation: int, pin: int) -> None:
        codes = {name: code.astype(np.float32) for name, code in codes.items()}
        row = self._memory.add(codes, self._describe(codes), label)
        self._memory.numbers[row], self._memory.pins[row] = self.pool.numbers[situation], pin
        self.touched.add(label)

    def _refresh(self, label: int) -> None:
        allies = self._allies(label)
        self._keep(label, align(self.pool, label, allies, self.pool.claimed(label), self._past(label, allies), 0))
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
        shelf = self.pool.shelves[name]
        ignored = None if label in self.pool.narrower else shelf.aspect()
        self.detectors[name][label] = Detector(shelf.space.points(codes), positives, ignored)

    def _past(self, label: int, allies: Allies) -> dict[str, Past]:
        memory, result = self._memory, {}
        rows = np.flatnonzero(~np.isin(memory.numbers, self.pool.numbers))
        rows = rows[np.lexsort([memory.numbers[rows], memory.pins[rows] == TAUGHT])]  # The last are the likeliest kept.
        for name, shelf in self.pool.shelves.items():
            held = [row for row in rows.tolist() if name in memory.features[row]]
            codes = np.array([memory.features[row][name] for row in held], np.float32).reshape(-1, shelf.codes.shape[1])
            is_other = ~np.isin(memory.labels[held], [label, *(allies.labels if shelf.has_things else ())])
            result[name] = Past(codes[memory.labels[held] == label], codes[is_other])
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
