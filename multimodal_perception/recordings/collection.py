"""A folder of pictures, sounds and CSV trajectories. Each row of its table, or each shared file name, is an episode."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.media import KINDS
from multimodal_perception.recordings.tables import cells_of
from multimodal_perception.settings import Config

_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True)
class Row:
    """`files` are by the names of their columns. Row n lasts from n to n + 0.5 seconds."""

    number: int
    place: str
    files: dict[str, Path]
    label: str = ""


class Collection:
    def __init__(self, path: Path) -> None:
        self.path = path
        candidates = [path] if path.is_file() else sorted(path.glob("[!.]*"))
        tables = {file: rows for file in candidates if file.suffix.lower() in _TABLE_SUFFIXES and (rows := _rows(file))}
        if len(tables) > 1:
            raise UserError(f"several tables in {path} name files: {', '.join(t.name for t in tables)}; give one")
        self.rows = next(iter(tables.values())) if tables else _paired_by_name(path)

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
    file = table.parent / cell.replace("\\", "/")
    if not file.is_file():
        raise UserError(f"{place}: there is no file {file}")
    if not _is_file(cell):
        raise UserError(f"{place}: {cell} does not end in one of {', '.join(KINDS)}")
    return file


def _paired_by_name(folder: Path) -> list[Row]:
    """Such as pictures/cup1.png with sounds/cup1.wav; or, where names repeat, cup/1.png with cup/1.wav."""
    media = [file for file in sorted(folder.rglob("[!.]*")) if _is_file(file.name)]
    for depth in range(1, 1 + max((len(file.relative_to(folder).parts) for file in media), default=0)):
        groups: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
        for file in media:
            groups[file.with_suffix("").parts[-depth:]][KINDS[file.suffix.lower()][0]] = file
        if sum(map(len, groups.values())) == len(media):
            if len(groups) == len(media) and len({kind for files in groups.values() for kind in files}) > 1:
                break
            return [Row(index, "/".join(name), files) for index, (name, files) in enumerate(groups.items(), 1)]
    if media:
        raise UserError(
            f"nothing pairs the files in {folder}: give those of one episode the same name, "
            "or add a CSV table with a row for each episode and a column of file names for each sense"
        )
    raise UserError(
        f"{folder} is not a recording: expected a bag (.mcap, .db3 or .bag), yarpdatadumper's folders (data.log), "
        "or pictures, sounds and CSV trajectories"
    )
