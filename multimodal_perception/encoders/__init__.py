"""Features to descriptors: vectors in which nearness means likeness."""

from collections.abc import Callable
from typing import TypeAlias

from multimodal_perception.encoders.descriptors import describe_motion, describe_picture, describe_sound
from multimodal_perception.senses import AudioSense, JointsSense, Sense, VisionSense
from multimodal_perception.signals.samples import Array

Encoder: TypeAlias = Callable[[Array], Array]


def encoder_for(sense: Sense) -> Encoder:
    match sense:
        case JointsSense():
            return lambda features: describe_motion(sense.path(features))
        case VisionSense():
            return lambda features: describe_picture(sense.planes(features))
        case AudioSense():
            return lambda features: describe_sound(sense.levels(features))
    return lambda features: features
