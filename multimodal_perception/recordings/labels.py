"""What truly happened when. Labels are for scoring only; no binder ever sees one."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.tables import number, read_table, write_row

LABELS_FILE = "labels.csv"


class Label(NamedTuple):
    start: float
    end: float
    label: str


def read_labels(path: Path) -> list[Label]:
    """From a CSV file, or from the one in a simulated bag."""
    labels = []
    for place, row in read_table(path / LABELS_FILE if path.is_dir() else path, Label._fields):
        label = Label(number(row["start"], place), number(row["end"], place), row["label"])
        if label.end < label.start:
            raise UserError(f"{place}: the end is before the start")
        labels.append(label)
    if not labels:
        raise UserError(f"{path} holds no labels")
    return labels


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        for row in [Label._fields, *labels]:
            write_row(file, row)
