"""The concept binder for senses with many parts. It finds which parts belong together; the rest is inherited."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.special import expit

from multimodal_perception.binders.concept.binder import ConceptBinder
from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.breadth import qualities
from multimodal_perception.binders.concept.situations.learner import Learner
from multimodal_perception.binders.concept.situations.recognition import Scene, Thing
from multimodal_perception.binders.contract import UNKNOWN, Belief, Change, Finding, Modality, Observation, Remembered
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.parts import Parts, Situation, foremost, overlap
from multimodal_perception.states import State, nested, under

_ONE_WORD = 1.0  # Seconds. A sound that is no longer is taken for a name by itself.
_PLAIN = 0.75  # The confidence at which a taught thing names the concept that it is taken for.
_MOSTLY = 0.75
_FAMILIAR = 0.05  # Times its score, this adds to a thing's salience.


class SituatedBinder(ConceptBinder):
    """The memory holds each concept's own parts, as episodes. What is unbound is in the learner's pool instead."""

    def __init__(self, modalities: Mapping[str, Modality], settings: ConceptSettings, seed: int) -> None:
        super().__init__(modalities, settings, seed)
        self._learner = Learner(modalities, settings, self._memory, self._store, self._describe)
        self._shelves = self._learner.pool.shelves

    def study(self, situation: Situation) -> list[Change]:
        self._memory.seen += 1
        if len(situation) < 2:
            return []
        found = self._things(situation)
        self._learner.take(situation)
        return self._settle(self._learner.learn([label for each in found.values() for label in each.agreed]))

    def bound(self, situation: Situation) -> list[Finding]:
        """What only one sense has found may be a bystander, so these are the parts that two agreed on."""
        latest = self._learner.pool.latest() if len(situation) > 1 else {}
        return [Finding(Belief(label), parts) for label, parts in latest.items() if len(parts) > 1]

    def broader(self) -> dict[int, list[int]]:
        """A broad concept includes another if it is seen in most of that one's things."""
        result: dict[int, list[int]] = {}
        for name, detectors in self._learner.detectors.items():
            for broad, narrower in self._learner.pool.narrower.items() if self._shelves[name].has_things else ():
                for label in (at for at in narrower if {at, broad} <= detectors.keys()):
                    scores = detectors[broad].score(detectors[label].points[: detectors[label].positives])
                    if np.mean(scores > tuning.ALSO) > _MOSTLY:
                        result.setdefault(label, []).append(broad)
        return result

    def qualities(self) -> list[int]:
        return sorted(
            {label for shelf in self._shelves.values() for label in qualities(shelf, self._learner.pool.broad())}
        )

    def remembered(self) -> list[Remembered]:
        """An unbound situation has no part that stands for it."""
        pool = self._learner.pool
        unbound = [Remembered(UNKNOWN, {}, number) for number in pool.numbers[~pool.bound()].tolist()]
        return sorted([*super().remembered(), *unbound], key=lambda each: each.number)

    def imagine_together(self, class_ids: Sequence[int]) -> Observation:
        """Each sense's remembered part that fits all of the concepts best."""
        memory, imagined = self._memory, {}
        rows = np.flatnonzero(np.isin(memory.labels, class_ids)).tolist()
        for name, detectors in self._learner.detectors.items():
            if codes := [memory.features[row][name] for row in rows if name in memory.features[row]]:
                points = self._shelves[name].space.points(np.array(codes))
                known = [detectors[at].score(points) for at in class_ids if at in detectors]
                scores = np.min(known, axis=0) if self._shelves[name].has_things else known[0]
                imagined[name] = codes[int(scores.argmax())]
        return imagined

    def learn(self, observation: Observation) -> list[Change]:
        return self.study(self._situation(observation))

    def attend(self, situation: Situation) -> dict[str, int]:
        """The thing attended to. Which stretch of a sentence is its name is left to be found."""
        if self._learner.pool.find(foremost(situation)) is None:
            self._memory.seen += 1
            self._learner.take(situation)
        things = [name for name in situation if self._shelves[name].has_things]
        lengths = {name: np.ptp(parts.places) for name, parts in situation.items() if parts.places.shape[1] == 2}
        return {name: 0 for name in situation if not things or lengths.get(name, 0) < _ONE_WORD}

    def teach(self, observation: Observation, class_id: int = UNKNOWN) -> tuple[int, list[Change]]:
        self._check_room_to_teach()
        observation = foremost(situation := self._situation(observation))
        if self._learner.pool.find(observation) is None:
            self.attend(situation)
        if class_id == UNKNOWN:
            belief = self.perceive(observation)
            is_free = belief.confidence > _PLAIN and not self._store.is_vouched(belief.class_id)
            class_id = belief.class_id if is_free else self._store.new_id()
        return class_id, self._settle(self._learner.teach(observation, class_id))

    def notice(self, situation: Situation, wanted: Collection[int] = ()) -> list[Finding]:
        """First comes what is both seen and heard, then the things by salience, then the words."""
        found = self._things(situation, wanted)
        things = [name for name in situation if self._shelves[name].has_things]

        def rank(label: int) -> tuple[bool, bool, float, float]:
            senses, _, agreed = found[label]
            seen = [situation[name].salience[senses[name].part] for name in things if name in senses]
            salience = max(seen, default=0) + _FAMILIAR * max(each.score for each in senses.values())
            return bool(agreed), bool(seen), len(agreed) + (label in agreed) / 2, salience

        order = sorted(found, key=rank, reverse=True)
        findings = [self._finding(situation, label, found[label]) for label in order]
        attended = {name: 0 for name in things if situation[name].salience[0] > tuning.SOMETHING}
        if findings and (found[order[0]].agreed or not self._is_unexplained(situation, attended, found)):
            return findings
        return [Finding(Belief(), attended), *findings]

    def perceive(self, observation: Observation) -> Belief:
        return self.notice(self._situation(observation))[0].belief

    def reconstruct(self, observation: Observation) -> Observation:
        belief = self.perceive(observation)
        if belief.class_id == UNKNOWN:
            return super().reconstruct(observation)
        return self.imagine(belief.class_id, belief.parameters)

    def forget(self, class_id: int) -> None:
        super().forget(class_id)
        self._learner.retire(class_id, UNKNOWN)

    def _things(self, situation: Situation, wanted: Collection[int] = ()) -> dict[int, Thing]:
        return Scene(situation, self._shelves, self._learner.detectors, self._learner.pool.broad(), wanted).things()

    def _is_unexplained(self, situation: Situation, attended: Mapping[str, int], found: Mapping[int, Thing]) -> bool:
        """Whether the thing attended to is none of those found. If it touches one, it may be the hand around it."""
        for name in attended:
            parts, known = situation[name], [each.senses[name].part for each in found.values() if name in each.senses]
            touches = overlap(parts.places[known], parts.places[0]) > 0
            if (parts.salience[0] - parts.salience[known] > tuning.FAR_MORE * (1 + touches)).all():
                return True
        return False

    def _finding(self, situation: Situation, label: int, thing: Thing) -> Finding:
        detections = thing.senses
        codes = {name: situation[name].codes[each.part] for name, each in detections.items()}
        log_odds = sum(
            tuning.SLOPE * (each.score - max(each.rival, tuning.GLIMPSED)) - tuning.DOUBT
            for each in detections.values()
        )
        novelty = expit(-4 * (np.mean([each.score for each in detections.values()]) - tuning.TOGETHER))
        belief = Belief(
            label, float(expit(log_odds)), self.locate(codes, label), float(novelty), also=tuple(thing.also)
        )
        return Finding(belief, {name: each.part for name, each in detections.items()})

    def _settle(self, changes: list[Change]) -> list[Change]:
        """Bring the manifolds up to date with the concepts that the learner has touched."""
        touched, self._learner.touched = sorted(self._learner.touched & self.concepts().keys()), set()
        if touched:
            if any(change.kind == "born" for change in changes):
                self._refit_senses(self._random())
            for label in touched:
                self._store.refit(label)
            self._memory.trim(self.settings.memory, self.settings.pool, self._random())
        return changes

    def _situation(self, observation: Observation) -> Situation:
        places = {name: np.repeat([[0, 1]], each.axes, axis=1) for name, each in self.modalities.items()}
        return {name: Parts.of(x[None], np.ones(1), places[name]) for name, x in self._checked(observation).items()}

    def state(self) -> State:
        return super().state() | nested("situations", self._learner.state())

    def restore(self, state: State) -> None:
        super().restore(state)
        self._learner.restore(under("situations", state))
