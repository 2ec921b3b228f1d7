"""What a person has said, for any binder: names, corrections and merges; and the concepts' history."""

from multimodal_perception.teaching.catalogue import Catalogue, normalised
from multimodal_perception.teaching.history import Event, History
from multimodal_perception.teaching.teacher import Teacher, checked_name

__all__ = ["Catalogue", "Event", "History", "Teacher", "checked_name", "normalised"]
