"""A folder of pictures, sounds and CSV trajectories. Each row of its table, or each shared file name, is an episode."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.folders import folded, located, visible_files
from multimodal_perception.recordings.media import KINDS
from multimodal_perception.recordings.pairing import kind_of, paired
from multimodal_perception.recordings.tables import cells_of, has_column
from multimodal_perception.settings import Config

_TABLE_SUFFIXES = (".csv", ".tsv")
_MAX_LISTED = 10


@dataclass(frozen=True)
class Row:
    """`files` are by the names of their columns. Row n lasts from n to n + 0.5 seconds."""

    number: int
    place: str
    files: dict[str, Path]
    label: str = ""


class Collection:
    def __init__(self, path: Path) -> None:
        self.path, self._files = path, visible_files(path)
        suffixes = (*_TABLE_SUFFIXES, ".txt") if path.is_file() else _TABLE_SUFFIXES  # Excel's "Unicode Text".
        candidates = [file for file in self._files if path in (file, file.parent) and file.suffix.lower() in suffixes]
        tables = {file: rows for file in candidates if (rows := _rows(file))}
        if len(tables) > 1:
            raise UserError(f"several tables in {path} name files: {', '.join(t.name for t in tables)}; give one")
        self._table = next(iter(tables), None)
        self.rows = tables[self._table] if self._table else _paired_by_name(path, self._files)

    @classmethod
    def of_one_episode(cls, files: list[Path]) -> "Collection":
        """Where two senses are of one kind, a file is named after its sense."""
        for file in files:
            if not file.is_file():
                raise UserError(f"there is no file {file}")
            if not _is_file(file.name):
                raise UserError(f"{file} does not end in one of {', '.join(KINDS)}")
        collection = cls.__new__(cls)
        named = {file.stem.lower() + " " * index: file for index, file in enumerate(files)}
        collection.path, collection.rows = files[0], [Row(1, str(files[0]), named)]
        collection._files, collection._table = [], None
        return collection

    def assign(self, config: Config) -> Iterator[tuple[Row, dict[str, Path]]]:
        """Each row's files by sense: the sense that the column is named after, or else the only one of its kind."""
        for row in self.rows:
            files: dict[str, Path] = {}
            for column, file in row.files.items():
                fitting = [name for name, sense in config.senses.items() if sense.kind in KINDS[file.suffix.lower()]]
                names = [name for name in fitting if name.lower() == column.strip()] or fitting
                if len(names) > 1 or (names and names[0] in files):
                    raise UserError(f"{row.place}: name each column or file after its sense ({', '.join(fitting)})")
                files |= dict.fromkeys(names, file)
            yield row, {name: files[name] for name in config.senses if name in files}

    def left_out(self, config: Config) -> str | None:
        """A line on the files that no sense gets, if there are any."""
        used = {file.resolve() for _, files in self.assign(config) for file in files.values()}
        files = [file for file in self._files if file != self._table and file.resolve() not in used]
        if not files:
            return None
        why = f"not in {self._table.name}" if self._table else "copies in another format"
        return f"files were left out, being {why}, or for no sense here: {self._listed(files)}"

    def unpaired(self, config: Config) -> dict[str, str]:
        """For each sense that some names lack, a line on the files that bear them. A table's gaps are meant."""
        episodes = [] if self._table else [files for _, files in self.assign(config)]
        lacking = {
            name: [file for files in episodes if name not in files for file in files.values()]
            for name in config.senses
            if any(name in files for files in episodes)
        }
        return {
            name: f"files are unpaired, with none of their name for this sense: {self._listed(files)}"
            for name, files in lacking.items()
            if files
        }

    def _listed(self, files: list[Path]) -> str:
        more = f", and {len(files) - _MAX_LISTED} more" * (len(files) > _MAX_LISTED)
        return ", ".join(str(file.relative_to(self.path)) for file in files[:_MAX_LISTED]) + more


def names_files(table: Path) -> bool:
    return any(_is_file(cell) for lines in cells_of(table) for _, cells in lines for cell in cells)


def _rows(table: Path) -> list[Row]:
    """The header is the last line above the first file, unless that is a title."""
    lines = max(cells_of(table), key=lambda lines: sum(map(_is_file, (c for _, cells in lines for c in cells))))
    first = next((index for index, (_, cells) in enumerate(lines) if any(map(_is_file, cells))), None)
    if first is None:
        return []
    above = [cells for _, cells in lines[:first] if sum(map(bool, cells)) >= sum(map(_is_file, lines[first][1]))]
    header = [cell.lower() for cell in above[-1]] if above else []
    rows: list[Row] = []
    columns = {index for _, cells in lines[first:] for index, cell in enumerate(cells) if _is_file(cell)}
    for place, cells in lines[first:]:
        if cells == (above[-1] if above else None):
            continue
        files = {
            header[index] if header[index:] and header.count(header[index]) == 1 else str(index): _found(
                table, cell, place
            )
            for index, cell in enumerate(cells)
            if cell and index in columns
        }
        if not files:
            raise UserError(f"{place}: the row names no file")
        rows.append(Row(len(rows) + 1, place, files, dict(zip(header, cells, strict=False)).get("label", "")))
    return rows


def _is_file(cell: str) -> bool:
    return Path(cell).suffix.lower() in KINDS


def _found(table: Path, cell: str, place: str) -> Path:
    file = located(table.parent, cell.replace("\\", "/"))
    if not file.is_file():
        raise UserError(f"{place}: there is no file {file}")
    if not _is_file(cell):
        raise UserError(f"{place}: {cell} does not end in one of {', '.join(KINDS)}")
    return file


def _paired_by_name(folder: Path, files: list[Path]) -> list[Row]:
    media = [file for file in files if _is_file(file.name)]
    names = {folded(file.stem) for file in media if kind_of(file) != "joints"}
    # A table with no times, and no picture or sound of its name, is somebody's notes.
    media = [file for file in media if folded(file.stem) in names or has_column(file, "time")]
    if media and (groups := paired(folder, media)):
        return [Row(index, name, files) for index, (name, files) in enumerate(groups.items(), 1)]
    if media:
        raise UserError(
            f"nothing pairs the files in {folder}: give those of one episode the same name, "
            "or add a CSV table with a row for each episode and a column of file names for each sense"
        )
    raise UserError(
        f"{folder} is not a recording: expected a bag (.mcap, .db3 or .bag), yarpdatadumper's folders (data.log), "
        "or pictures, sounds and CSV trajectories"
    )
