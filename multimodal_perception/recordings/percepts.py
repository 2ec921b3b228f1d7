"""Percepts to and from .jsonl, .csv and .mcap files."""

import json
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader
from mcap.writer import Writer

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.tables import number, read_table, read_text, write_row
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import PERCEPT, Percept
from multimodal_perception.signals.samples import Rendering, nanoseconds

Imagined: TypeAlias = Callable[[], Mapping[str, Rendering]]
Write: TypeAlias = Callable[[Percept, Imagined], object]
"""Only a file that can hold reconstructions asks for them, with the first percept of each episode."""

_LIBRARY = "multimodal_perception"
_REQUIRED = ("start", "end", "class_id")


class Verdict(NamedTuple):
    """The part of a percept that is scored."""

    start: float
    end: float
    class_id: int
    episode: int = 0
    box: tuple[float, ...] = ()
    heard: tuple[float, ...] = ()

    @classmethod
    def of(cls, percept: Percept) -> "Verdict":
        return cls(percept.start, percept.end, percept.class_id, percept.episode, (*percept.box,), (*percept.heard,))


@contextmanager
def percept_writer(path: Path | None) -> Iterator[Write]:
    """The file appears when the block ends without an error."""
    if path is None:
        yield lambda percept, _: None
        return
    writers = {".jsonl": _json_lines, ".csv": _csv, ".mcap": _mcap}
    if path.suffix.lower() not in writers:
        raise UserError(f"{path} must end in one of {', '.join(writers)}")
    if path.is_file() and path.stat().st_size and not _holds_percepts(path):
        raise UserError(f"{path} exists and is not a file of percepts; any other file is never overwritten")
    with replacing(path) as partial, writers[path.suffix.lower()](partial) as write:
        yield write


def read_verdicts(path: Path) -> list[Verdict]:
    if path.suffix.lower() == ".csv":
        rows = list(read_table(path, _REQUIRED))
    elif path.suffix.lower() in (".jsonl", ".json"):
        rows = list(_json_rows(path))
    else:
        bag = Bag(path)
        topics = [topic for topic, kind in bag.types.items() if kind == PERCEPT]
        rows = [(str(path), vars(message)) for _, _, message in bag.read(topics)]
    if not rows:
        raise UserError(f"{path} holds no percepts")
    return [_verdict(row, place) for place, row in rows]


def _verdict(row: Mapping[str, Any], place: str) -> Verdict:
    start, end, class_id = (number(row.get(key), f"{place}, {key}") for key in _REQUIRED)
    episode = number(row.get("episode") or 0, f"{place}, episode")
    box, heard = (_numbers(row.get(key), size, f"{place}, {key}") for key, size in [("box", 4), ("heard", 2)])
    return Verdict(start, end, int(class_id), int(episode), box, heard)


def _numbers(cell: Any, size: int, place: str) -> tuple[float, ...]:
    """A list of `size` numbers or of none. A table holds it as JSON, and a message as an array."""
    if isinstance(cell, str):
        with suppress(ValueError):
            cell = json.loads(cell or "[]")
    if cell is None:
        return ()
    if not isinstance(cell, list | np.ndarray) or len(cell) not in (0, size):
        raise UserError(f"{place}: {cell!r} is not a list of {size} numbers, or an empty one")
    return tuple(number(each, place) for each in cell)


def _json_rows(path: Path) -> Iterator[tuple[str, dict]]:
    for index, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield f"{path}, line {index}", dict(json.loads(line))
        except (TypeError, ValueError):
            raise UserError(f"{path}, line {index}: expected one JSON object") from None


def _holds_percepts(path: Path) -> bool:
    """As we wrote them: a table that someone has added a column to is theirs."""
    ours = {field.name for field in fields(Percept)}
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".mcap":
                return getattr(next(StreamReader(file).records), "library", "") == _LIBRARY
            first = file.readline(2**20).decode()
        keys = set(first.strip().split(",") if path.suffix.lower() == ".csv" else dict(json.loads(first)))
    except (McapError, struct.error, RecursionError, TypeError, ValueError):
        return False
    return {*_REQUIRED, "confidence", "novelty"} <= keys <= ours


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8") as file:
        yield lambda percept, _: print(json.dumps(vars(percept), ensure_ascii=False), file=file)


@contextmanager
def _csv(path: Path) -> Iterator[Write]:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_row(file, [field.name for field in fields(Percept)])
        yield lambda percept, _: write_row(
            file, [json.dumps(cell) if isinstance(cell, list) else cell for cell in vars(percept).values()]
        )


@contextmanager
def _mcap(path: Path) -> Iterator[Write]:
    types = known_types()
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(profile="ros2", library=_LIBRARY)
        channels: dict[str, int] = {}
        latest: tuple[int, float] | None = None

        def add(topic: str, message: Any, time: int) -> None:
            kind = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", types.generate_msgdef(kind, ros_version=2)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], time, bytes(types.serialize_cdr(message, kind)), time)

        def write(percept: Percept, imagined: Imagined) -> None:
            nonlocal latest
            add("/percept", percept.to_message(build), time := nanoseconds(percept.end))
            if (episode := (percept.episode, percept.end)) != latest:  # The next recording may repeat a number.
                latest = episode
                for name, rendering in imagined().items():
                    add(f"/reconstruction/{name}", to_message(build, rendering, time), time)

        yield write
        writer.finish()
