"""Writing files so that nothing is lost."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from multimodal_perception.errors import UserError

_UMASK = os.umask(0o077)
os.umask(_UMASK)


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole and on the disk."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a plain file")
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent)
    try:
        yield Path(name)
        os.fsync(handle)
        if not private:
            os.fchmod(handle, 0o666 & ~_UMASK)
        Path(name).replace(path)
    finally:
        os.close(handle)
        Path(name).unlink(missing_ok=True)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, outputs that would land on an input, on each other, or nowhere."""
    sources = [path.resolve() for path in inputs if path]
    files = [file for source in sources for file in (source.rglob("*") if source.is_dir() else [source])]
    # A bag's other parts and its labels lie beside a storage file.
    files += [
        file for source in sources if source.with_name("metadata.yaml").exists() for file in source.parent.iterdir()
    ]
    files = sources + [
        file for file in files if file.suffix not in (".jsonl", ".safetensors", ".html")
    ]  # Our own earlier results.
    targets: list[Path] = []
    for output in filter(None, outputs):
        target = output.resolve()
        if target.exists() and any(file.exists() and target.samefile(file) for file in files):
            raise UserError(f"{output} is an input, or part of one, and will not be overwritten")
        if target in targets:
            raise UserError(f"two outputs are both named {output}")
        folder = next(parent for parent in target.parents if parent.exists())
        if target.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"cannot write the file {output}: it is a folder, or its folder is not writable")
        targets.append(target)
