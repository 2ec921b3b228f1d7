from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import T0, message

from multimodal_perception.errors import BadMessage
from multimodal_perception.recordings.types import build
from multimodal_perception.signals.decoding import to_picture, to_posture, to_sound
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.samples import SECOND, Picture, Posture, Sound

seeds, stamps = st.integers(0, 1000), st.integers(1, 2**31 * SECOND - 1)


def image(rows, encoding, width, padding=0, big=False):
    data = np.pad(np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), -1), ((0, 0), (0, padding)))
    return message(
        height=len(rows), width=width, encoding=encoding, step=data.shape[1], is_bigendian=big, data=data.ravel()
    )


@given(seeds, stamps, st.integers(1, 40), st.integers(1, 40))
def test_samples_survive_their_messages(seed, stamp, height, width):
    random = np.random.default_rng(seed)
    pixels, samples = random.integers(256, size=(height, width, 3), dtype=np.uint8), random.random(width, np.float32)
    posture = Posture(stamp, {f"joint{index}": random.normal() for index in range(height)})
    assert to_posture(to_message(build, posture, stamp), 0) == posture
    assert np.array_equal(to_picture(to_message(build, Picture(stamp, pixels), stamp), 0).pixels, pixels)
    sound = to_sound(to_message(build, Sound(stamp, samples, 8000), stamp), 0)
    assert (sound.stamp, sound.rate, sound.samples.tolist()) == (stamp, 8000, samples.tolist())


@given(seeds, st.sampled_from(["rgb", "bgr", "rgba", "bgra"]), st.sampled_from(["u1", "<u2", ">u2"]), st.integers(0, 7))
def test_channel_order_depth_and_padding_give_the_same_picture(seed, order, kind, padding):
    pixels = np.random.default_rng(seed).integers(256, size=(5, 7, 4))
    rows = (pixels[..., ["rgba".index(channel) for channel in order]] * (1 if kind == "u1" else 256)).astype(kind)
    decoded = to_picture(image(rows, f"{order}{8 * rows.itemsize}", 7, padding, kind[0] == ">"), 0)
    assert np.array_equal(decoded.pixels, pixels[..., :3])


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_give_the_right_colour(pattern):
    cell = np.array([{"r": 200, "g": 100, "b": 30}[letter] for letter in pattern], np.uint8).reshape(2, 2)
    assert to_picture(image(np.tile(cell, (4, 4)), f"bayer_{pattern}8", 8), 0).pixels[4, 4].tolist() == [200, 100, 30]


def test_a_compressed_image_is_rgb():
    data = cv2.imencode(".png", np.full((4, 4, 3), (30, 100, 200), np.uint8))[1]
    assert to_picture(message(data=data.ravel()), 0).pixels[0, 0].tolist() == [200, 100, 30]


def info(**changes):
    fields = {"sample_rate": 16000, "channels": 2, "sample_format": "S16LE", "coding_format": "wave"}
    return SimpleNamespace(**fields | changes)


def test_every_audio_message_gives_the_same_sound():
    stereo = np.array([16384, 0, -8192, -8192], np.int16)
    fields = dict.fromkeys(["float32_data", "int32_data", "int8_data", "uint8_data"], ()) | {"int16_data": stereo}
    for each, described in [
        (message(samples=stereo / 32768, sample_rate=16000, channels=2), None),
        (message(audio=SimpleNamespace(data=stereo.view(np.uint8))), info()),
        (SimpleNamespace(data=stereo.astype(">i2").view(np.uint8)), info(sample_format="S16BE")),
        (
            message(
                audio=SimpleNamespace(
                    audio_data=SimpleNamespace(**fields), info=SimpleNamespace(rate=16000, channels=2)
                )
            ),
            None,
        ),
    ]:
        sound = to_sound(each, T0 + 2 * SECOND // 16000, described)
        assert (sound.stamp, sound.rate, sound.samples.tolist()) == (T0, 16000, [0.25, -0.25])


def test_a_zero_stamp_becomes_the_time_of_arrival():
    assert to_posture(message(0, name=["a"], position=np.ones(1)), T0).stamp == T0


@pytest.mark.parametrize(
    ("decode", "cause"),
    [
        (lambda: to_picture(message(height=9, width=9, encoding="rgb8", step=27, data=bytes(10)), 0), "too short"),
        (lambda: to_picture(message(height=9, width=9, encoding="32FC1", step=36, data=b""), 0), "32fc1"),
        (lambda: to_picture(message(height=0, width=0, encoding="rgb8", step=0, data=b""), 0), "empty"),
        (lambda: to_picture(message(data=b"not a picture"), 0), "damaged"),
        (lambda: to_picture(message(data=b""), 0), "damaged"),
        (lambda: to_posture(message(name=["a", "b"], position=np.ones(1)), 0), "2 names but 1 positions"),
        (lambda: to_sound(message(samples=[np.nan], sample_rate=8000, channels=1), 0), "NaN"),
        (lambda: to_sound(message(samples=[0.0], sample_rate=0, channels=1), 0), "0 Hz"),
        (lambda: to_sound(message(samples=[0.0], sample_rate=8000, channels=2), 0), "2 channels"),
        (lambda: to_sound(SimpleNamespace(data=bytes(4)), 0), "no AudioInfo"),
        (lambda: to_sound(SimpleNamespace(data=bytes(4)), 0, info(coding_format="mp3")), "mp3"),
    ],
)
def test_a_bad_message_names_its_cause(decode, cause):
    with pytest.raises(BadMessage, match=cause):
        decode()
