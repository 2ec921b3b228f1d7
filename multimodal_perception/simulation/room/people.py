"""Draws a hand with its arm, and somebody who walks past."""

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.room.sprites import moved
from multimodal_perception.simulation.stage import HEIGHT, WIDTH

_LIGHT_SKIN, _DARK_SKIN = np.array([240, 200, 175]), np.array([85, 55, 40])
_SUBPIXEL_BITS = 3


class Hand:
    def __init__(self, looks: int) -> None:
        random = np.random.default_rng(looks)
        self._skin, self._sleeve = _skin(random), _cloth(random)
        self._size, self._cuff = random.uniform(0.85, 1.15), random.uniform(55, 130)
        self._bend = random.uniform(-0.3, 0.3)
        # The thumb is on one side of the thing, and two to four fingers are on the other.
        fingers = random.uniform(0.35, 0.8) + 0.27 * np.arange(random.integers(2, 5))
        self._grip = random.choice([-1, 1]) * np.array([-random.uniform(0.6, 1.2), *fingers])
        self._cover = random.uniform(0.08, 0.28, len(self._grip))

    def draw_arm(self, frame: Array, centre: Array, radius: float, heading: float) -> None:
        """What lies behind the thing. `heading` is the angle towards the shoulder, in radians."""
        palm, along = self._palm(centre, radius, heading), _unit(heading + self._bend)
        _limb(frame, palm, palm + 150 * along, 30 * self._size, self._skin)
        _limb(frame, palm + (self._cuff + 20) * along, palm + 450 * along, 44 * self._size, self._sleeve)
        _limb(frame, palm - 10 * along, palm + 6 * along, 42 * self._size, self._skin)
        for angle in self._grip:
            _limb(frame, palm, centre + (radius + 5) * _unit(heading + 0.8 * angle), 12 * self._size, self._skin)

    def draw_fingers(self, frame: Array, centre: Array, radius: float, heading: float) -> None:
        """What lies in front of it."""
        for angle, cover in zip(self._grip, self._cover, strict=True):
            knuckle = centre + (radius + 5) * _unit(heading + 0.8 * angle)
            _limb(frame, knuckle, centre + (1 - cover) * radius * _unit(heading + angle), 10 * self._size, self._skin)

    def _palm(self, centre: Array, radius: float, heading: float) -> Array:
        return centre + (radius + 16 * self._size) * _unit(heading)


class PasserBy:
    def __init__(self, looks: int) -> None:
        random = np.random.default_rng(looks)
        self._skin, self._shirt, self._trousers = _skin(random), _cloth(random), _cloth(random)
        self._size, self._top = random.uniform(0.8, 1.2), random.uniform(0, 0.2) * HEIGHT
        self._way = random.choice([-1, 1])

    def draw(self, frame: Array, gaze: Array, progress: float) -> None:
        """They cross the view as `progress` goes from 0 to 1."""
        head = np.array([WIDTH / 2 + self._way * (progress - 0.5) * (WIDTH + 160), self._top])
        swing = 22 * np.sin(14 * progress)
        for start, end, width, colour in [
            ((0, 115), (swing, 215), 20, self._trousers),
            ((0, 115), (-swing, 215), 20, self._trousers),
            ((0, 50), (0, 105), 44, self._shirt),
            ((0, 45), (-swing, 115), 14, 0.8 * self._shirt),
            ((0, 5), (0, 13), 28, self._skin),
        ]:
            first, last = moved(head + self._size * np.array([start, end]), gaze)
            _limb(frame, first, last, self._size * width, colour)


def _limb(frame: Array, start: Array, end: Array, width: float, colour: Array) -> None:
    """Narrower strokes are brighter, which makes it look round."""
    first, last = (np.array([start, end]) * 2**_SUBPIXEL_BITS).astype(int).tolist()
    for share, shade, line in ((1, 0.78, cv2.LINE_AA), (0.75, 0.9, cv2.LINE_8), (0.4, 1, cv2.LINE_8)):
        cv2.line(frame, first, last, (shade * colour).tolist(), round(share * width), line, _SUBPIXEL_BITS)


def _unit(angle: float) -> Array:
    return np.array([np.cos(angle), np.sin(angle)])


def _skin(random: np.random.Generator) -> Array:
    return _LIGHT_SKIN + random.random() * (_DARK_SKIN - _LIGHT_SKIN) + random.normal(0, 4, 3)


def _cloth(random: np.random.Generator) -> Array:
    return random.uniform(10, 130) + random.uniform(0, 120, 3)
