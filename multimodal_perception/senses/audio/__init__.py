"""Sounds from a microphone."""

from multimodal_perception.senses.audio.sense import AudioSense
from multimodal_perception.senses.audio.sentences import SentenceSense

__all__ = ["AudioSense", "SentenceSense"]
