"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from multimodal_perception.models import Model
    from multimodal_perception.nodes.client import Client
    from multimodal_perception.settings import Config

LIVE = "live"

Target = Annotated[str, Argument(metavar="MODEL", help=f"A model file, or `{LIVE}` for the running node.")]
ConfigName = Annotated[
    str | None, Option("--config", metavar="PRESET|FILE", help="The settings. [default: whiteboard, or the model's]")
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change one setting, such as episodes.gap=1.5.")
]
BinderName = Annotated[str | None, Option("--binder", metavar="NAME", help="The learner. [default: concept]")]
Seed = Annotated[int | None, Option("--seed", min=0, help="The seed of a new model. [default: 0]")]
ModelIn = Annotated[Path | None, Option("--model", metavar="IN", help="Start from this model.")]
ModelOut = Annotated[Path | None, Option("--save", metavar="OUT", help="Save the model here at the end.")]
Frozen = Annotated[bool, Option("--frozen", help="Learn nothing.")]
PerceptsOut = Annotated[Path | None, Option("--out", metavar="FILE", help="Write percepts to .jsonl, .csv or .mcap.")]
Data = Annotated[Path | None, Option("--data", metavar="DIR", help="Use the real pendigits/ and fsdd/ in this folder.")]
Split = Annotated[Literal["train", "test"], Option(help="`test` has other writers and other takes.")]
Namespace = Annotated[str, Option("--namespace", help="The namespace of the nodes and their topics.")]
Episodes = Annotated[int, Option("--episodes", min=1, help="The length of the simulated lesson.")]


def read_config(source: "str | Config | None", changes: list[str] | None, **more: object) -> "Config":
    """The settings that the options give."""
    import yaml

    from multimodal_perception.settings import DEFAULT_PRESET, Config, load_config, override

    values = {name: value for name, value in more.items() if value is not None}
    for change in changes or []:
        name, _, text = change.partition("=")
        try:
            values[name.strip()] = yaml.safe_load(text or "[")
        except yaml.YAMLError:
            raise UserError(f"--set needs NAME=VALUE with a YAML value, not {change!r}") from None
    return override(source if isinstance(source, Config) else load_config(source or DEFAULT_PRESET), values)


def open_model(
    path: Path | None, source: str | None, changes: list[str] | None, binder: str | None, seed: int | None
) -> "Model":
    """A saved or a new model, under the settings that the options give."""
    from multimodal_perception.models import Model, load_model

    if path is None:
        return Model(read_config(source, changes, binder=binder, seed=seed))
    return load_model(path, lambda saved: read_config(source or saved, changes, binder=binder, seed=seed))


def check_save(save: Path | None) -> None:
    if save:
        from multimodal_perception import models

        models.check_save(save)


def live(namespace: str) -> "AbstractContextManager[Client]":
    from multimodal_perception.cli.processes import require_ros

    require_ros()
    from multimodal_perception.nodes.client import connected

    return connected(namespace)


def read_model(target: str, namespace: str) -> "Model":
    """A running node is asked to save its model first."""
    from multimodal_perception.models import load_model

    if target != LIVE:
        return load_model(Path(target))
    with live(namespace) as node:
        path = Path(node.call("save_model").message.removeprefix("saved "))
    if not path.is_file():
        raise UserError(f"the node has saved its model as {path}, on another machine; copy that file here")
    return load_model(path)
