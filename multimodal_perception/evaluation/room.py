"""Scores that need a room lesson's labels: how sentences were cut, and where things and words were found."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from multimodal_perception.recordings.labels import NO_THING, RoomLabel
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.signals.percept import UNKNOWN

_SLACK = 0.1  # Seconds by which an episode may run into a sentence that is not its own.
_COVER = 0.75  # The least share of a sentence that its episode must hold.


@dataclass(frozen=True)
class RoomScores:
    """Shares from 0 to 1. One is None if there is nothing to take it of, such as boxes where nothing was seen."""

    sentences: int
    cut_as_one: float  # Of all sentences: held by one episode, which holds no other.
    boxes_right: float | None  # Of those that name a thing in view: the first percept's box has an IoU over 0.5.
    heard_on_word: float | None  # Of all `heard`: the middle lies in a true name.
    heard_not_said: float | None  # Of all episodes: a concept was heard whose thing was not said.


def score_room(verdicts: Sequence[Verdict], labels: Sequence[RoomLabel]) -> RoomScores:
    grouped = defaultdict(list)
    for verdict in verdicts:
        grouped[verdict.start, verdict.end, verdict.episode].append(verdict)
    episodes = list(grouped.values())
    starts, ends, _ = np.array(list(grouped)).T
    said: list[list[str]] = [[] for _ in episodes]  # What each sentence in each episode names.
    whole: list[int] = []  # The episodes that hold the whole of a sentence.
    firsts: list[tuple[RoomLabel, Verdict | None]] = []
    for label in labels:
        overlap = np.minimum(ends, label.end) - np.maximum(starts, label.start)
        length, best = label.end - label.start, int(overlap.argmax())
        touching = np.flatnonzero(overlap >= min(_SLACK, length / 2))
        for index in touching:
            said[index].append(label.said)
        if len(touching) == 1 and overlap[best] >= _COVER * length:
            whole.append(best)
        if label.label != NO_THING:
            firsts.append((label, episodes[best][0] if overlap[best] >= 0 else None))

    names, words = _majority_names(firsts), [label.word for label in labels if label.word]
    boxes = [iou(first.box if first else (), label.box) > 0.5 for label, first in firsts if label.box]
    middles = [sum(verdict.heard) / 2 for verdict in verdicts if verdict.heard]
    misheard = [
        any(each.heard and each.class_id != UNKNOWN and names.get(each.class_id) not in things for each in episode)
        for episode, things in zip(episodes, said, strict=True)
    ]
    return RoomScores(
        sentences=len(labels),
        cut_as_one=sum(len(said[index]) == 1 for index in whole) / len(labels),
        boxes_right=_share(boxes) if any(verdict.box for verdict in verdicts) else None,
        heard_on_word=_share([any(start <= middle <= end for start, end in words) for middle in middles]),
        heard_not_said=_share(misheard) if firsts and middles else None,
    )


def iou(first: Sequence[float], second: Sequence[float]) -> float:
    """Intersection over union of two boxes, or 0 if either is empty."""
    if not (first and second):
        return 0
    boxes = np.array([first, second])
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    return float(shared and shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared))


def _majority_names(firsts: Sequence[tuple[RoomLabel, Verdict | None]]) -> dict[int, str]:
    """For each concept, the label that it most often comes first for."""
    votes = Counter((first.class_id, label.label) for label, first in firsts if first)
    return dict(pair for pair, _ in reversed(votes.most_common()))


def _share(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None
