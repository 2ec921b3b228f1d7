"""Reads ROS 1 and ROS 2 bags, one message at a time."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import yaml
import zstandard

from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.deserialisers import deserialiser
from multimodal_perception.recordings.folders import is_visible
from multimodal_perception.recordings.storage import SUFFIXES, Storage, full_type, open_storage

_ZSTD = b"\x28\xb5\x2f\xfd"


class Bag(Recording):
    """A bag's folder, or one storage file."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if not path.exists():
            raise UserError(f"there is no recording at {path}")
        self._files = storage_files(path)
        if not self._files:
            raise UserError(f"{path} is not a bag: it has no .mcap, .db3 or .bag file")
        if not self._read_metadata():
            for _, storage in self._storages():
                for channel in storage.channels.values():
                    self.types[channel.topic] = channel.type
                    self.counts[channel.topic] += channel.count

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        count = 0
        for file, storage in self._storages():
            with _explained(file):
                wanted = {
                    key: (channel, deserialiser(channel))
                    for key, channel in storage.channels.items()
                    if channel.topic in topics
                }
                for arrival, key, data in storage.messages(wanted) if wanted else ():
                    channel, deserialise = wanted[key]
                    try:
                        packed = channel.encoding == "cdr" and data[:4] == _ZSTD
                        message = deserialise(zstandard.decompress(data) if packed else data)
                    except Exception:  # Generated code fails on damaged bytes in many ways.
                        message = BadMessage(f"the bytes of a {channel.type} are damaged")
                    count += 1
                    yield channel.topic, arrival, message
        declared = sum(self.counts[topic] for topic in topics)
        if count < declared:
            self.note_damage(f"it declares {declared} messages on the topics in use, but holds {count}")

    def _storages(self) -> Iterator[tuple[Path, Storage]]:
        """One part that cannot be opened does not cost the others."""
        failures = []
        for file in self._files:
            with ExitStack() as stack:
                try:
                    with _explained(file):
                        storage = stack.enter_context(open_storage(file))
                except UserError as error:
                    failures.append(error)
                    self.note_damage(str(error))
                    continue
                yield file, storage
                if storage.damage:
                    self.note_damage(f"{file.name} {storage.damage}")
        if len(failures) == len(self._files):
            raise failures[0]

    def _read_metadata(self) -> bool:
        """It spares opening every part twice. Returns whether it covers all the parts."""
        if not (file := self.path / "metadata.yaml").is_file():
            return False
        try:
            metadata = yaml.safe_load(file.read_bytes())["rosbag2_bagfile_information"]
            listed = {_plain_name(Path(name)) for name in metadata["relative_file_paths"]}
            topics = [
                (entry["topic_metadata"]["name"], entry["topic_metadata"]["type"], int(entry["message_count"]))
                for entry in metadata["topics_with_message_count"]
            ]
        except (yaml.YAMLError, KeyError, TypeError, ValueError):
            self.note_damage("metadata.yaml is damaged, so the storage files are read without it")
            return False
        parts = [part for part in self._files if _plain_name(part) in listed]
        for name in sorted(listed - set(map(_plain_name, parts))):
            self.note_damage(f"its part {name} is missing")
        if len(parts) < len(self._files):
            return False
        for topic, kind, count in topics:
            self.types[topic] = full_type(kind)
            self.counts[topic] += count
        return True


def storage_files(path: Path) -> list[Path]:
    """In the order of their numbers. A crash during compression leaves a part twice."""
    files = [file for file in path.iterdir() if is_visible(file.name)] if path.is_dir() else [path]
    found = [file for file in files if file.suffix.lower() in SUFFIXES]
    parts = {_plain_name(file): file for file in sorted(found, reverse=True)}
    return [parts[name] for name in sorted(parts, key=lambda name: (len(name), name))]


def _plain_name(file: Path) -> str:
    return file.name.removesuffix(".zstd")


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # Each storage format and compressor has errors of its own.
        raise UserError(
            f"cannot read the recording {file}: {' '.join(str(error).split()) or 'it is damaged'}"
        ) from None
