"""A bounded store of episodes to rehearse."""

import numpy as np
import torch
from torch import Tensor

from multimodal_perception.binders.contract import UNKNOWN, Observation
from multimodal_perception.states import State, stacked, unstacked

_FEW = 30


class Memory:
    """When it is full, an episode of the commonest class makes room, so that rare and old classes stay."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._episodes: list[Observation] = []
        self._fingerprints: list[int] = []
        self.labels, self._numbers = np.empty((2, 0), np.int64)
        self.seen = 0

    def __len__(self) -> int:
        return len(self._episodes)

    def add(self, episode: Observation, label: int, random: np.random.Generator) -> None:
        self.seen += 1
        fingerprint = _fingerprint(episode)
        # A recording that is played again is no new evidence. But in a world of a few things, repeats are all there is.
        if fingerprint in self._fingerprints and len(set(self._fingerprints)) >= _FEW:
            return
        if len(self) < self._capacity:
            self._episodes.append(episode)
            self._fingerprints.append(fingerprint)
            self.labels, self._numbers = np.append(self.labels, label), np.append(self._numbers, self.seen)
        else:
            commonest = np.bincount(self.labels - UNKNOWN).argmax() + UNKNOWN
            place = random.choice(np.flatnonzero(self.labels == commonest))
            self._episodes[place], self._fingerprints[place], self.labels[place] = episode, fingerprint, label
            self._numbers[place] = self.seen

    def items(self) -> list[tuple[int, Observation]]:
        """By their numbers."""
        return [(int(self._numbers[at]), self._episodes[at]) for at in np.argsort(self._numbers)]

    def drop(self, numbers: list[int]) -> None:
        kept = np.flatnonzero(~np.isin(self._numbers, numbers))
        self._episodes, self._fingerprints = (
            [self._episodes[at] for at in kept],
            [self._fingerprints[at] for at in kept],
        )
        self.labels, self._numbers = self.labels[kept], self._numbers[kept]

    def table(self, key: str) -> tuple[Tensor, Tensor]:
        """Which episodes hold `key`, and its values in those, on torch's default device."""
        present = torch.tensor([key in episode for episode in self._episodes], dtype=torch.bool)
        rows = [episode[key] for episode in self._episodes if key in episode]
        return present, torch.as_tensor(np.stack(rows) if rows else np.empty((0, 0), np.float32))

    def state(self) -> State:
        state = {"labels": self.labels.copy(), "numbers": self._numbers.copy(), "seen": np.array(self.seen)}
        return state | stacked(self._episodes)

    def restore(self, state: State) -> None:
        self.labels, self._numbers, self.seen = state["labels"].copy(), state["numbers"].copy(), state["seen"].item()
        self._episodes = unstacked(state, len(self.labels))
        self._fingerprints = [_fingerprint(episode) for episode in self._episodes]


def _fingerprint(episode: Observation) -> int:
    return hash(frozenset((key, value.tobytes()) for key, value in episode.items()))
