"""The bytes of raw and compressed images to 8-bit RGB."""

import io
import re
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import Image

from multimodal_perception.errors import BadMessage
from multimodal_perception.signals.samples import Array

MAX_PIXELS = 8192 * 4320

# Layout: (channels, conversion to RGB). OpenCV names a Bayer pattern by its second row.
_LAYOUTS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
# Encoding: (bytes a value, channels, conversion to RGB).
_PACKED = {
    **{f"{name}{8 * size}": (size, *layout) for size in (1, 2) for name, layout in _LAYOUTS.items()},
    **{
        f"{8 * size}uc{_LAYOUTS[name][0]}": (size, *_LAYOUTS[name])
        for size in (1, 2)
        for name in ("mono", "bgr", "bgra")
    },
    **dict.fromkeys(("uyvy", "yuv422"), (1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (1, 2, cv2.COLOR_YUV2RGB_YUY2)),
}
# Encoding: the size of the brightness plane and the colour plane below it, relative to the first.
_PLANAR = {"nv12": 1.5, "nv21": 1.5, "nv24": 3.0}
_BT601 = np.array([[1.164, 0, 1.596], [1.164, -0.391, -0.813], [1.164, 2.018, 0]])  # As OpenCV converts NV12.
_YUV_TO_RGB = np.column_stack([_BT601, -_BT601 @ [16, 128, 128]])
_FORMAT = re.compile(r"(\w+) *; *\w+ compressed *(\w*)")  # See sensor_msgs/CompressedImage.
_SIGNATURES = {b"\xff\xd8\xff": "JPEG", b"\x89PNG": "PNG"}
_ALIGNMENTS = [2**power for power in range(6, 13)]


class CameraFormat:
    """What one camera's frames have shown.

    `bits` is how many of 16 it fills. No message states that, so it is the most that any frame has needed.
    `header` is the start of its latest compressed frame. The same again needs no check, which takes half as long as
    decoding does.
    """

    def __init__(self) -> None:
        self.bits, self.header = 8, b""

    def to_bytes(self, values: Array) -> Array:
        if values.itemsize == 1:
            return values
        stride = max(min(values.shape[:2]) // 48, 1) | 1  # Odd, to meet every colour of a mosaic.
        sample = np.sort(np.atleast_3d(values)[::stride, ::stride, :3], axis=None)
        needed = int(sample[-1 - len(sample) // 500]).bit_length()  # A few hot pixels do not count.
        self.bits = max(self.bits, needed + needed % 2)
        return np.minimum(values >> self.bits - 8, 255).astype(np.uint8)


def raw_pixels(message: Any, data: Array, camera: CameraFormat) -> Array:
    """From sensor_msgs/Image."""
    height, width, encoding = message.height, message.width, message.encoding.lower()
    if encoding not in _PACKED and encoding not in _PLANAR:
        raise BadMessage(f"the image encoding {encoding!r} is not one of {', '.join(sorted(_PACKED | _PLANAR))}")
    _check_size(width, height)
    if encoding in _PLANAR:
        return _planar_pixels(message, data, encoding)
    size, channels, conversion = _PACKED[encoding]
    row = width * channels * size
    step = max(message.step or len(data) // height, row)
    if len(data) != row * height:
        _check_length(message, data, row, step * height)
    rows = np.ascontiguousarray(data[: step * height].reshape(height, step)[:, :row])
    values = rows if size == 1 else rows.view(">u2" if message.is_bigendian else "<u2")
    pixels = camera.to_bytes(values.reshape(height, width, channels))
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def compressed_pixels(data: Array, stated: str, camera: CameraFormat) -> Array:
    """From the `data` and the `format` of a sensor_msgs/CompressedImage."""
    if "compressedDepth" in stated:
        raise BadMessage("the images are compressed depth maps; choose the camera's colour or grey topic")
    if not camera.header or data[: len(camera.header)].tobytes() != camera.header:
        with open_image(data) as image:
            if image.has_transparency_data:
                return on_paper(image)
            if image.format == "JPEG":
                camera.header = data[: image.fp.tell()].tobytes()  # type: ignore[attr-defined]
    values = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if values is None:
        raise BadMessage("a compressed image is damaged")
    if values.dtype.kind != "u" or values.itemsize > 2:
        raise BadMessage(f"an image holds {values.dtype} values, and only those of 8 or 16 bits can be read")
    original, stored = match.groups() if (match := _FORMAT.match(stated.lower())) else ("", "")
    if values.ndim == 2:
        layout = original if original.startswith("bayer") and original in _PACKED else "mono8"
    else:
        layout = "rgb8" if (stored or original).startswith("rgb") else "bgr8"
    pixels, conversion = camera.to_bytes(values), _PACKED[layout][2]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def open_image(data: Array) -> Image.Image:
    """Only its header is read, so that one past the limit takes no memory."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(data.data))
    except Image.DecompressionBombError:
        raise BadMessage(f"an image is far too large: the limit is {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError):
        raise BadMessage("a compressed image is damaged, or of an unknown format") from None
    _check_size(*image.size)
    return image


def on_paper(image: Image.Image) -> Array:
    """As RGB, with white behind whatever is transparent."""
    paper = Image.new("RGBA", image.size, "white")
    return np.array(Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB"))


def _planar_pixels(message: Any, data: Array, encoding: str) -> Array:
    height, width, lines = message.height, message.width, int(message.height * _PLANAR[encoding])
    # Some drivers state the whole buffer over the height as the step.
    step = max(message.step if 0 < message.step * lines <= len(data) else len(data) // lines, width)
    if len(data) < step * lines:
        _check_length(message, data, width, step * lines)
    planes = data[: step * lines].reshape(lines, step)
    if encoding != "nv24":
        return cv2.cvtColor(planes[:, :width], cv2.COLOR_YUV2RGB_NV12 if encoding == "nv12" else cv2.COLOR_YUV2RGB_NV21)
    colours = planes[height:].reshape(height, step, 2)
    return cv2.transform(np.dstack([planes[:height, :width], colours[:, :width]]), _YUV_TO_RGB)


def _check_size(width: int, height: int) -> None:
    if not width * height:
        raise BadMessage(f"an image of {width}x{height} is empty")
    if width * height > MAX_PIXELS:
        raise BadMessage(f"an image of {width}x{height} is too large: the limit is {MAX_PIXELS:,} pixels")


def _check_length(message: Any, data: Array, row: int, needed: int) -> None:
    """Refuse a buffer that is too short, or whose length fits another encoding better than padded rows."""
    wrong = f"an image is not in its stated encoding, {message.encoding}"
    for signature, kind in _SIGNATURES.items():
        if data[: len(signature)].tobytes() == signature:
            raise BadMessage(f"{wrong}: it is a {kind} file, which belongs in a CompressedImage")
    step, each = len(data) / message.height, len(data) / (message.width * message.height)
    padded = len(data) >= needed and (step - row < _ALIGNMENTS[0] or any(step == row + -row % a for a in _ALIGNMENTS))
    if each in (1, 1.5, 2, 3, 4, 6, 8) and step != row and not padded:
        raise BadMessage(f"{wrong}: it holds {each:g} bytes a pixel; correct the driver's encoding")
    if len(data) < needed:
        raise BadMessage(
            f"an image buffer is too short: {message.width}x{message.height} {message.encoding} "
            f"needs {needed} bytes, not {len(data)}"
        )
