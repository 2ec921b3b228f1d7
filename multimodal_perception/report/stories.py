"""The model's history, in sentences, concept by concept."""

from collections import defaultdict

from multimodal_perception.binders import UNKNOWN
from multimodal_perception.models import Model

# For each kind of event: what is said of its concept, and of the other one.
_TOLD = {
    "born": ("Born", ""),
    "split": ("Split from {other}", "{this} split off"),
    "retired": ("Found to be the same as {other}", "Absorbed {this}"),
    "named": ("Named “{name}”", ""),
    "classified": ("Taught to be a kind of {other}", "Taught to include {this}"),
    "merged": ("Merged by a person into {other}", "A person merged {this} into it"),
    "forgotten": ("Forgotten on request", ""),
}


class Stories:
    """`lines` has, by id, the number of episodes learned at each event and what happened."""

    def __init__(self, model: Model) -> None:
        self._catalogue, self._living = model.catalogue, model.catalogue.concepts()
        self._names: dict[int, str] = {}  # As they were at the time.
        self.lines: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self.ended: list[int] = []  # The concepts that a person had named, or has merged or forgotten.
        for episode, kind, this, other, name in model.history.events:
            self._names |= {this: name} if name else {}
            own, theirs = ("Dissolved", "") if (kind, other) == ("retired", UNKNOWN) else _TOLD[kind]
            words = {"this": self._called(this), "other": self._called(other), "name": name}
            self.lines[this].append((episode, own.format(**words)))
            if theirs:
                self.lines[other].append((episode, theirs.format(**words)))
            is_end = kind in ("merged", "forgotten") or (kind == "retired" and this in self._names)
            self.ended += [this] * (is_end and this not in self._living)

    def title(self, class_id: int) -> str:
        """Its name; or, if it is gone, its last name."""
        if class_id == UNKNOWN or class_id in self._living:
            return self._catalogue.name_of(class_id)
        return f"{self._names.get(class_id, f'concept_{class_id}')} (gone)"

    def _called(self, class_id: int) -> str:
        return f"“{self._names[class_id]}” (id {class_id})" if class_id in self._names else f"concept_{class_id}"
