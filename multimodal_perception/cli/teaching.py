"""The commands that list, name, merge, forget and freeze: in a model file, or in a running node."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from multimodal_perception.cli import options
from multimodal_perception.cli.options import LIVE, Namespace, Target

if TYPE_CHECKING:
    from multimodal_perception.models import Model
    from multimodal_perception.nodes.client import Client

Concept = Annotated[str, Argument(help="A name or an id.")]


def concepts(
    target: Target,
    namespace: Namespace = "",
    as_json: Annotated[bool, Option("--json", help="Print them as JSON.")] = False,
) -> None:
    """List the concepts."""
    from multimodal_perception.cli.terminal import console

    if target == LIVE:
        with options.live(namespace) as node:
            listed = node.call("list_concepts")
        rows = list(zip(listed.class_ids, listed.counts, listed.names, strict=True))
    else:
        model = options.read_model(target, namespace)
        rows = [(each, count, model.name_of(each)) for each, count in model.concepts().items()]
    if as_json:
        print(json.dumps([dict(zip(("id", "episodes", "name"), row, strict=True)) for row in rows]))
    else:
        for class_id, count, text in [("id", "episodes", "name"), *rows]:
            console.print(f"{class_id:>4}  {count:>8}  {text}")


def name(target: Target, concept: Concept, name: str, namespace: Namespace = "") -> None:
    """Give a concept a name."""
    if target == LIVE:
        with options.live(namespace) as node:
            _say(node.call("name_concept", class_id=_find(node, concept), name=name))
    else:
        with _editing(Path(target)) as model:
            model.name(model.find(concept), name)


def merge(target: Target, concept: Concept, into: Concept, namespace: Namespace = "") -> None:
    """Make one concept part of another, for good."""
    if target == LIVE:
        with options.live(namespace) as node:
            _say(node.call("merge_concepts", class_id=_find(node, concept), into=_find(node, into)))
    else:
        with _editing(Path(target), keep=True) as model:
            model.merge(model.find(concept), model.find(into))


def forget(target: Target, concept: Concept, namespace: Namespace = "") -> None:
    """Remove a concept and its remembered episodes."""
    if target == LIVE:
        with options.live(namespace) as node:
            _say(node.call("forget_concept", class_id=_find(node, concept)))
    else:
        with _editing(Path(target), keep=True) as model:
            model.forget(model.find(concept))


def freeze(
    target: Target, off: Annotated[bool, Option("--off", help="Learn again.")] = False, namespace: Namespace = ""
) -> None:
    """Stop learning. A frozen file stays frozen wherever it is opened."""
    if target == LIVE:
        with options.live(namespace) as node:
            _say(node.call("freeze", data=not off))
    else:
        with _editing(Path(target)) as model:
            model.frozen = not off


@contextmanager
def _editing(path: Path, keep: bool = False) -> Iterator["Model"]:
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.models import check_save, load_model, save_model
    from multimodal_perception.models.folder import unused

    model = load_model(path)
    check_save(path)
    yield model
    if keep:
        console.print(f"The model before is kept as {shutil.copy(path, unused(path.parent, f'{path.stem}-replaced'))}")
    save_model(model, path)
    console.print(f"Saved {path}")


def _find(node: "Client", concept: str) -> int:
    from multimodal_perception.signals.percept import find_concept

    listed = node.call("list_concepts")
    return find_concept(concept, dict(zip(listed.class_ids, listed.names, strict=True)))


def _say(response: Any) -> None:
    from multimodal_perception.cli.terminal import console

    console.print(response.message)
