"""A model: its configuration, binder and concept names, and the file that holds them."""

from multimodal_perception.models.file import is_model, load_model, save_model
from multimodal_perception.models.folder import ModelFolder
from multimodal_perception.models.model import Model

__all__ = ["Model", "ModelFolder", "is_model", "load_model", "save_model"]
