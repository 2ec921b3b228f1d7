"""Message-shaped objects to samples. Fields are read by name, so rclpy's and rosbags' messages both fit."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from multimodal_perception.errors import BadMessage, TooEarly
from multimodal_perception.signals.samples import SECOND, Array, Picture, Posture, Reading, Sound

MAX_PIXELS = 8192 * 4320
SAMPLE_RATES = range(4_000, 384_001)

# Encoding: (bytes a value, channels, conversion to RGB). OpenCV names a Bayer pattern by its second row.
_IMAGE_ENCODINGS = {
    "rgb8": (1, 3, None),
    "rgb16": (2, 3, None),
    "8uc3": (1, 3, cv2.COLOR_BGR2RGB),
    "8uc4": (1, 4, cv2.COLOR_BGRA2RGB),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
    "8uc1": (1, 1, cv2.COLOR_GRAY2RGB),
    "yuv422": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
} | {
    f"{name}{8 * depth}": (depth, channels, conversion)
    for depth in (1, 2)
    for name, channels, conversion in [
        ("bgr", 3, cv2.COLOR_BGR2RGB),
        ("rgba", 4, cv2.COLOR_RGBA2RGB),
        ("bgra", 4, cv2.COLOR_BGRA2RGB),
        ("mono", 1, cv2.COLOR_GRAY2RGB),
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
    ]
}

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


def to_picture(message: Any, arrival: int) -> Picture:
    """From sensor_msgs/Image or CompressedImage."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        pixels = _raw_pixels(message, data) if hasattr(message, "encoding") else _compressed_pixels(data)
    except (cv2.error, OSError) as error:
        raise BadMessage(f"an image cannot be decoded: {getattr(error, 'err', error)}") from None
    return Picture(stamp_of(message, arrival), pixels)


def _compressed_pixels(data: Array) -> Array:
    try:
        with Image.open(io.BytesIO(data.data)) as header:  # It reads no pixels.
            width, height, transparent = *header.size, header.has_transparency_data
    except (OSError, ValueError, Image.DecompressionBombError):
        raise BadMessage("a compressed image is damaged, of an unknown format, or far too large") from None
    _check_size(width, height)
    if transparent:  # A drawing on nothing is a drawing on paper.
        with Image.open(io.BytesIO(data.data)) as drawing:
            paper = Image.new("RGBA", drawing.size, "white")
            return np.array(Image.alpha_composite(paper, drawing.convert("RGBA")).convert("RGB"))
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR)
    if pixels is None:
        raise BadMessage("a compressed image is damaged")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def _check_size(width: int, height: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise BadMessage(f"an image of {width}x{height} is empty, or over the limit of {MAX_PIXELS:,} pixels")


def _raw_pixels(message: Any, data: Array) -> Array:
    height, width, encoding = message.height, message.width, message.encoding.lower()
    if encoding not in _IMAGE_ENCODINGS:
        raise BadMessage(f"the image encoding {encoding!r} is not one of {', '.join(sorted(_IMAGE_ENCODINGS))}")
    _check_size(width, height)
    depth, channels, conversion = _IMAGE_ENCODINGS[encoding]
    row = width * channels * depth
    if encoding.startswith("nv"):
        height += height // 2  # The colour plane lies below the brightness.
    step = max(message.step or len(data) // height, row)
    if len(data) < step * height:
        raise BadMessage(
            f"an image buffer is too short: {width}x{height} {encoding} needs {step * height} bytes, not {len(data)}"
        )
    rows = data[: step * height].reshape(height, step)[:, :row]
    if depth == 2:
        rows = rows[:, 0 if message.is_bigendian else 1 :: 2]  # The high byte of each value.
    pixels = np.ascontiguousarray(rows).reshape(height, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def to_sound(message: Any, arrival: int, info: Any = None) -> Sound:
    """From our AudioChunk, either package named audio_common_msgs, or Int16MultiArray. Bare data need an `info`."""
    audio = getattr(message, "audio", message)
    if hasattr(audio, "samples"):
        values, rate, channels = np.asarray(audio.samples, np.float32), audio.sample_rate, audio.channels
    elif hasattr(audio, "audio_data"):
        fields = (np.asarray(getattr(audio.audio_data, field), kind) for field, kind in _PCM_FIELDS.items())
        values, rate, channels = max(fields, key=len), audio.info.rate, audio.info.channels
    else:
        values, rate, channels = _pcm_values(audio, info), info.sample_rate, info.channels
    if rate not in SAMPLE_RATES:
        raise BadMessage(f"a sample rate of {rate} Hz is outside {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz")
    if channels < 1 or len(values) % channels:
        raise BadMessage(f"{len(values)} audio samples do not divide into {channels} channels")
    samples = _full_scale(values)
    if not np.isfinite(samples).all():
        raise BadMessage("an audio chunk holds NaN or infinity")
    if channels > 1:
        samples = samples.reshape(-1, channels) @ np.full(channels, 1 / channels, np.float32)
    # A chunk with no stamp arrives once its last sample is recorded.
    return Sound(stamp_of(message, arrival - len(samples) * SECOND // rate), samples, rate)


def starts_mp3(message: Any) -> bool:
    """Whether bare audio bytes begin with an ID3 tag or an MPEG layer III frame."""
    audio = getattr(message, "audio", message)
    head = b"" if hasattr(audio, "layout") else bytes(getattr(audio, "data", b"")[:3])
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
