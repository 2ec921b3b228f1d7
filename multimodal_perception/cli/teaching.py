"""The commands that list, teach, name, merge, forget and freeze: in a model file, or in a running node."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multimodal_perception.cli import options
from multimodal_perception.cli.options import LIVE, Namespace, Target
from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.episodes import Episode
    from multimodal_perception.models import Model
    from multimodal_perception.models.summary import Summary
    from multimodal_perception.nodes.client import Client

Concept = Annotated[str, Argument(help="A name or an id.")]


def concepts(
    target: Target,
    namespace: Namespace = "",
    as_json: Annotated[bool, Option("--json", help="Print them as JSON.")] = False,
) -> None:
    """List the concepts, and which includes which."""
    if target == LIVE:
        with options.live(namespace) as node:
            listed = node.call("list_concepts")
        pairs = list(zip(listed.members, listed.kinds, strict=True))
        broader = [[kind for member, kind in pairs if member == each] for each in listed.class_ids]
        rows = list(zip(listed.class_ids, listed.counts, listed.names, broader, strict=True))
    else:
        catalogue = _summary(target).catalogue
        kinds = catalogue.broader()
        rows = [(each, count, catalogue.name_of(each), kinds[each]) for each, count in catalogue.concepts().items()]
    if as_json:
        print(json.dumps([dict(zip(("id", "episodes", "name", "kinds"), row, strict=True)) for row in rows]))
    else:
        names = {class_id: text for class_id, _, text, _ in rows}
        for class_id, count, text, also in [("id", "episodes", "name", []), *rows]:
            print(
                f"{class_id:>4}  {count:>8}  {text}"
                + f"  (a kind of {', '.join(names[each] for each in also)})" * bool(also)
            )


def teach(
    target: Target,
    name: Annotated[str, Argument(help="What the thing is called.")],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE...", help="Pictures, sounds, videos or CSVs of it. `live` takes none."),
    ] = None,
    kind: Annotated[str, Option(help="What it is a kind of. With no files, NAME is a known concept.")] = "",
    episode: Annotated[
        int, Option(min=0, metavar="N", help="Correct a remembered episode, by its number in the report.")
    ] = 0,
    was: Annotated[
        str | None, Option(metavar="CONCEPT", help="If that episode has several concepts: the wrong one.")
    ] = None,
    config: Annotated[str | None, Option(metavar="PRESET|FILE", help="Start a new model, if there is none.")] = None,
    namespace: Namespace = "",
) -> None:
    """Say what a thing is: from its files or, with `live`, of the latest episode."""
    from multimodal_perception.teaching import checked_name

    name = checked_name(name)  # ROS cannot carry every string.
    kind = kind and checked_name(kind)
    if bool(files or episode) if target == LIVE else not (files or kind or episode):
        raise UserError(
            "`teach live NAME` names the latest episode; a model file is taught with `teach MODEL NAME FILE...`"
        )
    if was is not None and not episode:
        raise UserError("--was needs --episode")
    if target == LIVE:
        with options.live(namespace) as node:
            print(node.call("name_episode", name=name, kind=kind).message)
        return
    if not (config or Path(target).exists()):
        raise UserError(f"there is no model file at {target}; to start one, add --config with a preset")
    model = options.open_model(None if config and not Path(target).exists() else Path(target), config, None, None, None)
    with _editing(target, model):
        percepts = [model.teach(name, episode) for episode in _showings(files or [], model)]
        if percepts:
            print(f"Taught {name} from {len(percepts)} episode{'s' * (len(percepts) > 1)}.")
        if episode:
            model.correct(episode, name, was)
            print(f"Episode {episode} is {name}.")
        if kind:
            model.teacher.classify(name, kind)
            print(f"{name} is a kind of {kind}.")
        if percepts and all(percept.class_id < 0 for percept in percepts):
            print(f"The {model.config.binder} binder has no class for it yet. The name waits until it has learned one.")


def name(target: Target, concept: Concept, name: str, namespace: Namespace = "") -> None:
    """Give a whole concept a name. If another has that name, the two are merged."""
    from multimodal_perception.teaching import checked_name

    name = checked_name(name)
    if target == LIVE:
        with options.live(namespace) as node:
            print(node.call("name_concept", class_id=_find(node, concept), name=name).message)
    else:
        with _editing(target, model := _summary(target)):
            if model.catalogue.find(concept) != (holder := model.teacher.name(concept, name)):
                print(f"Concept {holder} had that name, so the two are merged.")


def merge(target: Target, concept: Concept, into: Concept, namespace: Namespace = "") -> None:
    """Make one concept part of another, for good."""
    if target == LIVE:
        with options.live(namespace) as node:
            print(node.call("merge_concepts", class_id=_find(node, concept), into=_find(node, into)).message)
    else:
        with _editing(target, model := _summary(target)):
            model.teacher.merge(concept, into)


def forget(target: Target, concept: Concept, namespace: Namespace = "") -> None:
    """Remove a concept and its remembered episodes."""
    if target == LIVE:
        with options.live(namespace) as node:
            print(node.call("forget_concept", class_id=_find(node, concept)).message)
    else:
        with _editing(target, model := options.read_model(target, namespace)):
            model.forget(concept)


def freeze(
    target: Target, off: Annotated[bool, Option("--off", help="Learn again.")] = False, namespace: Namespace = ""
) -> None:
    """Stop learning. A frozen file stays frozen wherever it is opened."""
    if target == LIVE:
        with options.live(namespace) as node:
            print(node.call("freeze", data=not off).message)
    else:
        with _editing(target, model := _summary(target)):
            model.frozen = not off


def _summary(target: str) -> "Summary | Model":
    from multimodal_perception.models.summary import open_summary

    return open_summary(Path(target))


@contextmanager
def _editing(target: str, model: "Summary | Model") -> Iterator[None]:
    """The model before is kept if the edit leaves fewer concepts, since a merge or a forgetting cannot be undone."""
    from threadpoolctl import threadpool_limits

    from multimodal_perception.files import check_outputs
    from multimodal_perception.models import check_save, save_model, set_aside

    check_outputs([path := Path(target)], [])
    check_save(path)
    before = len(model.catalogue.concepts())
    with threadpool_limits(1):
        yield
    if len(model.catalogue.concepts()) < before:
        print(f"The model before is kept as {set_aside(path)}")
    save_model(model, path)
    print(f"Saved {path}")


def _showings(files: list[Path], model: "Model") -> Iterator["Episode"]:
    """The episodes in the files of one thing. The first of each kind go together, then the second, and so on."""
    from multimodal_perception.pipeline import cut_episodes
    from multimodal_perception.recordings import Collection, open_recording
    from multimodal_perception.recordings.media import KINDS
    from multimodal_perception.recordings.video import is_video

    kinds = defaultdict[object, list[Path]](list)
    for file in files:
        if is_video(file):
            if not (episodes := list(cut_episodes(open_recording(file, model.config), model.config))):
                raise UserError(f"nothing happens in {file}; `check` says what it holds")
            yield from episodes
            continue
        kinds[file.stem.lower() if file.stem.lower() in model.senses else KINDS.get(file.suffix.lower())].append(file)
    for together in zip_longest(*kinds.values()):
        showing = Collection.of_one_episode(given := list(filter(None, together)))
        ((_, used),) = showing.assign(model.config)
        if unused := [file for file in given if file not in used.values()]:
            raise UserError(f"{unused[0]} is for none of this model's senses ({', '.join(model.senses)})")
        yield from cut_episodes(showing, model.config)


def _find(node: "Client", concept: str) -> int:
    from multimodal_perception.signals.percept import find_concept
    from multimodal_perception.teaching import normalised

    listed = node.call("list_concepts")
    names = dict(zip(listed.class_ids, listed.names, strict=True))
    return find_concept(concept if concept in listed.names else normalised(concept), names)
