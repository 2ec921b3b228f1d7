"""Percepts to and from .jsonl, .csv and .mcap files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple, TypeAlias

from mcap.writer import Writer

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.tables import number, read_table, read_text, write_row
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.signals.percept import PERCEPT, Percept
from multimodal_perception.signals.samples import nanoseconds

Write: TypeAlias = Callable[[Percept], object]


class Verdict(NamedTuple):
    """The part of a percept that is scored."""

    start: float
    end: float
    class_id: int


@contextmanager
def percept_writer(path: Path | None) -> Iterator[Write]:
    """The file appears when the block ends without an error."""
    if path is None:
        yield lambda percept: None
        return
    writers = {".jsonl": _json_lines, ".csv": _csv, ".mcap": _mcap}
    if path.suffix.lower() not in writers:
        raise UserError(f"{path} must end in one of {', '.join(writers)}")
    if path.suffix.lower() == ".mcap" and path.exists() and not _holds_only_percepts(path):
        raise UserError(f"{path} exists and is not a file of percepts; a recording is never overwritten")
    with replacing(path) as partial, writers[path.suffix.lower()](partial) as write:
        yield write


def read_verdicts(path: Path) -> list[Verdict]:
    if path.suffix.lower() == ".csv":
        rows = list(read_table(path, Verdict._fields))
    elif path.suffix.lower() in (".jsonl", ".json"):
        rows = list(_json_rows(path))
    else:
        bag = Bag(path)
        topics = [topic for topic, kind in bag.types.items() if kind == PERCEPT]
        rows = [(str(path), vars(message)) for _, _, message in bag.read(topics)]
    if not rows:
        raise UserError(f"{path} holds no percepts")
    values = ([number(row.get(key), f"{place}, {key}") for key in Verdict._fields] for place, row in rows)
    return [Verdict(start, end, int(class_id)) for start, end, class_id in values]


def _json_rows(path: Path) -> Iterator[tuple[str, dict]]:
    for index, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield f"{path}, line {index}", dict(json.loads(line))
        except (TypeError, ValueError):
            raise UserError(f"{path}, line {index}: expected one JSON object") from None


def _holds_only_percepts(path: Path) -> bool:
    try:
        return set(Bag(path).types.values()) == {PERCEPT}
    except UserError:
        return False


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8") as file:
        yield lambda percept: print(json.dumps(vars(percept), ensure_ascii=False), file=file)


@contextmanager
def _csv(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_row(file, [field.name for field in fields(Percept)])
        yield lambda percept: write_row(
            file, [json.dumps(cell) if isinstance(cell, list) else cell for cell in vars(percept).values()]
        )


@contextmanager
def _mcap(path: Path) -> Iterator[Write]:
    types = known_types()
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(profile="ros2")
        schema = writer.register_schema(PERCEPT, "ros2msg", types.generate_msgdef(PERCEPT, ros_version=2)[0].encode())
        channel = writer.register_channel("/percept", "cdr", schema)

        def write(percept: Percept) -> None:
            data, time = types.serialize_cdr(percept.to_message(build), PERCEPT), nanoseconds(percept.end)
            writer.add_message(channel, time, bytes(data), time)

        yield write
        writer.finish()
