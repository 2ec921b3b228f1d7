"""A bounded store of episodes to rehearse."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from multimodal_perception.binders.contract import UNKNOWN, Observation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

_FEW = 30


class Memory:
    """When it is full, an episode of the commonest class makes room, so that rare and old classes stay."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._episodes: list[Observation] = []
        self._fingerprints: list[int] = []
        self.labels = np.empty(0, np.int64)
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
            self.labels = np.append(self.labels, label)
        else:
            commonest = np.bincount(self.labels - UNKNOWN).argmax() + UNKNOWN
            place = random.choice(np.flatnonzero(self.labels == commonest))
            self._episodes[place], self._fingerprints[place], self.labels[place] = episode, fingerprint, label

    def items(self) -> list[tuple[int, Observation]]:
        return list(zip(self.labels.tolist(), self._episodes, strict=True))

    def drop(self, label: int) -> None:
        kept = np.flatnonzero(self.labels != label)
        self._episodes, self._fingerprints = (
            [self._episodes[at] for at in kept],
            [self._fingerprints[at] for at in kept],
        )
        self.labels = self.labels[kept]

    def table(self, key: str) -> tuple[Tensor, Tensor]:
        """Which episodes hold `key`, and its values in those, on torch's default device."""
        present = torch.tensor([key in episode for episode in self._episodes], dtype=torch.bool)
        rows = [episode[key] for episode in self._episodes if key in episode]
        return present, torch.as_tensor(np.stack(rows) if rows else np.empty((0, 0), np.float32))

    def state(self) -> State:
        state = {"labels": self.labels.copy(), "seen": np.array(self.seen)}
        for key in {key for episode in self._episodes for key in episode}:
            state[f"present/{key}"], state[f"rows/{key}"] = (part.numpy() for part in self.table(key))
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        self.labels, self.seen = state["labels"].copy(), state["seen"].item()
        episodes: list[dict[str, Array]] = [{} for _ in self.labels]
        for key in (name.removeprefix("rows/") for name in state if name.startswith("rows/")):
            for place, row in zip(np.flatnonzero(state[f"present/{key}"]), state[f"rows/{key}"], strict=True):
                episodes[place][key] = row.copy()
        self._episodes, self._fingerprints = list(episodes), [_fingerprint(episode) for episode in episodes]


def _fingerprint(episode: Observation) -> int:
    return hash(frozenset((key, value.tobytes()) for key, value in episode.items()))
