"""A saved model's concepts and names, without its senses and binder, whose libraries take a second to load."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from multimodal_perception.binders import Binder
from multimodal_perception.models.file import Snapshot
from multimodal_perception.states import nested, under
from multimodal_perception.teaching import Catalogue, History, Teacher

if TYPE_CHECKING:
    from multimodal_perception.models.model import Model


class Summary:
    """It can list, name, merge and freeze. The binder is told what was `vouched` for when it is next loaded."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._saved, self.checksum, self.frozen = snapshot, snapshot.checksum, bool(snapshot.state["frozen"])
        self._vouched = list(snapshot.content.get("vouched", ()))
        self.catalogue, self._history = Catalogue(cast(Binder, self)), History()
        self.catalogue.restore(under("catalogue", snapshot.state))
        self._history.restore(under("history", snapshot.state))
        self.teacher = Teacher(cast(Binder, self), self.catalogue, self._history)

    def concepts(self) -> dict[int, int]:
        return dict(self._saved.content["concepts"])

    def broader(self) -> dict[int, list[int]]:
        return dict(self._saved.content["broader"])

    def vouch(self, class_id: int) -> None:
        self._vouched += [class_id] * (class_id not in self._vouched)

    def snapshot(self) -> Snapshot:
        state = nested("catalogue", self.catalogue.state()) | nested("history", self._history.state())
        content = self._saved.content | ({"vouched": self._vouched} if self._vouched else {})
        return Snapshot(content, self._saved.state | state | {"frozen": np.array(self.frozen)})


def open_summary(path: Path) -> "Summary | Model":
    """An older file, or one whose names hang on taught examples, needs the whole model."""
    snapshot = Snapshot.read(path)
    if "concepts" in snapshot.content and not under("catalogue/examples", snapshot.state):
        return Summary(snapshot)
    from multimodal_perception.models.loading import load_model

    return load_model(path)
