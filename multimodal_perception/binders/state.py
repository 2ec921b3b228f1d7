"""Dataclasses of tensors to and from the flat arrays of a model file.

Their tensors must be contiguous, as restored ones are: another layout rounds differently.
"""

from dataclasses import fields
from typing import Any, TypeVar

import torch

from multimodal_perception.binders.contract import State

Part = TypeVar("Part")


def nested(prefix: str, state: State) -> State:
    return {f"{prefix}/{key}": value for key, value in state.items()}


def under(prefix: str, state: State) -> State:
    return {key.removeprefix(f"{prefix}/"): value for key, value in state.items() if key.startswith(f"{prefix}/")}


def state_of(part: Any) -> State:
    return {field.name: getattr(part, field.name).numpy().copy() for field in fields(part)}


def restored(kind: type[Part], state: State) -> Part:
    return kind(**{key: torch.tensor(value) for key, value in state.items()})
