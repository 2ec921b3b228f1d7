"""Pictures as cameras and image_transport send them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image
from support import message

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.vision.garbling import garbling
from multimodal_perception.signals.decoding import to_picture
from multimodal_perception.signals.images import CameraFormat

ORANGE = [200, 100, 30]
VIEW = cv2.resize(np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8), (320, 240))
VIEW = cv2.addWeighted(VIEW, 0.4, cv2.cvtColor(VIEW[..., 0], cv2.COLOR_GRAY2RGB), 0.6, 0)


def raw(rows, encoding, depth=None, **changes):
    fields = {"height": len(rows), "width": rows.shape[1], "step": rows[0].nbytes, "is_bigendian": False} | changes
    return to_picture(message(data=rows.tobytes(), encoding=encoding, **fields), 0, depth).pixels


def compressed(values, stated):
    """OpenCV writes the channels as it is given them, which is all that the publisher does."""
    return to_picture(message(data=cv2.imencode(".png", values)[1], format=stated), 0).pixels


def mosaic(pixels, pattern):
    rows, columns = np.indices(pixels.shape[:2])
    return pixels[rows, columns, np.reshape(["rgb".index(each) for each in pattern], (2, 2))[rows % 2, columns % 2]]


@pytest.mark.parametrize("encoding", ["mono16", "16UC1"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_any_number_of_bits_in_sixteen_gives_the_same_picture(encoding, bits):
    values = VIEW[..., 0].astype("<u2") << bits - 8
    values[5, 5] = 65535  # A hot pixel.
    assert np.array_equal(raw(values, encoding)[6:, :, 0], VIEW[6:, :, 0])


def test_a_dark_frame_of_a_camera_stays_dark():
    depth, values = CameraFormat(), VIEW[..., 0].astype("<u2") << 4
    assert raw(values, "mono16", depth).max() == VIEW[..., 0].max()
    assert raw(values >> 4, "mono16", depth).max() == VIEW[..., 0].max() >> 4


def test_nv24_is_read():
    yuv = cv2.cvtColor(np.full((4, 6, 3), ORANGE, np.uint8), cv2.COLOR_RGB2YUV_I420).ravel()[[0, 24, 30]]
    planes = np.append(np.full(24, yuv[0]), np.tile(yuv[1:], 24)).reshape(12, 6)
    assert raw(planes, "nv24", height=4).reshape(-1, 3).tolist() == [pytest.approx(ORANGE, abs=2)] * 24


@pytest.mark.parametrize(
    ("stated", "order"),
    [
        ("png", -1),
        ("", -1),
        ("rgb8; png compressed bgr8", -1),
        ("bgr8; png compressed bgr8", -1),
        ("rgb8; png compressed rgb8", 1),
        ("rgb8; png compressed ", 1),
    ],
)
def test_the_format_of_a_compressed_image_gives_its_channel_order(stated, order):
    assert compressed(np.full((4, 4, 3), ORANGE[::order], np.uint8), stated)[0, 0].tolist() == ORANGE


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize(("kind", "spare"), [("u1", 0), ("u2", 4)])
def test_a_compressed_mosaic_comes_in_colour(pattern, kind, spare):
    values = mosaic(np.full((8, 8, 3), ORANGE, kind), pattern) << spare
    assert compressed(values, f"bayer_{pattern}{8 * values.itemsize}; png compressed ")[4, 4].tolist() == ORANGE


@pytest.mark.parametrize(
    ("decode", "cause"),
    [
        (lambda: raw(VIEW, "mono8"), "not in its stated encoding, mono8: it holds 3 bytes a pixel"),
        (lambda: raw(VIEW[..., 0], "rgb8"), "not in its stated encoding, rgb8: it holds 1 bytes a pixel"),
        (lambda: raw(cv2.imencode(".jpg", VIEW)[1].reshape(1, -1), "rgb8", height=240, width=320), "it is a JPEG file"),
        (lambda: compressed(VIEW, "16UC1; compressedDepth png"), "depth maps"),
        (lambda: raw(VIEW, "rgb8", height=9000, width=9000), "too large"),
    ],
)
def test_a_picture_that_cannot_be_what_it_says_is_refused(decode, cause):
    with pytest.raises(BadMessage, match=cause):
        decode()


@pytest.mark.parametrize("side", [7000, 14_000])
def test_a_compressed_picture_past_the_limit_is_called_too_large(side):
    Image.new("1", (side, side)).save(file := io.BytesIO(), "PNG")
    with pytest.raises(BadMessage, match="too large"):
        to_picture(message(data=file.getvalue()), 0)


@pytest.mark.parametrize(
    ("rows", "encoding", "sign"),
    [
        (mosaic(VIEW, "grbg"), "mono8", "columns alternate"),
        (cv2.cvtColor(VIEW, cv2.COLOR_RGB2YUV_YUY2), "uyvy", "YUV that is labelled"),
        (np.random.default_rng(0).normal(200.0 * VIEW[..., 0], 100).clip(0).astype(">u2"), "mono16", "byte order"),
    ],
)
def test_a_picture_of_the_right_length_in_the_wrong_encoding_is_noticed(rows, encoding, sign):
    assert garbling(raw(VIEW, "rgb8")) is None
    assert sign in garbling(raw(rows, encoding))
