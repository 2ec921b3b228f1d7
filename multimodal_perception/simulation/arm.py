"""The right arm and right eye of the official iCub model."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import icub_models
import numpy as np
import pinocchio

from multimodal_perception.signals.icub import RIGHT_ARM
from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.stage import NECK, PEN_IN_HAND

PREFERRED = np.radians([-35, 35, 20, 70, 0, 0, 0])
_EYE_IN_HEAD = pinocchio.SE3(np.diag([-1.0, -1.0, 1.0]), np.array([-0.034, 0.1049, 0.0456]))
_DAMPING = 1e-4 * np.eye(3)
_PULL = 0.1
_MARGIN = 0.03


def eye_pose(neck: Mapping[str, float]) -> tuple[Array, Array]:
    """The eye's axes, as the columns right, down and forward; and its place."""
    data = _robot().createData()
    pinocchio.framesForwardKinematics(_robot(), data, _posture(neck))
    eye = data.oMf[_robot().getFrameId("head")] * _EYE_IN_HEAD
    return eye.rotation.copy(), eye.translation.copy()


@cache
def _robot() -> Any:
    return pinocchio.buildModelFromUrdf(str(icub_models.get_model_file("iCubGazeboV2_5")))


def _posture(angles: Mapping[str, float]) -> Array:
    pose = pinocchio.neutral(robot := _robot())
    for name, angle in angles.items():
        pose[robot.joints[robot.getJointId(name)].idx_q] = angle
    return pose


class Arm:
    def __init__(self) -> None:
        robot, pose = _robot(), _posture(NECK)
        locked = [robot.getJointId(name) for name in robot.names[1:] if name not in RIGHT_ARM]
        self._model = model = pinocchio.buildReducedModel(robot, locked, pose)
        self._hand = model.getFrameId("r_hand_dh_frame")
        hand = model.frames[self._hand]
        tip = hand.placement * pinocchio.SE3(np.eye(3), PEN_IN_HAND)
        self._pen = model.addFrame(pinocchio.Frame("pen", hand.parentJoint, tip, pinocchio.FrameType.OP_FRAME))
        self._data = model.createData()
        self._limits = model.lowerPositionLimit + _MARGIN, model.upperPositionLimit - _MARGIN
        self._eye = eye_pose(NECK)

    def settle(self, pen: Array) -> Array:
        """The posture that holds the pen at one point."""
        return self.follow(np.tile(pen, (200, 1)), PREFERRED)[-1]

    def follow(self, path: Array, angles: Array) -> Array:
        """The angles along a pen path, by damped least squares. Spare freedom goes to the preferred posture."""
        postures = np.empty((len(path), len(angles)))
        for index, goal in enumerate(path):
            jacobian = pinocchio.computeFrameJacobian(
                self._model, self._data, angles, self._pen, pinocchio.LOCAL_WORLD_ALIGNED
            )[:3]
            pull = _PULL * (PREFERRED - angles)
            error = goal - self._data.oMf[self._pen].translation - jacobian @ pull
            step = pull + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
            postures[index] = angles = np.minimum(np.maximum(angles + step, self._limits[0]), self._limits[1])
        return postures

    def landmarks(self, angles: Array) -> Array:
        """Where the elbow, the palm and the pen's tip are."""
        pinocchio.framesForwardKinematics(self._model, self._data, angles)
        elbow = self._data.oMi[self._model.getJointId("r_elbow")]
        return np.array([place.translation for place in (elbow, self._data.oMf[self._hand], self._data.oMf[self._pen])])

    def seen_from_eye(self, points: Array) -> Array:
        """Points in the eye's frame: x right, y down, z forward."""
        return (points - self._eye[1]) @ self._eye[0]
