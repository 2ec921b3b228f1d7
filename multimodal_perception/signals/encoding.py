"""Samples to messages. A `Builder` makes the objects, so one description serves rclpy and rosbags."""

from typing import Any, Protocol

import numpy as np

from multimodal_perception.signals.samples import (
    SECOND,
    Array,
    Motion,
    Picture,
    Posture,
    Reading,
    Rendering,
    Sample,
    Sound,
    Trace,
)

JOINT_STATE = "sensor_msgs/msg/JointState"
IMAGE = "sensor_msgs/msg/Image"
AUDIO_CHUNK = "multimodal_perception/msg/AudioChunk"
JOINT_TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
FLOAT_ARRAY = "std_msgs/msg/Float64MultiArray"

_EMPTY = np.empty(0)


class Builder(Protocol):
    def __call__(self, type_name: str, /, **fields: Any) -> Any: ...


def to_time(build: Builder, stamp: int, kind: str = "Time") -> Any:
    return build(f"builtin_interfaces/msg/{kind}", sec=stamp // SECOND, nanosec=stamp % SECOND)


def to_header(build: Builder, stamp: int) -> Any:
    return build("std_msgs/msg/Header", stamp=to_time(build, stamp), frame_id="")


def to_message(build: Builder, signal: Sample | Rendering, stamp: int) -> Any:
    header = to_header(build, stamp)
    match signal:
        case Posture(_, positions):
            angles = np.array(list(positions.values()))
            return build(
                JOINT_STATE, header=header, name=list(positions), position=angles, velocity=_EMPTY, effort=_EMPTY
            )
        case Picture(_, pixels):
            height, width, _ = pixels.shape
            layout = {"height": height, "width": width, "encoding": "rgb8", "is_bigendian": 0, "step": 3 * width}
            return build(IMAGE, header=header, data=pixels.ravel(), **layout)
        case Sound(_, samples, rate):
            return build(AUDIO_CHUNK, header=header, sample_rate=rate, channels=1, samples=samples.astype(np.float32))
        case Reading(_, values):
            return _float_array(build, values, ["value"])
        case Trace(_, _, values):
            return _float_array(build, values, ["step", "value"])
        case Motion(names, times, angles):
            points = [
                build(
                    "trajectory_msgs/msg/JointTrajectoryPoint",
                    positions=posture.astype(np.float64),
                    velocities=velocity.astype(np.float64),
                    accelerations=_EMPTY,
                    effort=_EMPTY,
                    time_from_start=to_time(build, round(time * SECOND), "Duration"),
                )
                for time, posture, velocity in zip(times, angles, np.gradient(angles, times, axis=0), strict=True)
            ]
            return build(JOINT_TRAJECTORY, header=header, joint_names=list(names), points=points)


def _float_array(build: Builder, values: Array, labels: list[str]) -> Any:
    dimensions = [
        build("std_msgs/msg/MultiArrayDimension", label=label, size=size, stride=int(np.prod(values.shape[axis:])))
        for axis, (label, size) in enumerate(zip(labels, values.shape, strict=True))
    ]
    layout = build("std_msgs/msg/MultiArrayLayout", dim=dimensions, data_offset=0)
    return build(FLOAT_ARRAY, layout=layout, data=values.astype(np.float64).ravel())
