"""The files in a folder, as the person who made it sees them."""

import os
import unicodedata
from pathlib import Path

_SYSTEM = {"__macosx", "$recycle.bin", "system volume information", "@eadir", "thumbs.db", "desktop.ini"}


def visible_files(path: Path) -> list[Path]:
    """All below a folder, in order, but for the hidden ones and the system's own. A file stands for itself."""
    if path.is_file():
        return [path]
    files = []
    for folder, folders, names in os.walk(path):
        folders[:] = filter(is_visible, folders)
        files += [Path(folder, name) for name in names if is_visible(name)]
    return sorted(files)


def is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _SYSTEM


def composed(name: str) -> str:
    """macOS writes an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    return composed(name.casefold())


def located(folder: Path, relative: str) -> Path:
    """The file of that name or, if there is none, the only one that differs just in letter case or Unicode form."""
    path = folder
    for part in Path(relative).parts:
        alike = [] if (path / part).exists() or not path.is_dir() else list(path.iterdir())
        for form in (composed, folded):
            if len(found := [each.name for each in alike if form(each.name) == form(part)]) == 1:
                part = found[0]
                break
        path = path / part
    return path
