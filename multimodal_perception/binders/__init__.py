"""The learners, behind one contract."""

from collections.abc import Mapping

from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Modality, Observation, State
from multimodal_perception.binders.gated import GatedBinder
from multimodal_perception.binders.gwr import GwrBinder
from multimodal_perception.settings import Config

__all__ = ["BINDERS", "UNKNOWN", "Belief", "Binder", "Modality", "Observation", "State", "build_binder"]

BINDERS: dict[str, type[Binder]] = {"concept": ConceptBinder, "gated": GatedBinder, "gwr": GwrBinder}


def build_binder(config: Config, modalities: Mapping[str, Modality]) -> Binder:
    return BINDERS[config.binder](modalities, getattr(config, config.binder), config.seed)
