"""How a setting is defined: once, with its type, unit, default and description."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def setting(default: Any, description: str, unit: str = "", *, shapes: bool = False, **limits: Any) -> Any:
    """A field. One that `shapes` the features or the binder cannot change once a model has learned."""
    return Field(default, description=description, json_schema_extra={"unit": unit, "shapes": shapes}, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
