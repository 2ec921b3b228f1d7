"""A model: its configuration, binder and concept names, and the file that holds them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from multimodal_perception.models.saving import check_save, save_model, set_aside

if TYPE_CHECKING:
    from multimodal_perception.models.folder import ModelFolder
    from multimodal_perception.models.loading import load_model
    from multimodal_perception.models.model import Model

__all__ = ["Model", "ModelFolder", "check_save", "load_model", "save_model", "set_aside"]
_HEAVY = {"Model": "model", "ModelFolder": "folder", "load_model": "loading"}


def __getattr__(name: str) -> Any:
    """These load the senses' libraries, which a summary must do without."""
    if name not in _HEAVY:
        raise AttributeError(name)
    return resolve_name(f"{__name__}.{_HEAVY[name]}:{name}")
