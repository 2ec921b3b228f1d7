"""Message-shaped objects to samples. Fields are read by name, so rclpy's and rosbags' messages both fit."""

from typing import Any

import cv2
import numpy as np

from multimodal_perception.errors import BadMessage, TooEarly
from multimodal_perception.signals.images import CameraFormat, compressed_pixels, raw_pixels
from multimodal_perception.signals.mixing import Mixer
from multimodal_perception.signals.samples import SECOND, Array, Picture, Posture, Reading, Sound

SAMPLE_RATES = range(4_000, 384_001)

# GStreamer's names, as ros-drivers/audio_common reports them.
_PCM_FORMATS = {
    "S8": "i1", "U8": "u1", "S16LE": "<i2", "S16BE": ">i2", "U16LE": "<u2",
    "S32LE": "<i4", "S32BE": ">i4", "F32LE": "<f4", "F32BE": ">f4", "F64LE": "<f8",
}  # fmt: skip
# The fields of mgonzs13/audio_common, which fills one of them.
_PCM_FIELDS = {"int16_data": "i2", "float32_data": "f4", "int32_data": "i4", "int8_data": "i1", "uint8_data": "u1"}


def stamp_of(message: Any, arrival: int) -> int:
    """The header's time, or the time of arrival where the driver left it at zero."""
    header = getattr(message, "header", None)
    return (header and header.stamp.sec * SECOND + header.stamp.nanosec) or arrival


def to_posture(message: Any, arrival: int) -> Posture:
    """From sensor_msgs/JointState."""
    if len(message.name) != len(message.position):
        raise BadMessage(f"a joint state has {len(message.name)} names but {len(message.position)} positions")
    return Posture(stamp_of(message, arrival), dict(zip(message.name, message.position.tolist(), strict=True)))


def to_reading(message: Any, arrival: int) -> Reading:
    """From a std_msgs array, or a geometry_msgs Wrench or WrenchStamped."""
    wrench = getattr(message, "wrench", message)
    if hasattr(wrench, "force"):
        values = [getattr(part, axis) for part in (wrench.force, wrench.torque) for axis in "xyz"]
    else:
        values = message.data[message.layout.data_offset :]
    return Reading(stamp_of(message, arrival), np.array(values, float))


def to_picture(message: Any, arrival: int, camera: CameraFormat | None = None) -> Picture:
    """From sensor_msgs/Image or CompressedImage. The frames of one camera share one `camera`."""
    data, camera = np.frombuffer(message.data, np.uint8), camera or CameraFormat()
    try:
        if hasattr(message, "encoding"):
            pixels = raw_pixels(message, data, camera)
        else:
            pixels = compressed_pixels(data, getattr(message, "format", ""), camera)
    except (cv2.error, OSError) as error:
        raise BadMessage(f"an image cannot be decoded: {getattr(error, 'err', error)}") from None
    return Picture(stamp_of(message, arrival), pixels)


def to_sound(message: Any, arrival: int, info: Any = None, mixer: Mixer | None = None) -> Sound:
    """From our AudioChunk, either package named audio_common_msgs, NAO's AudioBuffer, or Int16MultiArray.

    Bare data need an `info`. The chunks of one microphone share a `mixer`.
    """
    audio = getattr(message, "audio", message)
    if hasattr(audio, "samples"):
        values, rate, channels = np.asarray(audio.samples, np.float32), audio.sample_rate, audio.channels
    elif hasattr(audio, "audio_data"):
        fields = (np.asarray(getattr(audio.audio_data, field), kind) for field, kind in _PCM_FIELDS.items())
        values, rate, channels = max(fields, key=len), audio.info.rate, audio.info.channels
    elif hasattr(audio, "frequency"):
        layout = audio.channel_map if hasattr(audio, "channel_map") else audio.channelMap  # Its name in ROS 1.
        values, rate, channels = np.asarray(audio.data, np.int16), audio.frequency, len(layout)
    else:
        values, rate, channels = _pcm_values(audio, info), info.sample_rate, info.channels
    if rate not in SAMPLE_RATES:
        raise BadMessage(f"a sample rate of {rate} Hz is outside {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz")
    if not 0 < channels < 256 or len(values) % channels:
        raise BadMessage(f"{len(values)} audio samples do not divide into {channels} channels")
    samples = _full_scale(values)
    if not np.isfinite(samples).all():
        raise BadMessage("an audio chunk holds NaN or infinity")
    if channels > 1:
        samples = (mixer or Mixer()).mix(samples.reshape(-1, channels), rate)
    # A chunk arrives once its last sample is recorded, and that is also when NAO's driver stamps it.
    duration = len(samples) * SECOND // rate
    if hasattr(audio, "frequency"):
        return Sound(stamp_of(message, arrival) - duration, samples, rate)
    return Sound(stamp_of(message, arrival - duration), samples, rate)


def starts_mp3(message: Any) -> bool:
    """Whether bare audio bytes begin with an ID3 tag or an MPEG layer III frame."""
    audio = getattr(message, "audio", message)
    head = b"" if hasattr(audio, "layout") or hasattr(audio, "frequency") else bytes(getattr(audio, "data", b"")[:3])
    return head == b"ID3" or (len(head) == 3 and head[0] == 0xFF and head[1] & 0xE6 == 0xE2 and 0 < head[2] >> 4 < 15)


def _pcm_values(audio: Any, info: Any) -> Array:
    if not hasattr(audio, "data"):
        raise BadMessage("this AudioData carries no sample rate; use the driver's AudioStamped topic")
    if hasattr(audio, "layout"):
        if info is None:
            raise BadMessage("an Int16MultiArray states no sample rate; set the sense's pcm_rate and pcm_channels")
        return np.asarray(audio.data, np.int16)
    if info is None:
        raise TooEarly(
            "AudioData came with no AudioInfo, so its sample rate and channels are unknown; "
            "publish or record audio_info, or set the sense's pcm_rate and pcm_channels"
        )
    if info.coding_format.lower() not in ("wave", "wav", "pcm", "raw", ""):
        raise BadMessage(f"the audio is coded as {info.coding_format}; start audio_capture with format:=wave")
    if info.sample_format.upper() not in _PCM_FORMATS:
        raise BadMessage(f"the sample format {info.sample_format!r} is not one of {', '.join(_PCM_FORMATS)}")
    kind = np.dtype(_PCM_FORMATS[info.sample_format.upper()])
    if len(audio.data) % kind.itemsize:
        raise BadMessage(f"{len(audio.data)} bytes of audio are not whole {info.sample_format} samples")
    return np.frombuffer(audio.data, kind)


def _full_scale(values: Array) -> Array:
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    scaled = values.astype(np.float32) / 2.0 ** (8 * values.itemsize - 1)
    return scaled - 1 if values.dtype.kind == "u" else scaled
