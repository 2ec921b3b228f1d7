"""Our objects to and from rclpy's messages."""

import array
import importlib
from functools import cache
from typing import Any

import numpy as np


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
