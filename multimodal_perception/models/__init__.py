"""A model: its configuration, binder and concept names, and the file that holds them."""

from multimodal_perception.models.file import load_model
from multimodal_perception.models.folder import ModelFolder, check_save, save_model, set_aside
from multimodal_perception.models.model import Model

__all__ = ["Model", "ModelFolder", "check_save", "load_model", "save_model", "set_aside"]
