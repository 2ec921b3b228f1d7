"""Cross-situational learning: which part of one sense goes with which part of another. docs/room.md has the method."""

from multimodal_perception.binders.concept.situations.binder import SituatedBinder

__all__ = ["SituatedBinder"]
