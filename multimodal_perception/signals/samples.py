"""What the senses take in and give back. Every time is in integer nanoseconds."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


@dataclass(frozen=True, slots=True)
class Posture:
    """Joint positions in radians or metres, by name."""

    stamp: int
    positions: dict[str, float]


@dataclass(frozen=True, slots=True)
class Picture:
    """RGB bytes, of shape (height, width, 3)."""

    stamp: int
    pixels: Array


@dataclass(frozen=True, slots=True)
class Sound:
    """Mono samples with full scale at 1. The stamp is the time of the first."""

    stamp: int
    samples: Array
    rate: int


@dataclass(frozen=True, slots=True)
class Motion:
    """A gesture: `positions[step, joint]` at `times[step]` seconds from its start."""

    names: tuple[str, ...]
    times: Array
    positions: Array


class Trace(Motion):
    """The course of a vector sense's values."""


@dataclass(frozen=True, slots=True)
class Reading:
    """One moment of a vector sense."""

    stamp: int
    values: Array


Sample: TypeAlias = Posture | Picture | Sound | Reading
Rendering: TypeAlias = Motion | Picture | Sound


def unit_rows(rows: Array) -> Array:
    """Of unit length along the last axis."""
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12)


def stretch(rows: Array, length: int) -> Array:
    """Resample the first axis linearly to `length` rows."""
    return rows_at(rows, np.linspace(0, len(rows) - 1, length))


def rows_at(rows: Array, places: Array) -> Array:
    """Interpolate between rows. Past the last, it is held."""
    before = np.minimum(places.astype(int), len(rows) - 1)
    after = np.minimum(before + 1, len(rows) - 1)
    return rows[before] + (places - before)[:, None] * (rows[after] - rows[before])
