"""A bag's storage files, as bytes by topic. They are read here because a crash must cost only the messages it cut."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from multimodal_perception.recordings.storage.contract import Channel, Storage, full_type
from multimodal_perception.recordings.storage.mcap_file import McapFile
from multimodal_perception.recordings.storage.ros1_file import Ros1File
from multimodal_perception.recordings.storage.sqlite_file import SqliteFile

__all__ = ["SUFFIXES", "Channel", "Storage", "full_type", "open_storage"]

_KINDS: dict[str, type[Storage]] = {".mcap": McapFile, ".db3": SqliteFile, ".bag": Ros1File}
SUFFIXES = (*_KINDS, ".zstd")


@contextmanager
def open_storage(file: Path) -> Iterator[Storage]:
    with ExitStack() as stack:
        if file.suffix.lower() == ".zstd":
            plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
            with file.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            file = plain
        yield _KINDS[file.suffix.lower()](file, stack)
