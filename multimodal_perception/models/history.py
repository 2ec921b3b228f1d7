"""How the number of concepts has changed."""

import numpy as np

from multimodal_perception.states import State

_MOST_POINTS = 2000


class History:
    def __init__(self) -> None:
        self.episodes = 0
        self.points: list[tuple[int, int]] = []  # Episodes learned, and the concepts from then on.

    def note(self, concepts: int) -> None:
        self.episodes += 1
        if concepts != (self.points[-1][1] if self.points else 0):
            self.points.append((self.episodes, concepts))
        if len(self.points) > _MOST_POINTS:
            self.points = self.points[::2]

    def state(self) -> State:
        return {"episodes": np.array(self.episodes), "points": np.array(self.points, np.int64).reshape(-1, 2)}

    def restore(self, state: State) -> None:
        if state:
            self.episodes, self.points = state["episodes"].item(), list(map(tuple, state["points"].tolist()))
