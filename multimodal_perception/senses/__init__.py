"""Streams to features, and features back to a motion, a picture or a sound."""

from multimodal_perception.senses.audio import AudioSense
from multimodal_perception.senses.contract import Excerpt, Sense, Span, Track
from multimodal_perception.senses.joints import JointsSense
from multimodal_perception.senses.stream import Stream
from multimodal_perception.senses.vector import VectorSense
from multimodal_perception.senses.vision import VisionSense
from multimodal_perception.settings import Config

__all__ = [
    "AudioSense",
    "Excerpt",
    "JointsSense",
    "Sense",
    "Span",
    "Stream",
    "Track",
    "VectorSense",
    "VisionSense",
    "build_senses",
]

_KINDS: dict[str, type[Sense]] = {
    "joints": JointsSense,
    "vision": VisionSense,
    "audio": AudioSense,
    "vector": VectorSense,
}


def build_senses(config: Config) -> dict[str, Sense]:
    return {name: _KINDS[settings.kind](settings) for name, settings in config.senses.items()}
