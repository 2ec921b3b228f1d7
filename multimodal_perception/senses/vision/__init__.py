"""Pictures from a camera."""

from multimodal_perception.senses.vision.room import RoomSense
from multimodal_perception.senses.vision.sense import VisionSense

__all__ = ["RoomSense", "VisionSense"]
