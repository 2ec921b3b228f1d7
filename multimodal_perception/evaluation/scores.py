"""Scores percepts against labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from multimodal_perception.errors import UserError
from multimodal_perception.evaluation.room import RoomScores, score_room
from multimodal_perception.recordings.labels import NO_THING, AnyLabel, RoomLabel
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.signals.percept import UNKNOWN


@dataclass(frozen=True)
class Scores:
    """`accuracy` gives each label one concept, and `majority` each concept its commonest label.

    `confusion[label][concept]` counts the labelled episodes. `room` needs the labels of a room lesson.
    """

    ari: float
    nmi: float
    accuracy: float
    majority: float
    episodes: int
    percepts: int
    missed: int
    unknown: int
    labels: list[str]
    concepts: list[int]
    confusion: list[list[int]]
    room: RoomScores | None = None


def score(verdicts: Sequence[Verdict], labels: Sequence[AnyLabel]) -> Scores:
    """Each label is paired with the first percept of the episode that overlaps it most. With none, it is unknown.

    A sentence that names nothing in view has no right answer, and counts only in the `room` scores.
    """
    starts, ends, classes = np.array([verdict[:3] for verdict in verdicts], float).reshape(-1, 3).T
    found = []
    for label in labels:
        overlap = np.minimum(ends, label.end) - np.maximum(starts, label.start)
        found.append(int(classes[overlap.argmax()]) if overlap.max(initial=-1) >= 0 else None)
    if found.count(None) == len(labels):
        raise UserError("no percept overlaps any label; are both from one recording, with times in seconds?")
    room = None
    if sentences := [label for label in labels if isinstance(label, RoomLabel)]:
        room = score_room(verdicts, sentences)
        found = [guess for guess, label in zip(found, labels, strict=True) if label.label != NO_THING]
        labels = [label for label in labels if label.label != NO_THING]
        if not labels:
            return Scores(0, 0, 0, 0, 0, len(verdicts), 0, 0, [], [], [], room)
    truth = [label.label for label in labels]
    guesses = [UNKNOWN if guess is None else guess for guess in found]
    table, concepts = contingency_matrix(truth, guesses), np.unique(guesses)
    known = np.flatnonzero(concepts != UNKNOWN)
    rows, columns = linear_sum_assignment(table[:, known], maximize=True)
    order = list(dict.fromkeys([*known[columns], *known, *range(len(concepts))]))  # Matches lie on the diagonal.
    return Scores(
        ari=adjusted_rand_score(truth, guesses),
        nmi=normalized_mutual_info_score(truth, guesses),
        accuracy=float(table[rows, known[columns]].sum() / len(labels)),
        majority=float(table[:, known].max(axis=0).sum() / len(labels)),
        episodes=len(labels),
        percepts=len(verdicts),
        missed=found.count(None),
        unknown=found.count(UNKNOWN),
        labels=sorted(set(truth)),
        concepts=concepts[order].tolist(),
        confusion=table[:, order].tolist(),
        room=room,
    )
