"""A room lesson as a bag with its labels."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.labels import LABELS_FILE, RoomLabel, write_labels
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.signals.encoding import AUDIO_CHUNK, to_header, to_message
from multimodal_perception.signals.samples import Picture, Sample
from multimodal_perception.simulation.room import Showing, label_of, perform

_COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
_TOPICS = {"vision": ("/camera/image_raw/compressed", _COMPRESSED_IMAGE), "audio": ("/audio", AUDIO_CHUNK)}
_JPEG_QUALITY = 85


def record_room(path: Path, lesson: Iterable[Showing], seed: int, advance: Callable[[], object] = lambda: None) -> None:
    """`advance` is called after each showing."""
    if path.exists():
        raise UserError(f"{path} exists already, and a recording is never overwritten")
    labels: list[RoomLabel] = []

    def labelled() -> Iterator[Showing]:
        for showing in lesson:
            labels.append(label_of(showing))
            yield showing
            advance()

    types, writer = known_types(), Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        connections = {kind: writer.add_connection(*topic, typestore=types) for kind, topic in _TOPICS.items()}
        for kind, arrival, sample in perform(labelled(), seed):
            writer.write(connections[kind], arrival, types.serialize_cdr(_message(sample), connections[kind].msgtype))
    write_labels(path / LABELS_FILE, labels)


def _message(sample: Sample) -> Any:
    """Frames are JPEG, since no lossless compression shrinks sensor noise."""
    if not isinstance(sample, Picture):
        return to_message(build, sample, sample.stamp)
    pixels = cv2.cvtColor(sample.pixels, cv2.COLOR_RGB2BGR)
    _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    header = to_header(build, sample.stamp)
    return build(_COMPRESSED_IMAGE, header=header, format="bgr8; jpeg compressed bgr8", data=data.ravel())
