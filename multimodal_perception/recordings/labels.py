"""What truly happened when. Labels are for scoring only; no binder ever sees one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.collection import Collection, names_files
from multimodal_perception.recordings.folders import folded, located
from multimodal_perception.recordings.tables import has_column, number, read_table, write_row

LABELS_FILE = "labels.csv"
NO_THING = "none"

_BOX = ("left", "top", "right", "bottom")
_WORD = ("word_start", "word_end")
_ROOM_COLUMNS = ("start", "end", "label", *_BOX, *_WORD, "said", "held", "others")


class Label(NamedTuple):
    start: float
    end: float
    label: str


class Sighting(NamedTuple):
    thing: str
    box: tuple[float, ...]


class RoomLabel(NamedTuple):
    """One sentence. Boxes are left, top, right and bottom, as shares of the picture, at its middle."""

    start: float
    end: float
    label: str  # The thing that is both named and in view, or `NO_THING`.
    box: tuple[float, ...] = ()  # Of that thing.
    word: tuple[float, ...] = ()  # The start and end of the name, if one is said.
    said: str = ""  # The thing that is named, in view or not.
    held: str = ""  # The thing in the hand, named or not.
    others: tuple[Sighting, ...] = ()  # Every other thing in view.


AnyLabel: TypeAlias = Label | RoomLabel


def read_labels(path: Path) -> Sequence[AnyLabel]:
    """From a CSV file, from the one in a simulated bag, or from the `label` column of a folder's table."""
    file = located(path, LABELS_FILE) if path.is_dir() else path
    labels: list[AnyLabel]
    if (path.is_dir() and not file.exists()) or (not has_column(file, "start") and names_files(file)):
        labels = [Label(row.number, row.number + 0.5, row.label) for row in Collection(path).rows if row.label]
        if not labels:
            raise UserError(f"{path} has no {LABELS_FILE} with times, and no table of files with a `label` column")
        return _spelled_alike(labels)
    labels, in_room = [], has_column(file, _WORD[0])
    for place, row in read_table(file, Label._fields):
        label = Label(number(row["start"], place), number(row["end"], place), row["label"])
        if label.end < label.start:
            raise UserError(f"{place}: the end is before the start")
        labels.append(_room_label(label, row, place) if in_room else label)
    if not labels:
        raise UserError(f"{path} holds no labels")
    return _spelled_alike(labels)


def _spelled_alike(labels: list[AnyLabel]) -> list[AnyLabel]:
    """Cup and cup are one label. A and a are two, as in a lesson on letters."""
    spellings = {NO_THING: NO_THING} if isinstance(labels[0], RoomLabel) else {}

    def spelled(name: str) -> str:
        return spellings.setdefault(folded(name) if name[1:] else name, name)

    return [
        each._replace(label=spelled(each.label), said=spelled(each.said))
        if isinstance(each, RoomLabel)
        else each._replace(label=spelled(each.label))
        for each in labels
    ]


def write_labels(path: Path, labels: Sequence[AnyLabel]) -> None:
    in_room = any(isinstance(label, RoomLabel) for label in labels)
    with path.open("w", newline="", encoding="utf-8") as file:
        write_row(file, _ROOM_COLUMNS if in_room else Label._fields)
        for label in labels:
            write_row(file, _room_cells(label) if isinstance(label, RoomLabel) else label)


def _room_cells(label: RoomLabel) -> list[object]:
    others = "|".join(" ".join([thing, *map(str, box)]) for thing, box in label.others)
    box, word = label.box or [""] * len(_BOX), label.word or [""] * len(_WORD)
    return [label.start, label.end, label.label, *box, *word, label.said, label.held, others]


def _room_label(label: Label, row: dict[str, str], place: str) -> RoomLabel:
    others = []
    for other in filter(None, row.get("others", "").split("|")):
        thing, *box = other.strip().rsplit(" ", len(_BOX))
        if len(box) < len(_BOX):
            raise UserError(f"{place}: {other!r} is not a thing and its box, such as 'cup 0.1 0.2 0.4 0.6'")
        others.append(Sighting(thing, _limits(box, place)))
    return RoomLabel(
        *label,
        box=_limits([row.get(column, "") for column in _BOX], place),
        word=_limits([row.get(column, "") for column in _WORD], place),
        said=row.get("said", ""),
        held=row.get("held", ""),
        others=tuple(others),
    )


def _limits(cells: Sequence[str], place: str) -> tuple[float, ...]:
    """Lower limits and then upper ones, or nothing if every cell is empty."""
    values = tuple(number(cell, place) for cell in cells) if any(cells) else ()
    if any(low > high for low, high in zip(values, values[len(values) // 2 :], strict=False)):
        raise UserError(f"{place}: a box or a word ends before it starts")
    return values
