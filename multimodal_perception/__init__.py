"""A robot learns concepts from its own senses, with no labels."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.api import Perception

__all__ = ["Perception", "UserError"]

# The generated `msg` and `srv` modules may be installed in another folder.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """The API loads torch, which the bridge and the sense nodes must do without."""
    if name == "Perception":
        return import_module(f"{__name__}.api").Perception
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
