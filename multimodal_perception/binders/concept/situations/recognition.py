"""From a situation's parts to the things that are there: each concept's detectors, and then no two in one place.

A broad concept that holds of another's thing is no second thing. It is listed with that one.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.shelf import SAME_PLACE, Shelf
from multimodal_perception.signals.parts import Parts, Situation, overlap
from multimodal_perception.signals.samples import Array

_TRIED = 24  # The concepts whose detectors are run in each sense, besides the broad ones.


class Detection(NamedTuple):
    """One concept in one sense. `rival` is the highest score that another concept has in that place."""

    part: int
    score: float
    rival: float


class Thing(NamedTuple):
    """`also` are the broad concepts that hold of it, and `agreed` those of its concepts that two senses found."""

    senses: dict[str, Detection]
    also: list[int]
    agreed: list[int]


class Scene:
    """The scores of one situation. `broad` has the broad concepts, the narrowest first."""

    def __init__(
        self,
        situation: Situation,
        shelves: Mapping[str, Shelf],
        detectors: Mapping[str, Mapping[int, Detector]],
        broad: Sequence[int],
        wanted: Collection[int] = (),
    ) -> None:
        self._situation, self._shelves, self._broad, self._wanted = situation, shelves, broad, wanted
        always = {*broad, *wanted}
        self._scores = {name: _scores(each, shelves[name], detectors[name], always) for name, each in situation.items()}
        self._sights = [name for name in situation if shelves[name].has_things]
        labels = {label for each in self._scores.values() for label in each}
        self._said = {at for at in labels if at in wanted or self._word_score(at) > tuning.QUALIFIES}

    def things(self) -> dict[int, Thing]:
        """By concept. What two senses agree on needs a lower score, and has the first claim to a place."""
        found: dict[int, Thing] = {}
        holders = {name: np.full(len(parts.codes), -1) for name, parts in self._situation.items()}
        for label, parts in self._claims():
            seen = [int(holders[name][at]) for name, at in parts.items() if name in self._sights]
            holder = max(seen, default=-1) if label in self._broad else -1
            if holder >= 0:  # It is said of a thing that has been found already.
                parts = {name: at for name, at in parts.items() if name not in self._sights}
            if not parts or any(holders[name][at] >= 0 for name, at in parts.items()):
                continue
            thing = found.setdefault(owner := label if holder < 0 else holder, Thing({}, [], []))
            thing.agreed.extend([label] * (len(parts) > 1 or holder >= 0))
            for name, at in parts.items():
                there = overlap(places := self._situation[name].places, places[at]) > SAME_PLACE
                holders[name][there] = owner
                thing.senses.setdefault(name, self._detection(name, label, at, there))
        for label, thing in found.items():
            thing.also.extend(
                at for at in self._broad if at != label and (at in thing.agreed or self._shows(at, thing))
            )
        return found

    def _claims(self) -> list[tuple[int, dict[str, int]]]:
        """Each concept with its parts, in the order in which they may take their places."""
        claims: list[tuple[float, int, dict[str, int]]] = []
        for label in sorted({label for each in self._scores.values() for label in each}):
            best = {name: self._best(name, label) for name, each in self._scores.items() if label in each}
            own = {name: self._score(name, label, at) for name, at in best.items()}
            floors = {name: tuning.GLIMPSED if name in self._sights else tuning.OVERHEARD for name in best}
            agreed = {name: at for name, at in best.items() if own[name] > floors[name]}
            if len(agreed) > 1 and (joint := np.prod(sorted(own.values())[-2:]) ** 0.5) > tuning.TOGETHER:
                claims.append((2 * joint, label, agreed))
            for name, score in own.items():
                alone = tuning.HEARD if self._shelves[name].has_words else tuning.SEEN
                if score > (tuning.TOGETHER if label in self._wanted else alone):
                    claims.append((score, label, {name: best[name]}))
        ranks = {label: 1 + rank for rank, label in enumerate(self._broad)}
        return [each[1:] for each in sorted(claims, key=lambda each: (ranks.get(each[1], 0), -each[0]))]

    def _best(self, name: str, label: int) -> int:
        """Of two cups, "red cup" picks the red one: the geometric mean of all that was said of it."""
        scores, is_qualified = self._scores[name], name in self._sights and label in self._said
        others = sorted(self._said & scores.keys() - {label}, key=self._word_score) if is_qualified else []
        names = [at for at in others if at not in self._broad and label in self._broad]
        said = [scores[at] for at in others if at in self._broad or at in names[-1:]]
        fits = np.prod(np.clip([scores[label], *said], 1e-3, None), axis=0) ** (1 / (1 + len(said)))
        return int(self._shelves[name].choose(fits if said else scores[label], self._situation[name].salience))

    def _score(self, name: str, label: int, part: int) -> float:
        """A thing's box is the whole of it, but any region in that place may be what shows which thing it is."""
        scores, places = self._scores[name][label], self._situation[name].places
        return float(scores[overlap(places, places[part]) > SAME_PLACE].max() if name in self._sights else scores[part])

    def _word_score(self, label: int) -> float:
        heard = (each[label].max() for name, each in self._scores.items() if name not in self._sights and label in each)
        return float(max(heard, default=0))

    def _shows(self, label: int, thing: Thing) -> bool:
        scores = ((self._scores[name], thing.senses[name].part) for name in self._sights if name in thing.senses)
        return any(label in each and each[label][part] > tuning.ALSO for each, part in scores)

    def _detection(self, name: str, label: int, part: int, there: Array) -> Detection:
        scores = self._scores[name]
        rivals = (at for at in scores if at != label and not (name in self._sights and {at, label} & {*self._broad}))
        return Detection(
            part, self._score(name, label, part), float(max((scores[at][there].max() for at in rivals), default=0))
        )


def _scores(parts: Parts, shelf: Shelf, detectors: Mapping[int, Detector], always: set[int]) -> dict[int, Array]:
    if not detectors:
        return {}
    points, labels = shelf.space.points(parts.codes), sorted(detectors)
    nearness = (np.array([detectors[label].centre for label in labels]) @ points.T).max(axis=1)
    nearest = {labels[at] for at in np.argsort(-nearness, kind="stable")[:_TRIED]}
    tried = {label: detectors[label] for label in labels if label in nearest or label in always}
    # A word that others have often passed for must be that much clearer. A thing's look-alikes are its rivals instead.
    doubts = {label: 0 if shelf.has_things else max(each.fooled - tuning.FOOLED, 0) for label, each in tried.items()}
    return {label: each.score(points) - doubts[label] for label, each in tried.items()}
