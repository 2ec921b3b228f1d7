"""The result of an episode."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.encoding import Builder, to_header
from multimodal_perception.signals.samples import nanoseconds

PERCEPT = "multimodal_perception/msg/Percept"
UNKNOWN = -1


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

    def to_message(self, build: Builder) -> Any:
        values = vars(self) | {
            "parameters": np.array(self.parameters, np.float32),
            "absorbed": np.array(self.absorbed, np.int32),
        }
        return build(PERCEPT, header=to_header(build, nanoseconds(self.end)), **values)

    @classmethod
    def from_message(cls, message: Any) -> "Percept":
        values = {field.name: getattr(message, field.name) for field in fields(cls)}
        values |= {name: values[name].tolist() for name in ("parameters", "absorbed")}
        return cls(**values)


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
