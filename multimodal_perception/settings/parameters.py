"""ROS parameters and parameter files, such as `ros2 param dump` writes, to a configuration."""

import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from multimodal_perception.errors import UserError
from multimodal_perception.settings.loading import (
    DEFAULT_PRESET,
    PRESETS,
    load_config,
    nested,
    override,
    read_yaml,
    validate,
)
from multimodal_perception.settings.schema import Config


def with_parameters(source: str, values: Mapping[str, Any]) -> Config:
    """A preset or a file, with values by dotted name laid over it. A dump has them all, and lists the senses itself."""
    if not Config.model_fields.keys() <= {name.split(".")[0] for name in values}:
        return override(load_config(source), values)
    # A dump is sorted by name, and the file that it names may have been a temporary one.
    order = load_config(source if source in PRESETS or Path(source).is_file() else DEFAULT_PRESET).senses
    dumped = {name.split(".")[1] for name in values if name.startswith("senses.")}
    return validate(nested(values, {"senses": {name: {} for name in order if name in dumped}}), "the parameters")


def read_parameters(path: Path, namespace: str, nodes: Container[str]) -> dict[str, Any]:
    """The settings that a parameter file gives any of our nodes. They must agree, so each applies to all of them."""
    if not path.is_file():
        raise UserError(f"there is no parameter file {path}")
    sections: dict[str, dict[str, Any]] = {}
    for keys, value in _leaves(read_yaml(path)):
        if "ros__parameters" in keys[1:-1]:
            at = keys.index("ros__parameters")
            sections.setdefault("/".join(keys[:at]).strip("/"), {})[".".join(keys[at + 1 :])] = value
    ours = [node for node in sections if _is_ours(node, namespace, nodes)]
    if not ours:
        raise UserError(f"{path} has no ros__parameters for /** or for one of our nodes in /{namespace.strip('/')}")
    return {
        name: value
        for node in sorted(ours, key=lambda node: "*" not in node)  # As in ROS, a node's own name wins.
        for name, value in sections[node].items()
        if name.split(".")[0] in Config.model_fields and value is not None
    }


def _is_ours(pattern: str, namespace: str, nodes: Container[str]) -> bool:
    *places, name = pattern.split("/")
    expression = "".join({"**": "(/[^/]+)*", "*": "/[^/]+"}.get(place, f"/{re.escape(place)}") for place in places)
    if name == "**":
        expression += "(/[^/]+)*"
    is_node = name in ("*", "**") or name in nodes or name.endswith("_sense")
    return is_node and bool(re.fullmatch(expression, f"/{namespace.strip('/')}".rstrip("/")))


def _leaves(tree: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(tree, dict):
        yield keys, tree
        return
    for key, child in tree.items():
        yield from _leaves(child, (*keys, str(key)))
