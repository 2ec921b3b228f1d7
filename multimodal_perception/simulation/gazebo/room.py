"""The room lesson in Gazebo: the head looks about a table, and hears sentences about what lies there.

Before each scene the solids are put in new places, so that none is always beside another.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from multimodal_perception.recordings.labels import NO_THING, RoomLabel, Sighting
from multimodal_perception.signals.samples import SECOND, Array
from multimodal_perception.simulation.arm import eye_pose
from multimodal_perception.simulation.gazebo.session import Session
from multimodal_perception.simulation.gazebo.table import SOLIDS, TOP, scenery
from multimodal_perception.simulation.gazebo.world import Stage
from multimodal_perception.simulation.room import RoomMaterial, Showing, label_of, showings
from multimodal_perception.simulation.room.microphone import Microphone
from multimodal_perception.simulation.room.scene import SIZE, Scene
from multimodal_perception.simulation.stage import FOCAL_LENGTH

_PITCH, _YAW = -0.5, 0.3  # The neck's rest, and how far it turns each way.
_IN_VIEW, _ASIDE = (-0.25, 0, 0.25), (-1.3, -0.95, 0.95, 1.3, 1.65)  # Bearings from the line of sight.


def table_lesson(material: RoomMaterial, count: int, seed: int) -> Iterator[Showing]:
    """The solids take the words of the material's first things."""
    return showings(material, count, seed, "still", things=list(material.things)[: len(SOLIDS)])


class RoomSession(Session[Showing]):
    def __init__(self, material: RoomMaterial, seed: int, rate: float = 1.0, window: bool = False) -> None:
        self._solids = dict(zip(material.things, SOLIDS, strict=False))
        self._random, self._microphone = np.random.default_rng([seed, 4]), Microphone(seed)
        self._scene: Scene | None = None
        self._places: dict[str, list[float]] = {}  # Each solid's x, y, z and yaw.
        self._yaw, self._neck = 0.0, {"neck_pitch": _PITCH, "neck_yaw": 0.0}  # The neck, at the middle of the sentence.
        self._textures = tempfile.TemporaryDirectory()
        super().__init__(Stage(self._neck, scenery(Path(self._textures.name)), step=0.01), rate, window)

    def close(self) -> str:
        with self._textures:
            return super().close()

    def _prepare(self, act: Showing) -> Array:
        if act.scene is not self._scene:
            self._scene = act.scene
            self._arrange([self._solids[each.thing] for each in act.scene.lying])
        self._tell_host(self._places)
        return np.concatenate([chunk.samples for chunk in self._microphone.record(act)])

    def _arrange(self, shown: list[str]) -> None:
        random = self._random
        self._yaw = random.uniform(-_YAW, _YAW)
        turn, eye = eye_pose({"neck_pitch": _PITCH, "neck_yaw": self._yaw})
        others = random.permutation([name for name in SOLIDS if name not in shown]).tolist()
        for name, bearing in zip(shown + others, _IN_VIEW + _ASIDE, strict=True):
            heading = np.arctan2(turn[1, 2], turn[0, 2]) + bearing + random.uniform(-0.04, 0.04)
            x, y = eye[:2] + random.uniform(0.38, 0.58) * np.array([np.cos(heading), np.sin(heading)])
            self._places[name] = [x, y, TOP + SOLIDS[name].size[2] / 2, random.uniform(0, 2 * np.pi)]

    def _steer(self, act: Showing, elapsed: int, measured: dict[str, float]) -> list[float]:
        if elapsed / SECOND <= act.speaks + act.sentence.duration / 2:
            self._neck = measured
        across, down = act.scene.pan.at((act.begins + elapsed) / SECOND) / FOCAL_LENGTH
        return [_PITCH + down, self._yaw + across]

    def _label(self, act: Showing, begins: int) -> RoomLabel:
        """A box includes whatever another solid hides."""
        planned, (turn, eye), boxes = label_of(replace(act, begins=begins)), eye_pose(self._neck), {}
        for name in (self._solids[each.thing] for each in act.scene.lying):
            *centre, yaw = self._places[name]
            seen = (Rotation.from_euler("z", yaw).apply(SOLIDS[name].outline()) + centre - eye) @ turn
            shares = (FOCAL_LENGTH * seen[:, :2] / seen[:, 2:] / SIZE + 0.5).clip(0, 1).round(4)
            boxes[name] = (*shares.min(axis=0).tolist(), *shares.max(axis=0).tolist())
        box = boxes.pop(said := self._solids.get(act.said, ""), ())
        others = tuple(Sighting(*each) for each in boxes.items())
        return planned._replace(label=said if box else NO_THING, box=box, said=said, others=others)
