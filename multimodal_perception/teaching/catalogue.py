"""The concepts as users know them: by name, and through any merges."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from multimodal_perception.binders import UNKNOWN, Binder, Observation, Sequential, Teachable
from multimodal_perception.signals.percept import find_concept
from multimodal_perception.states import State, as_array, as_text, flattened, nested, numbered, under


def normalised(name: str) -> str:
    """Spellings that look the same are one name."""
    return unicodedata.normalize("NFC", name.strip())


class Catalogue:
    """`heirs` leads from each id that learning or a person has retired to the concept that it now means.

    `examples` are taught episodes that the binder cannot place itself. Each lends its name to whichever class it is
    perceived as, unless that has another. `kinds` are pairs of a concept and what a person has said that it is a kind
    of. That may be no concept of the binder's, and then it consists of its members.
    """

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self.names: dict[int, str] = {}
        self.heirs: dict[int, int] = {}
        self.examples: list[tuple[Observation, str]] = []
        self.kinds: list[tuple[int, int]] = []
        self._resolved: tuple[object, dict[int, str], dict[int, int]] = None, {}, {}

    def concepts(self) -> dict[int, int]:
        """The number of episodes behind each concept, by id."""
        counts, heirs = Counter[int](), self._resolve()[1]
        for class_id, episodes in self._binder.concepts().items():
            counts[heirs.get(class_id, class_id)] += episodes
        own = dict(counts)
        for member, episodes in own.items() if self.kinds else ():
            counts.update({kind: episodes for kind in self.also(member) if kind not in own})
        return dict(counts)

    def also(self, class_id: int, seen: Iterable[int] = ()) -> list[int]:
        """The broader concepts of a thing: those that were `seen` in it, and all the kinds that a person has taught."""
        found = list(dict.fromkeys([class_id, *map(self.current, seen)]))
        for each in found:
            kinds = (self.current(kind) for member, kind in self.kinds if self.current(member) == each)
            found += [kind for kind in dict.fromkeys(kinds) if kind not in found]
        return found[1:]

    def broader(self) -> dict[int, list[int]]:
        """For each concept, those that include it."""
        learned = self._binder.broader()
        return {class_id: self.also(class_id, learned.get(class_id, ())) for class_id in self.concepts()}

    def example_of(self, class_id: int) -> int:
        """A concept of the binder's that stands for this one: itself, or else its commonest member."""
        counts = self._binder.concepts()
        if class_id in counts:
            return class_id
        members = (at for at in counts if class_id in (self.current(at), *self.also(self.current(at))))
        return max(members, key=counts.__getitem__)

    def current(self, class_id: int) -> int:
        """The concept that an id stands for now."""
        return self._resolve()[1].get(class_id, class_id)

    def absorbed(self, class_id: int) -> list[int]:
        return [gone for gone, heir in self._resolve()[1].items() if heir == class_id]

    def name_of(self, class_id: int) -> str:
        return "unknown" if class_id == UNKNOWN else self._resolve()[0].get(class_id, f"concept_{class_id}")

    def given_name(self, class_id: int) -> str:
        """Empty if no person has named it."""
        return self._resolve()[0].get(class_id, "")

    def named(self, name: str) -> int:
        """The concept that was given this name, or UNKNOWN."""
        name, living = normalised(name), self.concepts()
        return next((at for at, each in self._resolve()[0].items() if each == name and at in living), UNKNOWN)

    def classify(self, codes: Observation) -> int:
        """The binder's class for an example, whichever episode came last."""
        binder = self._binder
        return binder.classify_alone(codes) if isinstance(binder, Sequential) else binder.perceive(codes).class_id

    def find(self, concept: int | str) -> int:
        """A concept by its name or its id, even a retired id."""
        names = {class_id: self.name_of(class_id) for class_id in self.concepts()}
        if isinstance(concept, str) and concept not in names.values():
            concept = normalised(concept)
        if str(concept).isdecimal() and concept not in names.values():
            concept = self.current(int(concept))
        return concept if isinstance(concept, int) and concept in names else find_concept(concept, names)

    def rename(self, class_id: int, name: str) -> None:
        """The examples that lent it its earlier name take the new one too."""
        earlier, living = self.given_name(class_id), self._binder.concepts()
        self.examples = [(codes, name if said == earlier else said) for codes, said in self.examples]
        # A class that is out of use may come back, and must not bring the same name with it.
        self.names = {at: each for at, each in self.names.items() if each != name or at in living} | {class_id: name}

    def retire(self, class_id: int, heir: int) -> None:
        """With UNKNOWN as the heir, the id leads nowhere, and nor do those that it had absorbed."""
        heir = self.current(heir)
        self.kinds = [pair for pair in self.kinds if heir != UNKNOWN or class_id not in map(self.current, pair)]
        heirs = {gone: heir if old == class_id else old for gone, old in self.heirs.items()} | {class_id: heir}
        self.heirs = {gone: new for gone, new in heirs.items() if new != UNKNOWN and heir != gone}
        self.names.pop(class_id, None)

    def _resolve(self) -> tuple[dict[int, str], dict[int, int]]:
        """The names and heirs that hold now. A binder that cannot be taught may drop any class as it learns."""
        if isinstance(self._binder, Teachable) or not (self.examples or self.heirs):
            return self.names, self.heirs
        living = self._binder.concepts()
        basis = living, dict(self.names), dict(self.heirs), [(id(codes), name) for codes, name in self.examples]
        if basis != self._resolved[0]:
            names = {class_id: name for class_id, name in self.names.items() if class_id in living}
            heirs = {gone: heir for gone, heir in self.heirs.items() if heir in living}
            for codes, name in self.examples:
                found = self.classify(codes)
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
        kinds = np.array(self.kinds, np.int64).reshape(-1, 2)
        return {"names": names, "heirs": heirs, "kinds": kinds} | nested("examples", flattened(examples))

    def restore(self, state: State) -> None:
        self.names, self.heirs = dict(json.loads(as_text(state["names"]))), dict(state["heirs"].tolist())
        self.kinds = list(map(tuple, state["kinds"].tolist()))
        parts = numbered(under("examples", state)).values()
        self.examples = [(under("codes", part), as_text(part["name"])) for part in parts]
