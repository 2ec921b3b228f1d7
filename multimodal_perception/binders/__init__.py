"""The learners, behind one contract."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from multimodal_perception.binders.contract import (
    UNKNOWN,
    Belief,
    Binder,
    Change,
    Finding,
    Modality,
    Observation,
    Remembered,
    Sequential,
    Teachable,
)

if TYPE_CHECKING:
    from multimodal_perception.settings import Config

__all__ = [
    "BINDERS",
    "UNKNOWN",
    "Belief",
    "Binder",
    "Change",
    "Finding",
    "Modality",
    "Observation",
    "Remembered",
    "Sequential",
    "Teachable",
    "build_binder",
]

# Only the chosen one is imported: the others' libraries take time to load.
BINDERS = {"concept": "ConceptBinder", "gated": "GatedBinder", "gwr": "GwrBinder"}


def build_binder(config: "Config", modalities: Mapping[str, Modality]) -> Binder:
    kind = resolve_name(f"{__name__}.{config.binder}:{BINDERS[config.binder]}")
    if config.binder == "concept" and any(each.axes for each in modalities.values()):
        kind = resolve_name(f"{__name__}.concept.situations:SituatedBinder")
    training = [config.training] if config.binder == "gated" else []  # Only it can use a GPU.
    return kind(modalities, getattr(config, config.binder), config.seed, *training)
