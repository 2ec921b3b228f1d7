"""Sounds from a microphone."""

from multimodal_perception.senses.audio.sense import AudioSense

__all__ = ["AudioSense"]
