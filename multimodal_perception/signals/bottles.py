"""YARP's bottles in their text form, which is how the bridge and yarpdatadumper both get them."""

import re
from typing import NamedTuple

import numpy as np

from multimodal_perception.signals.samples import Array

_SOUND = re.compile(r"(\d+) (\d+) ([12]) (\d+) \(([^()]*)\)")  # Frames, channels, bytes a sample, rate, samples.
# Up to YARP 3.8, a sound is an image with a row for each channel, and then the rate.
_OLD_SOUND = re.compile(r"\(\[mat\] \[mo16\] \(2 \d+ \d+ (\d+) (\d+)\) \{([^{}]*)\}\) \((\d+)\)")
_MEASURE = re.compile(r"\(\(([^()]*)\) [^()\s]+\)")  # One sensor's values, and their time.


class Chunk(NamedTuple):
    """Shaped like our AudioChunk: the channels are interleaved, with full scale at 1."""

    samples: Array
    sample_rate: int
    channels: int


def to_chunk(text: str) -> Chunk | None:
    """None if the bottle is no yarp::sig::Sound. ValueError if it is a damaged one."""
    if sound := _SOUND.match(text):
        frames, channels, _, rate = map(int, sound.groups()[:4])
        rows = np.array(sound[5].split(), np.int16).reshape(channels, frames)
    elif is_old_sound(text) and (sound := _OLD_SOUND.match(text)):
        frames, channels, rate = int(sound[1]), int(sound[2]), int(sound[4])
        padded = np.array(sound[3].split(), int).astype(np.uint8).view("<i2").reshape(channels, -1)
        rows = padded[:, :frames]
    else:
        return None
    return Chunk(rows.T.ravel() / np.float32(2**15), rate, channels)


def is_old_sound(text: str) -> bool:
    return text.startswith("([mat] [mo16]")


def is_measures(text: str) -> bool:
    """Whether it is multipleanalogsensorsserver's: for each kind of sensor, a list of (values) and a time."""
    return text.startswith(("()", "((("))


def to_values(text: str) -> Array:
    """Bare numbers, the first of several lists, or all the sensors' values. ValueError if it is none of those."""
    if is_measures(text):
        text = " ".join(_MEASURE.findall(text))
    elif text.startswith("("):
        text = text[1:].partition(")")[0]
    if not (words := text.split()):
        raise ValueError("no values")
    return np.array(words, float)
