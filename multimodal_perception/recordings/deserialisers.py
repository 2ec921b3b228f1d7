"""A channel's bytes to messages."""

import re
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.storage import Channel
from multimodal_perception.recordings.types import known_types
from multimodal_perception.signals.encoding import JOINT_STATE
from multimodal_perception.signals.percept import PERCEPT

Deserialise: TypeAlias = Callable[[Any], Any]

_STAMP = struct.Struct("<4xiI")
_EMPTY = np.empty(0)

# For old bags, which hold no definitions. Two packages share the name audio_common_msgs; only one has AudioStamped.
_BYTES = {
    "AudioData": "uint8[] data",
    "AudioInfo": "uint8 channels\nuint32 sample_rate\nstring sample_format\nuint32 bitrate\nstring coding_format",
    "AudioDataStamped": "std_msgs/Header header\nAudioData audio",
}
_TYPED = {
    "AudioData": "\n".join(f"{kind}[] {kind}_data" for kind in ("float32", "int32", "int16", "int8", "uint8")),
    "AudioInfo": "int32 format\nint32 channels\nint32 rate\nint32 chunk",
    "Audio": "AudioData audio_data\nAudioInfo info",
    "AudioStamped": "std_msgs/Header header\nAudio audio",
}
_AUDIO_BUFFER = "std_msgs/Header header\nuint16 frequency\nuint8[] channel_map\nint16[] data"


def deserialiser(channel: Channel) -> Deserialise:
    if channel.encoding not in ("cdr", "ros1"):
        raise UserError(f"{channel.topic} is encoded as {channel.encoding}, and only ROS messages can be read")
    store = _types_of(channel)
    if channel.type not in store.types:
        raise UserError(f"the recording has no definition of {channel.type}, the type of {channel.topic}")
    if channel.encoding == "ros1":
        return partial(store.deserialize_ros1, typename=channel.type)
    if channel.type == PERCEPT and not channel.definition:
        return _percept
    return _JointStates(store) if channel.type == JOINT_STATE else partial(store.deserialize_cdr, typename=channel.type)


def audio_common_types(typed: bool) -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in (_TYPED if typed else _BYTES).items():
        store.register(get_types_from_msg(text, f"audio_common_msgs/msg/{name}"))
    return store


def naoqi_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(_AUDIO_BUFFER, "naoqi_bridge_msgs/msg/AudioBuffer"))
    return store


def _percept(data: Any) -> Any:
    """With no definition to say so, it may end before `episode`, the three lists and `neuron`."""
    try:
        return known_types().deserialize_cdr(data, PERCEPT)
    except SerdeError:
        return known_types().deserialize_cdr(bytes(data) + bytes(-len(data) % 4 + 4 * 4) + b"\xff" * 4, PERCEPT)


def _types_of(channel: Channel) -> Typestore:
    """The standard types have never changed their layout, but the text that describes them has, in many ways."""
    standard = _standard_types(channel.encoding)
    if channel.type in standard.types and (channel.encoding == "cdr" or not channel.definition):
        return standard
    if not channel.definition:
        if channel.type.startswith("audio_common_msgs/"):
            return audio_common_types(channel.type.endswith("/AudioStamped"))
        return naoqi_types() if channel.type.startswith("naoqi_bridge_msgs/") else known_types()
    if re.search(r"^\s*module \w+\s*{", channel.definition, re.MULTILINE):
        parts = re.split(r"^={80}\n.*\n", re.sub(r"(?m)^#include.*", "", channel.definition), flags=re.MULTILINE)
        types = {name: fields for part in parts if part.strip() for name, fields in get_types_from_idl(part).items()}
    else:
        types = get_types_from_msg(channel.definition, channel.type)
    store = get_typestore(Stores.EMPTY)
    # A definition may leave out the header that it refers to.
    headers = {
        name: each for name, each in standard.fielddefs.items() if name.startswith(("builtin_", "std_msgs/msg/H"))
    }
    store.register(types | headers if channel.encoding == "cdr" else headers | types)
    return store


@cache
def _standard_types(encoding: str) -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_JAZZY)


class _JointStates:
    """Nearly every joint state repeats the names of one before it, and parsing them is half of reading a bag.

    Such a repeat gives only its stamp and its positions.
    """

    def __init__(self, store: Typestore) -> None:
        self._store = store
        self._kinds = [
            store.types[name] for name in (JOINT_STATE, "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
        ]
        self._layouts: dict[int, tuple[bytes, int, Any]] = {}

    def __call__(self, data: Any) -> Any:
        names, start, like = self._layouts.get(len(data), (b"", 0, None))
        if like and data[_STAMP.size : start] == names:
            state, header, time = self._kinds
            positions = np.frombuffer(data, "<f8", len(like.position), start)
            stamped = header(time(*_STAMP.unpack_from(data)), like.header.frame_id)
            return state(stamped, like.name, positions, _EMPTY, _EMPTY)
        message: Any = self._store.deserialize_cdr(bytes(data), JOINT_STATE)
        if data[1] == 1 and len(self._layouts) < 100:  # Little-endian CDR, which aligns from byte 4.
            end = _after(_STAMP.size, [message.header.frame_id])
            end = _after(_after(end, []) + 4, message.name) + 4
            start = end + (4 - end) % 8
            self._layouts[len(data)] = bytes(data[_STAMP.size : start]), start, message
        return message


def _after(offset: int, texts: list[str]) -> int:
    for text in texts:
        offset += -offset % 4 + 4 + len(text.encode()) + 1
    return offset + -offset % 4
