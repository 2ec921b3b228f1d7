"""Happenings that mean nothing: the sounds of a room, and aimless moves of the arm."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from multimodal_perception.binders import Observation
from multimodal_perception.recordings.media import read_sound
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import load_config
from multimodal_perception.signals.samples import Motion, Sound

RATE = 16_000


def noises(data: Path, seed: int) -> Iterator[Observation]:
    """In turn a sound alone, a move alone, and an unrelated sound and move together."""
    senses, random = build_senses(load_config()), np.random.default_rng([seed, 13])
    animals = [read_sound(file) for file in random.choice(np.array(sorted(data.glob("animals/audio/*/*"))), 120)]
    for index in count():
        things = {}
        if index % 3 != 1:
            things["audio"] = senses["audio"].whole(_sound(animals, random))
        if index % 3 != 0:
            things["joints"] = senses["joints"].whole(_move(senses["joints"].settings.names, random))
        yield things


def _sound(animals: list[Sound], random: np.random.Generator) -> Sound:
    time, rate = np.arange(round(random.uniform(0.15, 1.2) * RATE)) / RATE, RATE
    match random.integers(3):
        case 0:  # A knock.
            band = signal.butter(1, np.sort(random.uniform(60, 4000, 2)) + np.array([0, 50]), "bandpass", fs=RATE)
            samples = signal.lfilter(*band, random.normal(size=len(time))) * np.exp(-time / random.uniform(0.05, 0.5))
        case 1:  # A beep or a squeak.
            first, last = random.uniform(150, 3000, 2)
            samples = signal.chirp(time, first, time[-1], last) * signal.windows.tukey(len(time))
        case _:  # An animal, around some loud moment.
            animal = animals[random.integers(len(animals))]
            power = np.square(animal.samples, dtype=float)
            start = max(random.choice(len(power), p=power / power.sum()) - len(time) // 2, 0)
            samples, rate = animal.samples[start : start + len(time)], animal.rate
    return Sound(0, (0.3 * samples / np.abs(samples).max()).astype(np.float32), rate)


def _move(names: tuple[str, ...], random: np.random.Generator) -> Motion:
    steps = random.integers(100, 400)
    speeds = ndimage.gaussian_filter1d(random.normal(0, random.uniform(0.005, 0.03), (steps, len(names))), 15, axis=0)
    return Motion(names, np.arange(steps) / 100, random.uniform(-0.5, 0.5, len(names)) + speeds.cumsum(axis=0))
