"""The tracks of several senses to episodes."""

from multimodal_perception.episodes.cutter import Cutter, Episode
from multimodal_perception.episodes.segmenter import Segmenter

__all__ = ["Cutter", "Episode", "Segmenter"]
