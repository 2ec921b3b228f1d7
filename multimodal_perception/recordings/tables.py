"""CSV as people and spreadsheets save it."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from multimodal_perception.errors import UserError

_DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header that names `columns`, with its place for error messages."""
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        names = ([cell.strip().lower() for cell in row] for row in reader)
        header = next((row for row in names if set(columns) <= set(row)), None)
        if header is None:
            continue
        for row in reader:
            cells = dict(zip(header, map(str.strip, row), strict=False))
            place = f"{path}, line {reader.line_num}"
            if not any(cells.values()):
                continue
            if any(map(str.strip, row[len(header) :])):
                raise UserError(f"{place}: the row has more cells than the header")
            if empty := [name for name in columns if not cells.get(name)]:
                raise UserError(f"{place}: there is no {empty[0]}")
            yield place, cells
        return
    raise UserError(f"{path} has no header row with the columns {', '.join(columns)}")


def number(cell: Any, place: str) -> float:
    try:
        value = float(cell)
    except (TypeError, ValueError):
        value = float("nan")
    if not abs(value) < float("inf"):
        raise UserError(f"{place}: {cell!r} is not a number such as 12.5")
    return value


def write_row(file: TextIO, cells: Iterable[Any]) -> None:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    csv.writer(file).writerow(
        f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells
    )
