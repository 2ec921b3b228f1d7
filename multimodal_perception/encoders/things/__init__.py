"""A view as the things in it: regions of a vision transformer's patches, their outlines, and their other views."""

from multimodal_perception.encoders.things.codec import ThingsCodec

__all__ = ["ThingsCodec"]
