"""Reads ROS 1 and ROS 2 bags, one message at a time."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.recordings.types import known_types

log = logging.getLogger(__name__)

_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")


class Bag:
    """A bag's folder, or one storage file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        if not path.exists():
            raise UserError(f"there is no recording at {path}")
        with self._explained():
            metadata = self._metadata()
            self._files = self._storage_files(metadata)
            self._packed = metadata.get("compression_mode", "").lower() == "message"
            for entry in metadata.get("topics_with_message_count", []):
                self._declare(entry["topic_metadata"]["name"], entry["topic_metadata"]["type"], entry["message_count"])
            for file in [] if metadata else self._files:
                with _storage(file) as reader:
                    for connection in reader.connections:
                        self._declare(connection.topic, connection.msgtype, connection.msgcount)

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Each (topic, time of arrival, message). One that cannot be deserialised comes as a BadMessage."""
        count = 0
        with self._explained():
            for file in self._files:
                with _storage(file) as reader:
                    wanted = [connection for connection in reader.connections if connection.topic in topics]
                    decoders = {each.id: _decoder(each, isinstance(reader, rosbag1.Reader)) for each in wanted}
                    for connection, arrival, data in reader.messages(wanted) if wanted else ():
                        try:
                            message = decoders[connection.id](zstandard.decompress(data) if self._packed else data)
                        except Exception:  # Generated code fails on damaged bytes in many ways.
                            message = BadMessage(f"the bytes of a {connection.msgtype} are damaged")
                        count += 1
                        yield connection.topic, arrival, message
        declared = sum(self.counts[topic] for topic in topics)
        if count < declared:
            log.warning("%s declares %d messages on the topics in use, but holds %d", self.path, declared, count)

    def _declare(self, topic: str, type_name: str, count: int) -> None:
        self.types[topic] = type_name
        self.counts[topic] += count

    def _metadata(self) -> dict[str, Any]:
        file = self.path / "metadata.yaml"
        return yaml.safe_load(file.read_bytes())["rosbag2_bagfile_information"] if file.is_file() else {}

    def _storage_files(self, metadata: dict[str, Any]) -> list[Path]:
        # rosbags can skip a folder's every message in silence, where it reads the files themselves.
        if metadata:
            return [self.path / Path(name).name for name in metadata["relative_file_paths"]]
        found = self.path.iterdir() if self.path.is_dir() else [self.path]
        files = sorted((file for file in found if file.suffix in _SUFFIXES), key=lambda file: (len(file.name), file))
        if not files:
            raise UserError(f"{self.path} is not a bag: expected a folder or file of .mcap, .db3 or .bag")
        return files

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # Each storage format and compressor has errors of its own.
            raise UserError(f"cannot read the recording {self.path}: {' '.join(str(error).split())}") from None


@contextmanager
def _storage(file: Path) -> Iterator[rosbag1.Reader | rosbag2.Reader]:
    with ExitStack() as stack:
        if file.suffix == ".zstd":
            plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
            with file.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            file = plain
        with rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file) as reader:
            yield reader


def _decoder(connection: Connection, is_ros1: bool) -> Callable[[bytes], Any]:
    """A bag's own definition of a type comes first: two different packages are named audio_common_msgs."""
    definition, store = connection.msgdef, get_typestore(Stores.EMPTY)
    if definition.format == MessageDefinitionFormat.NONE or not definition.data:
        store = known_types()
        if connection.msgtype not in store.types:
            raise UserError(f"the recording has no definition of {connection.msgtype}, the type of {connection.topic}")
    elif definition.format == MessageDefinitionFormat.MSG:
        store.register(get_types_from_msg(definition.data, connection.msgtype))
    else:
        parts = [part.removeprefix("IDL: ").partition("\n")[2] for part in definition.data.split("=" * 80 + "\n")[1:]]
        store.register({name: fields for idl in parts for name, fields in get_types_from_idl(idl).items()})
    return partial(store.deserialize_ros1 if is_ros1 else store.deserialize_cdr, typename=connection.msgtype)
