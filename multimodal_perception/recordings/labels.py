"""What truly happened when. Labels are for scoring only; no binder ever sees one."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.collection import Collection, names_files
from multimodal_perception.recordings.folders import folded, located
from multimodal_perception.recordings.tables import has_column, number, read_table, write_row

LABELS_FILE = "labels.csv"


class Label(NamedTuple):
    start: float
    end: float
    label: str


def read_labels(path: Path) -> list[Label]:
    """From a CSV file, from the one in a simulated bag, or from the `label` column of a folder's table."""
    file = located(path, LABELS_FILE) if path.is_dir() else path
    if (path.is_dir() and not file.exists()) or (not has_column(file, "start") and names_files(file)):
        labels = [Label(row.number, row.number + 0.5, row.label) for row in Collection(path).rows if row.label]
        if not labels:
            raise UserError(f"{path} has no {LABELS_FILE} with times, and no table of files with a `label` column")
        return _spelled_alike(labels)
    labels = []
    for place, row in read_table(file, Label._fields):
        label = Label(number(row["start"], place), number(row["end"], place), row["label"])
        if label.end < label.start:
            raise UserError(f"{place}: the end is before the start")
        labels.append(label)
    if not labels:
        raise UserError(f"{path} holds no labels")
    return _spelled_alike(labels)


def _spelled_alike(labels: list[Label]) -> list[Label]:
    """Cup and cup are one label. A and a are two, as in a lesson on letters."""
    spellings: dict[str, str] = {}
    return [
        each._replace(label=spellings.setdefault(folded(each.label) if each.label[1:] else each.label, each.label))
        for each in labels
    ]


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        for row in [Label._fields, *labels]:
            write_row(file, row)
