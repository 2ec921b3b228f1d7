"""Percepts as vision_msgs' detections, which other robot software already reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from multimodal_perception.signals.encoding import Builder, to_header
from multimodal_perception.signals.percept import UNKNOWN, Percept
from multimodal_perception.signals.samples import nanoseconds

_MSG = "vision_msgs/msg"
DETECTIONS = f"{_MSG}/Detection2DArray"


def to_detections(build: Builder, percepts: Sequence[Percept], sides: tuple[int, int]) -> Any:
    """The known things of one look. `sides` are the camera's width and height."""
    header, detections = to_header(build, nanoseconds(percepts[0].end)), []
    for each in (each for each in percepts if each.class_id != UNKNOWN and each.box):
        low, high = np.reshape(each.box, (2, 2)) * sides
        (x, y), (width, height) = ((low + high) / 2).tolist(), (high - low).tolist()
        centre = build(f"{_MSG}/Pose2D", position=build(f"{_MSG}/Point2D", x=x, y=y))
        guess = build(f"{_MSG}/ObjectHypothesis", class_id=each.class_name, score=each.confidence)
        detections.append(
            build(
                f"{_MSG}/Detection2D",
                header=header,
                results=[build(f"{_MSG}/ObjectHypothesisWithPose", hypothesis=guess)],
                bbox=build(f"{_MSG}/BoundingBox2D", center=centre, size_x=width, size_y=height),
                id=str(each.class_id),
            )
        )
    return build(DETECTIONS, header=header, detections=detections)
