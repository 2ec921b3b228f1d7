"""Presets, YAML files and dotted overrides to a checked configuration."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from multimodal_perception.errors import UserError
from multimodal_perception.settings.schema import Config
from multimodal_perception.settings.section import Section

DEFAULT_PRESET = "whiteboard"
PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}


def load_config(source: str | Path = DEFAULT_PRESET) -> Config:
    """A preset by name, or a YAML file."""
    return validate(_read(source), str(source))


def write_config(config: Config, folder: Path) -> Path:
    """A file from which each node can read it."""
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
    return path


def override(config: Config, values: Mapping[str, Any]) -> Config:
    """A copy with new values, given by dotted name, such as `senses.audio.threshold`."""
    return validate(nested(values, config.model_dump()), "the settings")


def nested(values: Mapping[str, Any], tree: dict[str, Any]) -> dict[str, Any]:
    """The tree, with values laid over it by dotted name."""
    for name, value in values.items():
        for key in reversed(name.split(".")):
            value = {key: value}
        tree = _merged(tree, value)
    return tree


def flatten(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
    """Each setting's dotted name, value and definition."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, dict):
            for key, child in value.items():
                yield from flatten(child, f"{prefix}{name}.{key}.")
        elif isinstance(value, BaseModel):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value, field


def check_compatible(saved: Config, config: Config, origin: str) -> None:
    """Refuse a configuration under which a saved model's features or weights would mean something else."""
    before, now = (
        {name: value for name, value, field in flatten(each) if facts(field)["shapes"]} for each in (saved, config)
    )
    idle = tuple(f"{name}." for name in get_args(Config.model_fields["binder"].annotation) if name != saved.binder)
    for name in before | now:
        if not name.startswith(idle) and before.get(name) != now.get(name):
            raise UserError(f"{origin} was learned with {name} = {before.get(name)}, but it is now {now.get(name)}")
    if saved.binder == "gwr" and list(saved.senses) != list(config.senses):  # Its neurons join them end to end.
        raise UserError(f"{origin} was learned with the senses in the order {', '.join(saved.senses)}; list them so")


def facts(field: FieldInfo) -> Any:
    """A setting's `unit`, and whether it `shapes` a model."""
    return field.json_schema_extra


def validate(tree: Any, origin: str) -> Config:
    try:
        return Config.model_validate(tree)
    except ValidationError as error:
        raise UserError(f"{origin}: {'; '.join(map(_explain, error.errors()))}") from None


def read_yaml(source: str | Path) -> Any:
    try:
        return yaml.safe_load(PRESETS.get(str(source).lower(), Path(source)).read_bytes())
    except OSError as error:
        raise UserError(
            f"{source} is neither a preset ({', '.join(PRESETS)}) nor a readable file: {error.strerror}"
        ) from None
    except yaml.YAMLError as error:
        raise UserError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def _read(source: str | Path) -> dict[str, Any]:
    tree = read_yaml(source)
    if not isinstance(tree, dict):
        raise UserError(f"{source} must hold settings as `name: value` lines")
    base = tree.pop("extends", None if "senses" in tree else DEFAULT_PRESET)
    if base is not None and str(base).lower() not in PRESETS:
        raise UserError(f"{source} extends {base!r}, which is not one of the presets: {', '.join(PRESETS)}")
    return tree if base is None else _merged(_read(base), tree)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay `changes` over `base`. The value None removes an entry."""
    result = dict(base)
    for key, value in changes.items():
        if value is None and key in base:
            del result[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = _merged(base[key], value)
        else:
            result[key] = value
    return result


def _explain(error: Any) -> str:
    place = [str(part) for part in error["loc"]]
    if place[:1] == ["senses"]:
        del place[2:3]  # Pydantic repeats the sense's kind here.
    name = ".".join(place)
    if error["type"] == "extra_forbidden":
        known = {field for section in Section.__subclasses__() for field in section.model_fields}
        guesses = difflib.get_close_matches(place[-1].lower(), known - {place[-1]}, n=1)
        return f"unknown setting {name}" + (f" (did you mean {guesses[0]}?)" if guesses else "")
    if error["type"] == "union_tag_not_found":
        return f"{name} needs a `kind`; to change a preset's sense, add `extends: {DEFAULT_PRESET}`"
    return f"{name}: {error['msg']}, but it is {error['input']!r:.80}"
