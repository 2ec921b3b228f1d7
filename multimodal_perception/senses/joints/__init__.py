"""Gestures from joint positions."""

from multimodal_perception.senses.joints.sense import JointsSense

__all__ = ["JointsSense"]
