"""The flat arrays of a model file, whose keys are paths."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from multimodal_perception.signals.samples import Array

State: TypeAlias = dict[str, Array]
Part = TypeVar("Part")


def nested(prefix: str, state: dict[str, Part]) -> dict[str, Part]:
    return {f"{prefix}/{key}": value for key, value in state.items()}


def under(prefix: str, state: dict[str, Part]) -> dict[str, Part]:
    return {key.removeprefix(f"{prefix}/"): value for key, value in state.items() if key.startswith(f"{prefix}/")}


def numbered(state: State) -> dict[int, State]:
    """The parts of a state whose keys begin with a number, in order."""
    parts: dict[int, State] = {}
    for key, value in state.items():
        number, _, rest = key.partition("/")
        parts.setdefault(int(number), {})[rest] = value
    return dict(sorted(parts.items()))


def flattened(parts: dict[int, State]) -> State:
    return {f"{number}/{key}": value for number, part in parts.items() for key, value in part.items()}


def stacked(episodes: Sequence[Mapping[str, Array]]) -> State:
    """For each sense, which episodes have it, and its rows in those."""
    state = {}
    for name in {name for episode in episodes for name in episode}:
        state[f"present/{name}"] = np.array([name in episode for episode in episodes])
        state[f"rows/{name}"] = np.stack([episode[name] for episode in episodes if name in episode])
    return state


def unstacked(state: State, count: int) -> list[Mapping[str, Array]]:
    episodes: list[State] = [{} for _ in range(count)]
    for name, rows in under("rows", state).items():
        for at, row in zip(np.flatnonzero(state[f"present/{name}"]), rows, strict=True):
            episodes[at][name] = row.copy()
    return list(episodes)


def as_array(text: str) -> Array:
    return np.frombuffer(text.encode(), np.uint8)


def as_text(array: Array) -> str:
    return array.tobytes().decode()
