"""The whiteboard lesson in Gazebo: the right arm writes, and the ink follows the measured joints."""

import numpy as np

from multimodal_perception.recordings.labels import Label
from multimodal_perception.signals.icub import RIGHT_ARM
from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.arm import Arm
from multimodal_perception.simulation.gazebo.session import Session
from multimodal_perception.simulation.gazebo.world import Stage, as_text
from multimodal_perception.simulation.lesson import STEP, Exercise, soundtrack
from multimodal_perception.simulation.stage import BOARD_CENTRE, BOARD_SIZE, REST

_INK_STEP = 0.003  # Metres.
_SCENERY = f"""
<scene><ambient>0.7 0.7 0.7</ambient><background>0.45 0.48 0.52</background><shadows>false</shadows></scene>
<light name="lamp" type="directional"><direction>-1 0 -0.6</direction><diffuse>0.6 0.6 0.6 1</diffuse></light>
<model name="board"><static>true</static><pose>{as_text(BOARD_CENTRE - (0.007, 0, 0))} 0 0 0</pose>
  <link name="board"><visual name="board">
    <geometry><box><size>0.01 {as_text(BOARD_SIZE)}</size></box></geometry>
    <material><ambient>1 1 1 1</ambient><diffuse>1 1 1 1</diffuse></material>
  </visual></link>
</model>"""


class WhiteboardSession(Session[Exercise]):
    def __init__(self, seed: int, rate: float = 1.0, window: bool = False) -> None:
        self._random = np.random.default_rng([seed, 1])
        self._planner, self._arm = Arm(), Arm()  # One for each thread.
        self._rest = self._planner.settle(REST)
        self._angles = self._rest[None]
        self._pen: Array | None = None  # Where the ink has got to.
        self._wiped = True
        moving = dict(zip(RIGHT_ARM, self._rest.tolist(), strict=True))
        super().__init__(Stage(moving, _SCENERY, step=0.002, has_pen=True), rate, window)

    def _prepare(self, act: Exercise) -> Array:
        if not self._wiped:
            self._tell_host([])
        self._angles, self._pen, self._wiped = self._planner.follow(act.pen, self._rest), None, False
        return soundtrack(act, self._random)

    def _steer(self, act: Exercise, elapsed: int, measured: dict[str, float]) -> list[float]:
        step = min(max(elapsed // STEP, 0), len(act.pen) - 1, len(angles := self._angles) - 1)
        touching = act.touching[max(step - 1, 0)]
        if touching or self._pen is not None:
            tip = self._arm.landmarks(np.array([measured[joint] for joint in RIGHT_ARM]))[-1]
            if (pen := self._pen) is not None and (not touching or np.linalg.norm(tip - pen) > _INK_STEP):
                self._tell_host([pen.tolist(), tip.tolist(), act.ink])
                self._pen = None
            if touching and self._pen is None:
                self._pen = tip
        if step >= act.wipe[0] and not self._wiped:
            self._tell_host([])
            self._wiped = True
        return angles[step].tolist()

    def _label(self, act: Exercise, begins: int) -> Label:
        return act.labelled(begins)
