"""Draws what the eye camera sees: the board, the ink, the hand and the eraser."""

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.arm import Arm
from multimodal_perception.simulation.stage import BOARD_CENTRE, BOARD_SIZE, FOCAL_LENGTH, HEIGHT, WIDTH, WRITING_AREA

_WALL, _BOARD, _HAND, _PEN, _ERASER = (120, 125, 135), (226, 226, 220), (150, 150, 158), (60, 60, 70), (70, 60, 110)
_SUBPIXEL_BITS = 4
_NEAREST = 0.05


class Eye:
    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._clean = np.full((HEIGHT, WIDTH, 3), _WALL, np.uint8)
        self._fill(self._clean, -BOARD_SIZE[0] / 2, BOARD_SIZE[0] / 2, BOARD_SIZE[1] / 2, _BOARD)
        self._clean = (self._clean * np.linspace(1, 0.85, HEIGHT)[:, None, None]).astype(np.uint8)  # Lit from above.
        self._board = self._clean.copy()

    def write(self, points: Array, colour: tuple[int, int, int]) -> None:
        cv2.polylines(self._board, [self._project(points)], False, colour, 4, cv2.LINE_AA, _SUBPIXEL_BITS)

    def look(self, angles: Array, wiped: float | None = None) -> Array:
        """One frame. `wiped` is how far the eraser has crossed the board, from 0 to 1."""
        if wiped is not None:
            self._board[:, : round(wiped * WIDTH)] = self._clean[:, : round(wiped * WIDTH)]
        frame = self._board.copy()
        if wiped is not None and wiped < 1:
            middle = (wiped - 0.5) * BOARD_SIZE[0]
            self._fill(frame, middle - 0.03, middle + 0.03, 0.55 * WRITING_AREA, _ERASER)
        elbow, palm, tip = self._project(self._arm.landmarks(angles)).tolist()
        fingers = [(2 * a + b) // 3 for a, b in zip(tip, palm, strict=True)]
        for start, end, colour, width in [(tip, palm, _PEN, 7), (fingers, palm, _HAND, 50), (palm, elbow, _HAND, 70)]:
            cv2.line(frame, start, end, colour, width, cv2.LINE_8, _SUBPIXEL_BITS)
        return frame

    def _fill(self, image: Array, left: float, right: float, top: float, colour: tuple[int, int, int]) -> None:
        corners = BOARD_CENTRE + np.array([[0, left, top], [0, right, top], [0, right, -top], [0, left, -top]])
        cv2.fillConvexPoly(image, self._project(corners), colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _project(self, points: Array) -> Array:
        seen = self._arm.seen_from_eye(points)
        pixels = FOCAL_LENGTH * seen[:, :2] / seen[:, 2:].clip(_NEAREST) + (WIDTH / 2, HEIGHT / 2)
        return np.round(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
