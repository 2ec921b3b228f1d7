"""Which part of the material a lesson may use."""

from collections.abc import Sequence
from typing import TypeVar

from multimodal_perception.errors import UserError
from multimodal_perception.simulation.material import Split

_Item = TypeVar("_Item")
_FIT_SHARE = 5 / 7


def divide(items: Sequence[_Item], split: Split, what: object, train_share: float = 0.7) -> list[_Item]:
    """The split's stretch of `items`. `what` names them in the error if it is empty."""
    train = round(train_share * len(items))
    fit = round(_FIT_SHARE * train)
    part = {"train": items[:train], "test": items[train:], "fit": items[:fit], "check": items[fit:train]}[split]
    return required(part, what)


def required(items: Sequence[_Item], what: object) -> list[_Item]:
    if not items:
        raise UserError(f"the room lesson finds too little in {what}; see docs/simulation.md")
    return list(items)
