"""The concepts as users know them: by name, and through any merges."""

import json
from collections import Counter

import numpy as np

from multimodal_perception.binders import UNKNOWN, Binder, Observation
from multimodal_perception.signals.percept import find_concept
from multimodal_perception.states import State, as_array, as_text, flattened, nested, numbered, under


class Catalogue:
    """`heirs` leads from each id that learning or a person has retired to the concept that it now means.

    `examples` are taught episodes that the binder cannot place itself. Each lends its name to whichever class it is
    perceived as, unless that has another.
    """

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self.names: dict[int, str] = {}
        self.heirs: dict[int, int] = {}
        self.examples: list[tuple[Observation, str]] = []
        self._resolved: tuple[object, dict[int, str], dict[int, int]] = None, {}, {}

    def concepts(self) -> dict[int, int]:
        """The number of episodes behind each concept, by id."""
        counts, heirs = Counter[int](), self._with_examples()[1]
        for class_id, episodes in self._binder.concepts().items():
            counts[heirs.get(class_id, class_id)] += episodes
        return dict(counts)

    def current(self, class_id: int) -> int:
        """The concept that an id stands for now."""
        return self._with_examples()[1].get(class_id, class_id)

    def absorbed(self, class_id: int) -> list[int]:
        return [gone for gone, heir in self._with_examples()[1].items() if heir == class_id]

    def name_of(self, class_id: int) -> str:
        return "unknown" if class_id == UNKNOWN else self._with_examples()[0].get(class_id, f"concept_{class_id}")

    def named(self, name: str) -> int:
        """The concept that was given this name, or UNKNOWN."""
        return next((class_id for class_id, each in self.names.items() if each == name), UNKNOWN)

    def find(self, concept: int | str) -> int:
        """A concept by its name or its id, even a retired id."""
        names = {class_id: self.name_of(class_id) for class_id in self.concepts()}
        is_id = str(concept).isdecimal() and concept not in names.values()
        if isinstance(concept, int | np.integer) and self.current(int(concept)) in names:
            return self.current(int(concept))
        return find_concept(self.current(int(concept)) if is_id else concept, names)

    def retire(self, class_id: int, heir: int) -> None:
        """With UNKNOWN as the heir, the id leads nowhere, and nor do those that it had absorbed."""
        heir = self.heirs.get(heir, heir)
        heirs = {gone: heir if old == class_id else old for gone, old in self.heirs.items()} | {class_id: heir}
        self.heirs = {gone: new for gone, new in heirs.items() if new != UNKNOWN}
        if (name := self.names.pop(class_id, None)) and heir != UNKNOWN:
            self.names.setdefault(heir, name)

    def _with_examples(self) -> tuple[dict[int, str], dict[int, int]]:
        if not self.examples:
            return self.names, self.heirs
        basis = self._binder.concepts(), dict(self.names), dict(self.heirs), [name for _, name in self.examples]
        if basis != self._resolved[0]:
            names, heirs = dict(self.names), dict(self.heirs)
            for codes, name in self.examples:
                found = self._binder.perceive(codes).class_id
                if found != UNKNOWN and (found := heirs.get(found, found)) not in names:
                    holder = next((class_id for class_id, each in names.items() if each == name), None)
                    if holder is None:
                        names[found] = name
                    else:
                        heirs = {gone: holder if old == found else old for gone, old in heirs.items()} | {found: holder}
            self._resolved = basis, names, heirs
        return self._resolved[1:]

    def state(self) -> State:
        examples = {
            at: nested("codes", dict(codes)) | {"name": as_array(name)}
            for at, (codes, name) in enumerate(self.examples)
        }
        heirs = np.array(list(self.heirs.items()), np.int64).reshape(-1, 2)
        names = as_array(json.dumps(list(self.names.items())))
        return {"names": names, "heirs": heirs} | nested("examples", flattened(examples))

    def restore(self, state: State) -> None:
        self.names, self.heirs = dict(json.loads(as_text(state["names"]))), dict(state["heirs"].tolist())
        parts = numbered(under("examples", state)).values()
        self.examples = [(under("codes", part), as_text(part["name"])) for part in parts]
