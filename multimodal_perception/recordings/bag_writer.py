"""Writes a compressed ROS 2 bag."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.samples import Sample


@contextmanager
def bag_writer(path: Path) -> Iterator[Callable[[str, int, Sample], None]]:
    """Writes each (topic, time of arrival, sample) to a new folder."""
    if path.exists():
        raise UserError(f"{path} exists already, and a recording is never overwritten")
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    types, connections = known_types(), {}

    def write(topic: str, arrival: int, sample: Sample) -> None:
        message = to_message(build, sample, sample.stamp)
        if topic not in connections:
            connections[topic] = writer.add_connection(f"/{topic.lstrip('/')}", message.__msgtype__, typestore=types)
        writer.write(connections[topic], arrival, types.serialize_cdr(message, message.__msgtype__))

    with writer:
        yield write
