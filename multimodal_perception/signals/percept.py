"""The result for one thing in an episode."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.encoding import Builder, to_header
from multimodal_perception.signals.samples import nanoseconds

PERCEPT = "multimodal_perception/msg/Percept"
UNKNOWN = -1

_ARRAYS = {"parameters": np.float32, "absorbed": np.int32, "box": np.float32, "heard": np.float64, "also": np.int32}


@dataclass(frozen=True)
class Percept:
    """msg/Percept.msg describes the fields."""

    start: float
    end: float
    class_id: int
    class_name: str
    confidence: float
    parameters: list[float]
    novelty: float
    surprise: float
    observed: list[str]
    odd_sense: str
    absorbed: list[int]
    episode: int = 0
    box: list[float] = field(default_factory=list)
    heard: list[float] = field(default_factory=list)
    also: list[int] = field(default_factory=list)
    neuron: int = UNKNOWN

    def to_message(self, build: Builder) -> Any:
        values = vars(self) | {name: np.array(getattr(self, name), kind) for name, kind in _ARRAYS.items()}
        return build(PERCEPT, header=to_header(build, nanoseconds(self.end)), **values)

    @classmethod
    def from_message(cls, message: Any) -> "Percept":
        values = {each.name: getattr(message, each.name) for each in fields(cls)}
        values |= {name: values[name].tolist() for name in _ARRAYS}
        return cls(**values)


def located(percepts: Iterable[Percept], class_ids: Collection[int]) -> Percept | None:
    """The first percept that has a box, and of which all these concepts hold."""
    return next((each for each in percepts if each.box and {each.class_id, *each.also} >= {*class_ids}), None)


def find_concept(concept: int | str, names: Mapping[int, str]) -> int:
    """A concept's id, from what a user calls it: its name, its id, or concept_<id>."""
    named = [class_id for class_id, name in names.items() if name == concept]
    numbered = [class_id for class_id in names if str(concept) in (str(class_id), f"concept_{class_id}")]
    exact = numbered if str(concept).startswith("concept_") else []
    match exact or sorted({*named, *numbered}):
        case [class_id]:
            return class_id
        case []:
            known = ", ".join(names.values()) or "none yet"
            raise UserError(f"there is no concept {concept!r}; the concepts are {known:.500}")
        case several:
            raise UserError(
                f"{concept!r} could mean {' or '.join(f'concept_{each}' for each in several)}; give one of those"
            )
