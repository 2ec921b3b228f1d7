"""Touch, force, or any other list of numbers."""

from multimodal_perception.senses.vector.sense import VectorSense

__all__ = ["VectorSense"]
