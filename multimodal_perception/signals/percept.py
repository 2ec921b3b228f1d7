"""The result of an episode."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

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
