"""Message types without ROS: the standard ones, and ours from their definitions."""

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore


@cache
def known_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in (Path(__file__).parent / "definitions").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(), f"multimodal_perception/msg/{path.stem}"))
    return store


def build(type_name: str, /, **fields: Any) -> Any:
    return known_types().types[type_name](**fields)
