"""Our objects to and from rclpy's messages."""

import array
import importlib
from functools import cache
from typing import Any

import numpy as np

PROGRESS = "multimodal_perception/msg/Progress"
MERGE = "multimodal_perception/msg/Merge"
_OURS, _TRIGGER = "multimodal_perception/srv", "std_srvs/srv/Trigger"
SERVICES = {
    "save_model": f"{_OURS}/ModelFile",
    "load_model": f"{_OURS}/ModelFile",
    "reset_model": _TRIGGER,
    "freeze": "std_srvs/srv/SetBool",
    "list_concepts": f"{_OURS}/ListConcepts",
    "name_concept": f"{_OURS}/NameConcept",
    "name_episode": f"{_OURS}/NameEpisode",
    "merge_concepts": f"{_OURS}/MergeConcepts",
    "forget_concept": f"{_OURS}/ForgetConcept",
    "imagine": f"{_OURS}/Imagine",
    "start_episode": _TRIGGER,
    "stop_episode": _TRIGGER,
}


@cache
def ros_type(type_name: str) -> Any:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


def build(type_name: str, /, **fields: Any) -> Any:
    # rclpy takes an array.array as it is, and checks anything else element by element.
    arrays = {
        name: array.array("q" if value.dtype == np.int64 else value.dtype.char, value.tobytes())
        for name, value in fields.items()
        if isinstance(value, np.ndarray)
    }
    return ros_type(type_name)(**fields | arrays)
