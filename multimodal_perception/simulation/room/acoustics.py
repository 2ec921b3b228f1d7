"""Impulse responses of rooms. Each begins with its direct sound, so that word times stay true."""

from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.room.speech import RATE
from multimodal_perception.simulation.room.splits import required


def measured_responses(folder: Path) -> list[Array]:
    """The left ear's, for each direction in a SOFA file."""
    path = required(sorted(folder.glob("*.sofa")), folder)[0]
    try:
        import h5py
    except ImportError:
        raise UserError(f"reading {path} needs h5py: pip install h5py") from None
    try:
        with h5py.File(path) as file:
            responses = resample_poly(file["Data.IR"][:, 0], RATE, round(file["Data.SamplingRate"][0]), axis=1)
    except (OSError, KeyError):
        raise UserError(f"{path} is not a SOFA file of impulse responses") from None
    return [each[max(np.abs(each).argmax() - RATE // 1000, 0) :] for each in responses]


def synthetic_responses() -> list[Array]:
    """A click, then noise that falls by 60 dB in 0.2 to 0.4 s."""
    random, time = np.random.default_rng(0), np.arange(round(0.4 * RATE)) / RATE
    return [(time == 0) + random.normal(0, 0.025, len(time)) * 1000 ** (-time / fall) for fall in (0.2, 0.3, 0.4)]
