"""The ordinary faults of real sensors, as changes to a lesson's messages.

Each takes a random generator and the (arrival, message) rows of one topic, and gives new rows.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy.signal import istft, resample_poly, stft

from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.deserialisers import naoqi_types
from multimodal_perception.recordings.types import build
from multimodal_perception.signals.encoding import JOINT_STATE, to_header
from multimodal_perception.signals.samples import SECOND

TOPICS = {"joints": "/joint_states", "vision": "/camera/image_raw", "audio": "/audio"}
ACROSS, DOWN = np.meshgrid(np.linspace(-1, 1, 320, dtype=np.float32), np.linspace(-1, 1, 240, dtype=np.float32))
NOTHING = np.empty(0)


class Rows(Recording):
    """A recording in memory: the rows of each sense."""

    def __init__(self, rows):
        super().__init__("lesson")
        self.rows = rows
        for sense, each in rows.items():
            self.types[TOPICS[sense]], self.counts[TOPICS[sense]] = each[0][1].__msgtype__, len(each)

    def read(self, topics):
        rows = [(TOPICS[sense], *row) for sense, each in self.rows.items() for row in each]
        return iter(sorted((row for row in rows if row[0] in topics), key=lambda row: row[1]))


def stamp_of(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def restamped(rows, change):
    return [(arrival, replace(each, header=to_header(build, change(stamp_of(each))))) for arrival, each in rows]


def repainted(rows, change):
    """`change` takes the pixels and the time in seconds."""
    return [(at, replace(each, data=change(each.data.reshape(240, 320, 3), at / SECOND).ravel())) for at, each in rows]


def encoded(rows, encoding, convert):
    """`convert` takes the pixels, and gives rows of values."""
    converted = ((arrival, each, convert(each.data.reshape(240, 320, 3))) for arrival, each in rows)
    return [
        (arrival, replace(each, encoding=encoding, step=values[0].nbytes, data=values.view(np.uint8).ravel()))
        for arrival, each, values in converted
    ]


def moved(rows, change):
    """`change` takes the positions, as (messages, joints)."""
    positions = change(np.array([each.position for _, each in rows]))
    return [(arrival, replace(each, position=row)) for (arrival, each), row in zip(rows, positions, strict=True)]


def processed(rows, change):
    """`change` takes all the sound, and gives (frames,) or (frames, channels)."""
    sound = change(np.concatenate([each.samples for _, each in rows])).astype(np.float32)
    return [
        (arrival, replace(each, samples=chunk.ravel(), channels=chunk[0].size))
        for (arrival, each), chunk in zip(rows, np.split(sound, len(rows)), strict=True)
    ]


def shifted(pixels, across, down, degrees=0.0):
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1) + np.array([[0, 0, across], [0, 0, down]])
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def lit(pixels, gain):
    """By a number, or by one for each pixel."""
    return cv2.convertScaleAbs(pixels * np.atleast_3d(np.float32(gain)))


def gated(sound, share, hold, depth):
    """The gate opens for speech, and for this `share` of the noise's 10 ms frames. It stays open for `hold` more."""
    levels = np.sqrt(np.mean(sound.reshape(-1, 160) ** 2, axis=1))
    opens = levels > np.quantile(levels[levels < 1.6 * np.median(levels)], 1 - share)
    return sound * np.repeat(np.where(np.convolve(opens, np.ones(hold + 1))[: len(opens)] > 0, 1, depth), 160)


def suppressed(sound, strength):
    """By spectral subtraction, which leaves musical noise."""
    spectra = stft(sound, nperseg=512)[2]
    power = np.abs(spectra) ** 2 + 1e-30
    gain = np.sqrt(np.maximum(1 - strength * np.median(power, axis=1, keepdims=True) / np.log(2) / power, 0))
    return istft(spectra * gain, nperseg=512)[1][: len(sound)]


def tremor(random, rows):
    size = random.uniform(0.3, 2.5)
    return repainted(rows, lambda pixels, _: shifted(pixels, *random.normal(0, [size, size, 0.1])))


def sway(random, rows):
    size, pace = random.uniform(2, 6), random.uniform(1, 4)
    return repainted(rows, lambda pixels, time: shifted(pixels, size * np.sin(pace * time), size * np.cos(2 * time)))


def flicker(random, rows):
    depth = random.uniform(0.03, 0.15)
    return repainted(rows, lambda pixels, _: lit(pixels, random.uniform(1 - 2 * depth, 1)))


def uneven_light(random, rows):
    side, corners = random.uniform(-0.2, 0.2), random.uniform(0, 0.12)
    return repainted(rows, lambda pixels, _: lit(pixels, 0.85 + side * ACROSS - corners * (ACROSS**2 + DOWN**2)))


def passing_shadow(random, rows):
    pace = random.uniform(0.3, 1)
    return repainted(
        rows, lambda pixels, time: lit(pixels, 1 - 0.3 * np.exp(-((ACROSS - np.sin(pace * time)) ** 2 + DOWN**2) / 0.3))
    )


def few_bits(random, rows):
    spare = int(random.choice([2, 4, 6]))
    return encoded(rows, "rgb16", lambda pixels: pixels.astype("<u2") << spare)


def wrapping(_, rows):
    """The joints that pass through 0 are given from 0 to 2 pi."""
    return moved(rows, lambda all: np.where((all[:500].min(0) < 0) & (all[:500].max(0) > 0), all % (2 * np.pi), all))


def metres(random, rows):
    scale = random.uniform(0.05, 0.2)
    return moved(rows, lambda positions: positions * scale)


def glitches(random, rows):
    def change(positions):
        for row in random.choice(np.arange(10, len(positions) - 10, 10), 8, replace=False):
            positions[row : row + random.integers(1, 3), random.integers(7)] += random.choice([-0.3, 2, 1000])
        return positions

    return moved(rows, change)


def other_joints(random, rows):
    """Another arm on a clock of its own, and wheels that have turned far or give only velocities."""
    ahead, wheels = int(random.choice([0, 2, 300])) * SECOND, ["left_wheel", "right_wheel"]

    def others(arrival, state):
        arm = replace(state, name=[f"other_{name}" for name in state.name], position=np.full(7, np.nan))
        turned = np.full(2, 100 + arrival / SECOND) if arrival // SECOND % 2 else NOTHING
        base = build(
            JOINT_STATE, header=state.header, name=wheels, position=turned, velocity=np.ones(2), effort=NOTHING
        )
        return [*restamped([(arrival, arm)], lambda stamp: stamp + ahead), (arrival, base)]

    return [each for row in rows for each in [*others(*row), row]]


def antiphase(random, rows):
    signs = [[1, -1], [-1, 1], [1, -1, 1, -1], [1, 1, -1, -1]][random.integers(4)]
    return processed(rows, lambda sound: np.outer(sound, signs) + random.normal(0, 3e-4, (len(sound), len(signs))))


def noise_gate(random, rows):
    share, hold, depth = random.choice([0, 0.002]), random.choice([10, 30, 100]), random.choice([0, 0.03])
    return processed(rows, lambda sound: gated(sound, share, hold, depth))


def noise_suppressor(random, rows):
    strength = random.uniform(1, 3)
    return processed(rows, lambda sound: suppressed(sound, strength))


def nao(_, rows):
    """Four channels at 48 kHz, stamped at the end."""
    kind = naoqi_types().types["naoqi_bridge_msgs/msg/AudioBuffer"]

    def buffer(chunk):
        frames = resample_poly(chunk.samples.reshape(-1, chunk.channels), 3, 1, padtype="line")
        data = (np.tile(frames, 4 // chunk.channels).ravel().clip(-1, 1) * 32767).astype(np.int16)
        return kind(chunk.header, 48000, np.arange(4, dtype=np.uint8), data)

    return [(arrival, buffer(each)) for arrival, each in restamped(rows, lambda stamp: stamp + SECOND // 10)]


STAMPS = {
    "stuck": lambda _: 5 * SECOND,
    "whole seconds": lambda stamp: stamp // SECOND * SECOND,
    "microseconds for nanoseconds": lambda stamp: stamp // SECOND * SECOND + stamp % SECOND // 1000,
    "a thousand times slow": lambda stamp: stamp // 1000,
    "a thousand times fast": lambda stamp: stamp * 1000,
}


def bad_stamps(random, rows):
    return restamped(rows, list(STAMPS.values())[random.integers(len(STAMPS))])


def violent_shaking(random, rows):
    return repainted(rows, lambda pixels, _: shifted(pixels, *random.normal(0, [30, 30, 5])))


def wrong_encoding(_, rows):
    return encoded(rows, "uyvy", lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_YUY2))


def frozen(_, rows):
    """The driver repeats its first message."""
    return [(arrival, replace(rows[0][1], header=each.header)) for arrival, each in rows]


def spinning(_, rows):
    return moved(rows, lambda positions: positions + np.outer(np.arange(len(positions)) / 100, np.eye(7)[6]))


def drowned(random, rows):
    return processed(rows, lambda sound: 0.01 * sound + random.normal(0, 0.1, sound.shape))


def clipping(_, rows):
    return processed(rows, lambda sound: (30 * sound).clip(-1, 1))


# By sense, in the order in which they happen to a signal. The data still hold the answer through the first kind.
MILD = {
    "vision": [uneven_light, passing_shadow, flicker, sway, tremor, few_bits],
    "joints": [metres, glitches, wrapping, other_joints],
    "audio": [noise_suppressor, noise_gate, antiphase, nao],
}
SEVERE = {"vision": [frozen, violent_shaking], "joints": [frozen, spinning], "audio": [drowned, clipping]}
