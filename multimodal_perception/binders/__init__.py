"""The learners, behind one contract."""

from collections.abc import Mapping
from pkgutil import resolve_name

from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Modality, Observation, State
from multimodal_perception.encoders.trainable import training_device
from multimodal_perception.settings import Config

__all__ = ["BINDERS", "UNKNOWN", "Belief", "Binder", "Modality", "Observation", "State", "build_binder"]

# Only the chosen one is imported: the others' libraries take time to load.
BINDERS = {"concept": "ConceptBinder", "gated": "GatedBinder", "gwr": "GwrBinder"}


def build_binder(config: Config, modalities: Mapping[str, Modality]) -> Binder:
    kind = resolve_name(f"{__name__}.{config.binder}:{BINDERS[config.binder]}")
    # A binder's steps are small, so a GPU is no sure gain, and it gets one only when told to.
    device = training_device(config.training) if config.training.device == "cuda" else "cpu"
    return kind(modalities, getattr(config, config.binder), config.seed, device)
