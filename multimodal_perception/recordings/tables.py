"""CSV as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import charset_normalizer

from multimodal_perception.errors import UserError

Lines: TypeAlias = list[tuple[str, list[str]]]
"""The rows that hold anything, each with its place for error messages."""

_DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_WITH_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_text(path: Path) -> str:
    """In any encoding that Excel writes."""
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(text)


def cells_of(path: Path) -> Iterator[Lines]:
    """The file under each separator in turn."""
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = [(f"{path}, line {reader.line_num}", [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}") from None
        yield _with_decimal_points([(place, cells) for place, cells in lines if any(cells)])


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header that names `columns`, in any letter case and with any unit after them."""
    for lines in cells_of(path):
        headers = (([column_name(cell) for cell in cells], at) for at, (_, cells) in enumerate(lines))
        header, at = next((each for each in headers if set(columns) <= set(each[0])), ([], 0))
        if not header:
            continue
        if twice := [name for name in columns if header.count(name) > 1]:
            raise UserError(f"{lines[at][0]}: two columns are named {twice[0]}")
        for place, row in lines[at + 1 :]:
            cells = dict(zip(header, row, strict=False))
            if row == lines[at][1]:
                continue
            if any(row[len(header) :]):
                raise UserError(f"{place}: the row has more cells than the header")
            if empty := [name for name in columns if not cells.get(name)]:
                raise UserError(f"{place}: there is no {empty[0]}")
            yield place, cells
        return
    raise UserError(f"{path} has no header row with the columns {', '.join(columns)}")


def has_column(path: Path, name: str) -> bool:
    return any(column_name(cell) == name for lines in cells_of(path) for _, cells in lines for cell in cells)


def column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*[(\[](s|rad)[)\]]$", "", text.lower()))


def number(cell: Any, place: str) -> float:
    try:
        value = float(cell.replace("\N{MINUS SIGN}", "-") if isinstance(cell, str) else cell)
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


def _with_decimal_points(lines: Lines) -> Lines:
    """Decimal commas become points, unless every one of them could be a thousands separator."""
    if not any(_WITH_COMMA.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for _, cells in lines for cell in cells):
        return lines
    return [
        (place, [cell.replace(",", ".") if _WITH_COMMA.fullmatch(cell) else cell for cell in cells])
        for place, cells in lines
    ]
