"""Bags as other people's recorders write them: one short lesson, repeated, in each of several forms."""

import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from multimodal_perception.recordings.deserialisers import audio_common_types
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.samples import SECOND, Picture, Posture, Sample, Sound
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

_TYPES = audio_common_types(typed=True)
_INT16 = 8  # PortAudio's number for it.


class Form(NamedTuple):
    minutes: int
    pictures: str  # raw, jpeg or png.
    size: tuple[int, int] = (322, 240)
    picture_rate: int = 5
    joint_rate: int = 100
    zstd: bool = False

    def __str__(self) -> str:
        pictures = f"{self.size[0]}x{self.size[1]} {self.pictures} at {self.picture_rate} Hz"
        return f"{self.minutes} min, {pictures}, joints at {self.joint_rate} Hz{', zstd' * self.zstd}"


def bag_in(form: Form, data: Path, out: Path, seed: int) -> Path:
    """It is kept for the next run."""
    if (path := out / f"{form}, seed {seed}".replace(",", "").replace(" ", "_")).exists():
        return path
    rows, connections = sorted(_messages(form, _lesson(data, seed)), key=lambda row: row[0]), {}
    period = rows[-1][0] - rows[0][0] + SECOND // 100
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    if form.zstd:
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        for shift in range(0, 60 * form.minutes * SECOND, period):
            for arrival, stamp, topic, kind, body in rows:
                if shift + arrival - rows[0][0] > 60 * form.minutes * SECOND:
                    break
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=_TYPES)
                header = body[:4] + struct.pack("<iI", *divmod(stamp + shift, SECOND))
                writer.write(connections[topic], arrival + shift, header + body[12:])
    return path


@cache
def _lesson(data: Path, seed: int) -> list[tuple[str, int, Sample]]:
    return list(perform(exercises(load_material(data, "test"), 20, seed), seed))


def _messages(form: Form, lesson: list[tuple[str, int, Sample]]) -> Iterator[tuple[int, int, str, str, bytes]]:
    """Each as its arrival, stamp, topic, type and bytes."""

    def row(arrival: int, stamp: int, topic: str, message: Any) -> tuple[int, int, str, str, bytes]:
        return arrival, stamp, topic, message.__msgtype__, bytes(_TYPES.serialize_cdr(message, message.__msgtype__))

    pictures, postures = ([each for _, _, each in lesson if isinstance(each, kind)] for kind in (Picture, Posture))
    stamps = [each.stamp for each in pictures]
    for stamp in range(stamps[0], stamps[-1], SECOND // form.picture_rate):
        pixels = cv2.resize(pictures[np.searchsorted(stamps, stamp)].pixels, form.size)
        yield row(stamp, stamp, "/camera/image_raw", _image(Picture(stamp, pixels), form.pictures))
    names, known = list(postures[0].positions), np.array([each.stamp for each in postures])
    wanted = np.arange(known[0], known[-1], SECOND // form.joint_rate)
    joints = [np.interp(wanted - known[0], known - known[0], [each.positions[n] for each in postures]) for n in names]
    for stamp, values in zip(wanted.tolist(), np.transpose(joints).tolist(), strict=True):
        posture = Posture(stamp, dict(zip(names, values, strict=True)))
        yield row(stamp, stamp, "/joint_states", to_message(_build, posture, stamp))
    for _, arrival, sample in lesson:
        if isinstance(sample, Sound):
            yield row(arrival, sample.stamp, "/audio", _audio(sample))


def _image(picture: Picture, kind: str) -> Any:
    raw = to_message(_build, picture, picture.stamp)
    if kind == "raw":
        return raw
    data = cv2.imencode(f".{kind}", picture.pixels[..., ::-1])[1].ravel()
    return _build("sensor_msgs/msg/CompressedImage", header=raw.header, format=kind, data=data)


def _audio(sound: Sound) -> Any:
    fields = {f"{kind}_data": np.empty(0, kind) for kind in ("float32", "int32", "int8", "uint8")}
    data = _build("audio_common_msgs/msg/AudioData", int16_data=(sound.samples * 32767).astype(np.int16), **fields)
    info = _build(
        "audio_common_msgs/msg/AudioInfo", format=_INT16, channels=1, rate=sound.rate, chunk=len(sound.samples)
    )
    header = _build("std_msgs/msg/Header", stamp=_build("builtin_interfaces/msg/Time", sec=0, nanosec=0), frame_id="")
    audio = _build("audio_common_msgs/msg/Audio", audio_data=data, info=info)
    return _build("audio_common_msgs/msg/AudioStamped", header=header, audio=audio)


def _build(kind: str, /, **fields: Any) -> Any:
    return _TYPES.types[kind](**fields)
