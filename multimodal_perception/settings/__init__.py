"""Every setting, defined once. YAML files, ROS parameters and the reference page derive from these classes."""

from multimodal_perception.settings.loading import (
    DEFAULT_PRESET,
    check_compatible,
    facts,
    flatten,
    load_config,
    override,
    validate,
    write_config,
)
from multimodal_perception.settings.parameters import read_parameters, with_parameters
from multimodal_perception.settings.schema import (
    ConceptSettings,
    Config,
    EpisodeSettings,
    GatedSettings,
    GwrSettings,
    TrainingSettings,
)
from multimodal_perception.settings.senses import (
    AudioSettings,
    JointsSettings,
    SenseSettings,
    VectorSettings,
    VisionSettings,
)

__all__ = [
    "DEFAULT_PRESET",
    "AudioSettings",
    "ConceptSettings",
    "Config",
    "EpisodeSettings",
    "GatedSettings",
    "GwrSettings",
    "JointsSettings",
    "SenseSettings",
    "TrainingSettings",
    "VectorSettings",
    "VisionSettings",
    "check_compatible",
    "facts",
    "flatten",
    "load_config",
    "override",
    "read_parameters",
    "validate",
    "with_parameters",
    "write_config",
]
