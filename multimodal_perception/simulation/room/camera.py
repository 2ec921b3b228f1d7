"""Composes what the eye sees: the room, the things and the people, under changing light and sensor noise."""

from collections.abc import Iterator

import cv2
import numpy as np

from multimodal_perception.signals.samples import SECOND, Array, Picture
from multimodal_perception.simulation.room.people import Hand, PasserBy
from multimodal_perception.simulation.room.plan import FRAME_RATE, TICK, TURN_TIME, Showing
from multimodal_perception.simulation.room.scene import PAN, SIZE, Reach, Scene
from multimodal_perception.simulation.room.sprites import moved
from multimodal_perception.simulation.stage import HEIGHT, WIDTH

_MARGIN = PAN + 6  # Of room around the resting view.
_NOISE = 2.5  # In grey levels.
_UNIT_GAIN = 128
_CORNERS = np.array([[[-1, -1], [1, -1]], [[-1, 1], [1, 1]]])


class Camera:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng([seed, 2])
        # Each frame takes its noise from a random place in this, which is far quicker than drawing it anew.
        self._noise = self._random.normal(0, _NOISE, 8 * HEIGHT * WIDTH * 3).round().astype(np.int8)
        self._scene: Scene | None = None
        self._backdrop: Array = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        self._last_view = self._backdrop

    def film(self, showing: Showing) -> Iterator[Picture]:
        scene, reach, left_behind = showing.scene, showing.reach, self._last_view
        if scene is not self._scene:
            self._scene, self._backdrop = scene, _backdrop(scene)
        hand = Hand(reach.looks) if reach else None
        passer_by = None if showing.passer_by is None else PasserBy(showing.passer_by)
        for index in range(showing.frames):
            stamp, time = showing.begins + index * TICK, index / FRAME_RATE
            gaze = scene.gaze(stamp / SECOND)
            self._last_view = cv2.warpAffine(self._backdrop, np.c_[gaze[:, :2], moved(-_MARGIN, gaze)], (WIDTH, HEIGHT))
            frame = self._last_view.copy()
            if showing.turn and time < TURN_TIME:
                frame = _swept(left_behind, frame, showing.turn, (index + 0.5) / FRAME_RATE / TURN_TIME)
            if passer_by:
                passer_by.draw(frame, gaze, index / (showing.frames - 1))
            if reach and hand:
                _hold(frame, hand, reach, time, gaze)
            yield Picture(stamp, self._exposed(frame, scene.light.at(stamp / SECOND)))

    def _exposed(self, frame: Array, light: Array) -> Array:
        corners = _UNIT_GAIN * np.exp(light[0] + light[1:4] + (_CORNERS @ light[4:])[..., None])
        gains = cv2.warpAffine(
            corners.clip(0, 255).astype(np.uint8), np.array([[15.0, 0, 0], [0, 11, 0]]), (16, 12)
        )  # Resizing four pixels at once would leave the outer quarters flat.
        lit = cv2.multiply(frame, cv2.resize(gains, (WIDTH, HEIGHT)), scale=1 / _UNIT_GAIN)
        start = self._random.integers(len(self._noise) - frame.size)
        return cv2.add(lit, self._noise[start : start + frame.size].reshape(frame.shape), dtype=cv2.CV_8U)


def _backdrop(scene: Scene) -> Array:
    room, size = scene.room(), SIZE + 2 * _MARGIN
    scale = (size / room.shape[1::-1]).max() * (1.01 + 0.4 * scene.framing[0])
    room = cv2.resize(room, None, fx=scale, fy=scale)
    left, top = (scene.framing[1:] * (room.shape[1::-1] - size)).astype(int)
    backdrop = room[top : top + size[1], left : left + size[0]].copy()
    for each in scene.lying:
        sprite = each.view()
        sprite.paste(backdrop, sprite.placed(each.centre + _MARGIN, each.width))
    return backdrop


def _swept(old: Array, new: Array, way: int, progress: float) -> Array:
    """Part of each view, blurred by the turn from one to the other."""
    passed = round(WIDTH * (1 - np.cos(np.pi * progress)) / 2)
    both, left = (np.hstack([old, new]), passed) if way > 0 else (np.hstack([new, old]), WIDTH - passed)
    return cv2.blur(both[:, left : left + WIDTH], (1 + round(30 * np.sin(np.pi * progress)), 1))


def _hold(frame: Array, hand: Hand, reach: Reach, time: float, gaze: Array) -> None:
    centre, width, angle = reach.pose(time)
    heading = np.arctan2(reach.side[1], reach.side[0]) - np.radians(angle) / 2
    if not reach.thing:
        grip = (moved(centre, gaze), width / 4, heading)
        hand.draw_arm(frame, *grip)
    else:
        sprite, placement = reach.held(time)
        radius = ((sprite.outline(placement) - centre) @ (np.cos(heading), np.sin(heading))).max()
        grip = (moved(centre, gaze), 0.85 * radius, heading)
        hand.draw_arm(frame, *grip)
        sprite.paste(frame, gaze @ np.vstack([placement, (0, 0, 1)]))
    hand.draw_fingers(frame, *grip)
