"""What has happened to the concepts."""

import json
from collections import deque
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders import UNKNOWN
from multimodal_perception.states import State, as_array, as_text

_MOST_POINTS, _MOST_EVENTS = 2000, 20_000


class Event(NamedTuple):
    """`kind` is a binder's born, split or retired; or a person's named, classified, merged or forgotten."""

    episode: int
    kind: str
    class_id: int
    other: int = UNKNOWN
    name: str = ""


class History:
    def __init__(self) -> None:
        self.episodes = 0
        self.points: list[tuple[int, int]] = []  # Episodes learned, and the number of concepts from then on.
        self.events: deque[Event] = deque(maxlen=_MOST_EVENTS)

    def record(self, kind: str, class_id: int, other: int = UNKNOWN, name: str = "") -> None:
        self.events.append(Event(self.episodes, kind, class_id, other, name))

    def count(self, concepts: int) -> None:
        if concepts != (self.points[-1][1] if self.points else 0):
            self.points.append((self.episodes, concepts))
        if len(self.points) > _MOST_POINTS:
            self.points = self.points[::2]

    def state(self) -> State:
        points = np.array(self.points, np.int64).reshape(-1, 2)
        return {"episodes": np.array(self.episodes), "points": points, "events": as_array(json.dumps([*self.events]))}

    def restore(self, state: State) -> None:
        self.episodes, self.points = state["episodes"].item(), list(map(tuple, state["points"].tolist()))
        self.events = deque((Event(*each) for each in json.loads(as_text(state["events"]))), _MOST_EVENTS)
