"""Synthetic things and rooms, so that the lesson needs no data."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.room.splits import divide
from multimodal_perception.simulation.room.sprites import Specimen, Sprite, cut_out


class _Design(NamedTuple):
    """A patterned solid of revolution."""

    radii: str  # From top to bottom, each from 0 to 9.
    height: int  # In the same unit.
    colour: tuple[int, int, int]
    ink: tuple[int, int, int]
    rings: int  # Waves of the pattern from top to bottom.
    ribs: int  # And around.


_THINGS = {
    "ball": _Design("0689999860", 18, (215, 35, 35), (245, 245, 240), 0, 4),
    "bottle": _Design("2223566666", 20, (30, 140, 60), (235, 230, 170), 1, 0),
    "cone": _Design("1234567899", 18, (250, 130, 20), (250, 250, 250), 3, 0),
    "drum": _Design("9988888899", 12, (35, 70, 200), (240, 210, 60), 0, 9),
    "goblet": _Design("7776311126", 19, (235, 200, 40), (150, 90, 20), 4, 6),
    "mushroom": _Design("1689933334", 17, (140, 85, 50), (245, 235, 210), 4, 7),
    "spool": _Design("9944444499", 17, (30, 190, 200), (15, 60, 80), 7, 0),
    "vase": _Design("5324788643", 20, (160, 50, 180), (250, 190, 220), 2, 5),
}
_STRANGERS = {
    "bowl": _Design("9999887644", 9, (60, 60, 65), (200, 200, 200), 0, 12),
    "dumbbell": _Design("2662112662", 20, (250, 150, 170), (90, 20, 40), 5, 3),
    "spindle": _Design("1135995311", 16, (170, 220, 70), (40, 40, 40), 3, 3),
    "tower": _Design("2244466688", 20, (190, 190, 200), (50, 50, 120), 5, 8),
}
_SPECIMENS, _VIEWS, _ROOMS = 10, 24, 100
_CANVAS = 128
_ROOM_SIZE = np.array([480, 360])


def drawn_things(split: Split) -> dict[str, list[Specimen]]:
    """Each split has specimens of its own, which differ in shade and proportions."""
    return {name: _specimens(design, split) for name, design in _THINGS.items()}


def drawn_strangers(split: Split) -> dict[str, list[Specimen]]:
    return {name: _specimens(design, split) for name, design in _STRANGERS.items()}


def drawn_rooms(split: Split) -> list[Callable[[], Array]]:
    return [partial(_room, seed) for seed in divide(range(_ROOMS), split, "its own rooms")]


def _specimens(design: _Design, split: Split) -> list[Specimen]:
    angles = np.linspace(0, 2 * np.pi, _VIEWS, endpoint=False)
    poses = np.column_stack([np.cos(angles), np.sin(angles)])
    return [
        Specimen([cache(partial(_solid, design, seed, angle)) for angle in angles], poses, 0.2)
        for seed in divide(range(_SPECIMENS), split, "its own things")
    ]


def _solid(design: _Design, seed: int, angle: float) -> Sprite:
    """Seen from the side, and turned by `angle` about its axis."""
    random = np.random.default_rng([seed, int(design.radii)])
    y, x = np.ogrid[-11 : 11 : _CANVAS * 1j, -11 : 11 : _CANVAS * 1j]
    down = y / (design.height * random.uniform(0.92, 1.08)) + 0.5
    radii = np.array(list(design.radii), float) + random.uniform(0, 0.5, len(design.radii))
    across = x / np.interp(down, np.linspace(0, 1, len(radii)), radii).clip(0.1)
    around = np.arcsin(across.clip(-1, 1))
    pattern = np.cos(2 * np.pi * design.rings * (down - 0.6)) * np.cos(design.ribs * (around + angle))
    badge = np.hypot(3 * (down - 0.6), (around + angle) % (2 * np.pi) - np.pi) < 0.35  # It shows that rings turn too.
    inked = ((pattern > 0.45) ^ badge)[..., None]
    paint = np.where(inked, design.ink, design.colour) + random.normal(0, 8, 3)
    shade = 0.55 + 0.45 * np.cos(around + 0.4).clip(0) + random.normal(0, 0.02, around.shape)
    pixels = (paint * shade[..., None]).clip(0, 255).astype(np.uint8)
    return cut_out(pixels, (np.abs(across) <= 1) & (np.abs(down - 0.5) <= 0.5))


def _room(seed: int) -> Array:
    """A wall and a floor, with cupboards, shelves and smaller clutter."""
    random = np.random.default_rng(seed)
    width, height = _ROOM_SIZE.tolist()

    def colour() -> list[float]:
        return (random.uniform(60, 200) + random.normal(0, 16, 3)).tolist()

    room, horizon = np.full((height, width, 3), colour(), np.float32), round(random.uniform(0.6, 0.8) * height)
    room[horizon:], joints = colour(), colour()
    for x in range(-width, 2 * width, 50):
        cv2.line(room, ((x + width // 2) // 2, horizon), (x, height), joints)
    for size in sorted(random.uniform(15, 150, 16), reverse=True):
        extent = size * random.uniform(0.5, 1.2, 2)
        corner = random.uniform(-extent / 2, (width, horizon) - extent / 2)
        cells, fill, edge = random.integers(1, 4, 2), colour(), colour()
        for cell in np.ndindex(*cells):
            first, last = ((corner + extent / cells * np.add(cell, end)).astype(int).tolist() for end in (0, 1))
            cv2.rectangle(room, first, last, fill, cv2.FILLED)
            cv2.rectangle(room, first, last, edge, 2)
    shadows, grain = (
        cv2.resize(random.normal(1, spread, shape).astype(np.float32), (width, height))
        for spread, shape in ((0.1, (4, 5)), (0.04, (90, 120)))
    )
    return cv2.GaussianBlur((room * (shadows * grain)[..., None]).clip(0, 255).astype(np.uint8), (3, 3), 0)
