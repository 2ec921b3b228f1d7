"""Dataclasses of tensors, and networks, to and from the flat arrays of a model file.

Their tensors must be contiguous, as restored ones are: another layout rounds differently.
"""

from collections.abc import Iterable
from dataclasses import fields, replace
from itertools import count, takewhile
from typing import Any, TypeAlias, TypeVar

import torch

from multimodal_perception.signals.samples import Array

State: TypeAlias = dict[str, Array]
Part = TypeVar("Part")


def nested(prefix: str, state: dict[str, Part]) -> dict[str, Part]:
    return {f"{prefix}/{key}": value for key, value in state.items()}


def under(prefix: str, state: dict[str, Part]) -> dict[str, Part]:
    return {key.removeprefix(f"{prefix}/"): value for key, value in state.items() if key.startswith(f"{prefix}/")}


def listed(prefix: str, states: Iterable[State]) -> State:
    return {f"{prefix}/{index}/{key}": value for index, state in enumerate(states) for key, value in state.items()}


def unlisted(prefix: str, state: State) -> list[State]:
    items = under(prefix, state)
    return list(takewhile(bool, (under(str(index), items) for index in count())))


def state_of(part: Any) -> State:
    return {field.name: getattr(part, field.name).numpy().copy() for field in fields(part)}


def restored(kind: type[Part], state: State) -> Part:
    return kind(**{key: torch.tensor(value) for key, value in state.items()})


def moved(part: Any, device: str) -> Any:
    return replace(part, **{field.name: getattr(part, field.name).to(device) for field in fields(part)})


def state_of_training(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> State:
    tensors = {f"network/{key}": value for key, value in network.state_dict().items()}
    for index, slots in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{slot}": value for slot, value in slots.items()}
    return {key: value.cpu().numpy().copy() for key, value in tensors.items()}


def restore_training(network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: State) -> None:
    network.load_state_dict({key: torch.tensor(value) for key, value in under("network", state).items()})
    slots: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in under("optimiser", state).items():
        index, slot = key.split("/")
        slots.setdefault(int(index), {})[slot] = torch.tensor(value)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": slots})
