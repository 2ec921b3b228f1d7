"""From a situation's parts to the things that are there: each concept's detectors, and then no two in one place."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.shelf import SAME_PLACE, Shelf
from multimodal_perception.signals.parts import Parts, Situation, overlap
from multimodal_perception.signals.samples import Array

_TRIED = 24  # The concepts whose detectors are run, in each sense.


class Detection(NamedTuple):
    """One concept in one sense. `rival` is the highest score that another concept has in that place."""

    part: int
    score: float
    rival: float


def detect(
    situation: Situation, shelves: Mapping[str, Shelf], detectors: Mapping[str, Mapping[int, Detector]]
) -> dict[int, dict[str, Detection]]:
    """By concept and sense. What two senses agree on needs a lower score, and has the first claim to a place."""
    scores = {name: _scores(parts, shelves[name], detectors[name]) for name, parts in situation.items()}
    best = {
        name: {label: int(shelves[name].choose(each, situation[name].salience)) for label, each in by_label.items()}
        for name, by_label in scores.items()
    }
    floors = {name: tuning.GLIMPSED if shelves[name].has_things else tuning.OVERHEARD for name in situation}
    claims: list[tuple[float, int, dict[str, int]]] = []
    for label in sorted({label for each in best.values() for label in each}):
        own = {name: float(scores[name][label][best[name][label]]) for name in situation if label in best[name]}
        agreed = {name: best[name][label] for name, score in own.items() if score > floors[name]}
        if len(agreed) > 1 and (joint := np.prod(sorted(own.values())[-2:]) ** 0.5) > tuning.TOGETHER:
            claims.append((2 * joint, label, agreed))
        for name, score in own.items():
            if score > (tuning.SEEN if shelves[name].has_things else tuning.HEARD):
                claims.append((score, label, {name: best[name][label]}))

    found: dict[int, dict[str, Detection]] = {}
    taken = {name: np.zeros(len(parts.codes), bool) for name, parts in situation.items()}
    for _, label, parts in sorted(claims, key=lambda claim: -claim[0]):
        if not any(taken[name][part] for name, part in parts.items()):
            for name, part in parts.items():
                there = overlap(situation[name].places, situation[name].places[part]) > SAME_PLACE
                rival = max((each[there].max() for other, each in scores[name].items() if other != label), default=0)
                found.setdefault(label, {})[name] = Detection(part, float(scores[name][label][part]), float(rival))
                taken[name] |= there
    return found


def _scores(parts: Parts, shelf: Shelf, detectors: Mapping[int, Detector]) -> dict[int, Array]:
    if not detectors:
        return {}
    points, labels = shelf.space.points(parts.codes), sorted(detectors)
    nearness = (np.array([detectors[label].centre for label in labels]) @ points.T).max(axis=1)
    tried = {labels[at]: detectors[labels[at]] for at in np.argsort(-nearness, kind="stable")[:_TRIED]}
    # A word that others have often passed for must be that much clearer. A thing's look-alikes are its rivals instead.
    doubts = {label: 0 if shelf.has_things else max(each.fooled - tuning.FOOLED, 0) for label, each in tried.items()}
    return {label: each.score(points) - doubts[label] for label, each in tried.items()}
