"""Streams to features, and features back to a motion, a picture or a sound."""

from multimodal_perception.senses.audio import AudioSense, SentenceSense
from multimodal_perception.senses.contract import Excerpt, Sense, Span, Track
from multimodal_perception.senses.joints import JointsSense
from multimodal_perception.senses.stream import Stream
from multimodal_perception.senses.vector import VectorSense
from multimodal_perception.senses.vision import RoomSense, VisionSense
from multimodal_perception.settings import AudioSettings, Config, SenseSettings, VisionSettings

__all__ = [
    "AudioSense",
    "Excerpt",
    "JointsSense",
    "RoomSense",
    "Sense",
    "SentenceSense",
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
    return {name: _class_of(settings)(settings) for name, settings in config.senses.items()}


def _class_of(settings: SenseSettings) -> type[Sense]:
    match settings:
        case VisionSettings(mode="things"):
            return RoomSense
        case AudioSettings(fit="words"):
            return SentenceSense
    return _KINDS[settings.kind]
