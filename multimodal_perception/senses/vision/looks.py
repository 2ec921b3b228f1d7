"""A look at a room: a picture, what has moved in it by itself, and how it has shifted since the look before."""

from dataclasses import dataclass

import numpy as np

from multimodal_perception.signals.samples import Array

PIXELS = 320 * 240  # A larger picture is shrunk to this many, whatever its shape.
CELL = 4  # The side, in pixels, of a cell of the two maps.
WIDTH = 4 + PIXELS + 3 * PIXELS // CELL**2


@dataclass(frozen=True)
class Look:
    pixels: Array  # (height, width, 3), RGB bytes. Both sides are multiples of CELL.
    motion: Array  # (height / CELL, width / CELL), from 0 to 1. It follows what has moved, and fades.
    flow: Array  # (height / CELL, width / CELL, 2): from each cell to where it was in the look before, in pixels.
    sides: tuple[int, int]  # The width and height of the camera's own picture.

    def to_row(self) -> Array:
        """A float32 holds 24 bits exactly, so one value carries a whole pixel."""
        colours = self.pixels.astype(np.float32) @ np.array([1, 256, 65536], np.float32)
        maps = colours.ravel(), self.motion.ravel(), self.flow.ravel()
        row = np.concatenate([colours.shape, self.sides, *maps], dtype=np.float32)
        return np.pad(row, (0, WIDTH - len(row)))

    @classmethod
    def from_row(cls, row: Array) -> "Look":
        height, width, across, down = row[:4].astype(int).tolist()
        cells = height // CELL, width // CELL
        colours, motion, flow, _ = np.split(row[4:], np.cumsum([height * width, np.prod(cells), 2 * np.prod(cells)]))
        pixels = colours.astype("<u4").view(np.uint8).reshape(height, width, 4)[..., :3]
        return cls(np.ascontiguousarray(pixels), motion.reshape(cells), flow.reshape(*cells, 2), (across, down))
