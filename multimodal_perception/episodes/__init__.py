"""The tracks of several senses to episodes."""

from multimodal_perception.episodes.cutter import Cutter, Episode

__all__ = ["Cutter", "Episode"]
