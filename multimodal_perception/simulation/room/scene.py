"""Where everything is at each moment. Places are in pixels of the resting view, and times in seconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.room.sprites import TALLEST, Sprite, View
from multimodal_perception.simulation.stage import HEIGHT, WIDTH

SIZE = np.array([WIDTH, HEIGHT])
PAN = np.array([18, 7])  # The farthest that the head strays from its rest.

_WIDTHS = (65, 105)
_REACH_TIME = 0.45


@dataclass(frozen=True, eq=False)
class Wobble:
    """Smooth, bounded motion: a sine wave for each channel."""

    amplitudes: Array
    rates: Array
    phases: Array

    @classmethod
    def drawn(
        cls, amplitudes: Sequence[float], slowest: float, fastest: float, random: np.random.Generator
    ) -> "Wobble":
        """`slowest` and `fastest` are in Hz."""
        count = len(amplitudes)
        rates = 2 * np.pi * random.uniform(slowest, fastest, count)
        return cls(random.uniform(0.6, 1, count) * amplitudes, rates, random.uniform(0, 2 * np.pi, count))

    def at(self, time: float | Array) -> Array:
        return self.amplitudes * np.sin(self.rates * time + self.phases)


@dataclass(frozen=True, eq=False)
class Lying:
    thing: str
    view: View
    centre: Array
    width: float


@dataclass(frozen=True, eq=False)
class Scene:
    """A room with the things that lie in it. It lasts for a few showings, and its times are the lesson's."""

    room: Callable[[], Array]
    framing: Array  # The zoom, and the place of the crop across and down, each from 0 to 1.
    lying: list[Lying]
    pan: Wobble  # x and y.
    tremor: Wobble  # x, y, and roll in degrees.
    light: Wobble  # The logarithms of the gain, of red's, green's and blue's, and of its slopes across and down.
    response: Array

    def gaze(self, time: float) -> Array:
        """The 2x3 map from the resting view to the picture."""
        tremor = self.tremor.at(time)
        gaze = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), tremor[2], 1)
        gaze[:, 2] += self.pan.at(time) + tremor[:2]
        return gaze


@dataclass(frozen=True, eq=False)
class Reach:
    """A hand that comes in, moves about and goes out, with or without a thing. Its times are the showing's."""

    thing: str
    views: list[View]
    dwell: float
    centre: Array
    width: float
    side: Array  # The unit vector towards the shoulder.
    sway: Wobble  # x, y, the turn in degrees, and the logarithm of the nearness.
    duration: float
    looks: int  # The seed of the skin, the sleeve and the grip.

    def pose(self, time: float) -> tuple[Array, float, float]:
        """The centre, width and angle of what is held."""
        sway = self.sway.at(time)
        away = max(1 - min(time, self.duration - time) / _REACH_TIME, 0) ** 2
        to_edge = ((SIZE * (self.side > 0) - self.centre) / self.side).min()
        centre = self.centre + sway[:2] + away * (to_edge + 1.2 * self.width) * self.side
        return centre, float(np.clip(self.width * np.exp(sway[3]), *_WIDTHS)), sway[2]

    def held(self, time: float) -> tuple[Sprite, Array]:
        """The view of the thing, and its placement."""
        sprite = self.views[int(time / self.dwell)]()
        return sprite, sprite.placed(*self.pose(time))


def places(count: int, random: np.random.Generator) -> list[tuple[Array, float]]:
    """Centres and widths for things that stay in view and do not overlap."""
    first, second = np.triu_indices(count, 1)
    while True:
        widths = random.uniform(*_WIDTHS, count)
        half = widths[:, None] * (1, TALLEST) / 2 + 1
        centres: Array = random.uniform(half + PAN, SIZE - half - PAN, (500, count, 2))
        apart = (np.abs(centres[:, first] - centres[:, second]) > half[first] + half[second]).any(axis=2).all(axis=1)
        if apart.any():
            return list(zip(centres[apart.argmax()], widths.tolist(), strict=True))


def free_side(centre: Array, lying: Sequence[Lying], random: np.random.Generator) -> Array:
    """A direction from which an arm reaches `centre` without hiding what lies there, if there is one."""
    angles = random.uniform(-0.25 * np.pi, 1.25 * np.pi, 12)  # From anywhere but straight above.
    sides = np.column_stack([np.cos(angles), np.sin(angles)])
    clearance = np.full(len(sides), 30.0)
    for each in lying:
        nearest = centre + (sides @ (each.centre - centre)).clip(0)[:, None] * sides
        clearance = np.minimum(clearance, np.linalg.norm(nearest - each.centre, axis=1) - each.width / 2)
    return sides[clearance.argmax()]
