"""The parts that a sense offers of one episode: the things in a view, or the stretches of a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from multimodal_perception.signals.samples import Array


@dataclass(frozen=True)
class Parts:
    """The most salient comes first. Parts may overlap, since each is a guess at where something begins and ends."""

    codes: Array  # (parts, size)
    salience: Array  # (parts,), from 0 to 1.
    places: Array  # (parts, 2 * axes): a box in shares of the picture, or a span in seconds from the episode's start.

    @classmethod
    def of(cls, codes: Array, salience: Array, places: Array) -> "Parts":
        """Codes are rounded to the half precision in which they are stored, so that a stored one is known again."""
        return cls(codes.astype(np.float16).astype(np.float32), salience.astype(np.float32), places.astype(np.float32))

    @classmethod
    def whole(cls, code: Array) -> "Parts":
        """One part that is everywhere."""
        return cls(code[None], np.ones(1, np.float32), np.empty((1, 0), np.float32))


Situation: TypeAlias = Mapping[str, Parts]
"""The parts of each sense that is present, by name."""


def codes_of(situation: Situation, parts: Mapping[str, int]) -> dict[str, Array]:
    return {name: situation[name].codes[at] for name, at in parts.items()}


def foremost(situation: Situation) -> dict[str, Array]:
    """The code of each sense's most salient part."""
    return codes_of(situation, dict.fromkeys(situation, 0))


def overlap(places: Array, others: Array) -> Array:
    """The share of the smaller place that lies in the other. The leading axes are broadcast."""
    (low, high), (other_low, other_high) = np.split(places, 2, axis=-1), np.split(others, 2, axis=-1)
    shared = (np.minimum(high, other_high) - np.maximum(low, other_low)).clip(0).prod(axis=-1)
    return shared / np.minimum((high - low).prod(axis=-1), (other_high - other_low).prod(axis=-1)).clip(1e-9)
