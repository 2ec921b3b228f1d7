"""What a person can do to the concepts."""

import re

import numpy as np

from multimodal_perception.binders import UNKNOWN, Binder, Change, Observation, Teachable
from multimodal_perception.errors import UserError
from multimodal_perception.teaching.catalogue import Catalogue, normalised
from multimodal_perception.teaching.history import History

MAX_NAME, MAX_EXAMPLES = 200, 500


class Teacher:
    """A concept is given by its name or its id. No two concepts have one name."""

    def __init__(self, binder: Binder, catalogue: Catalogue, history: History) -> None:
        self._binder, self._catalogue, self._history = binder, catalogue, history

    def teach(self, name: str, codes: Observation) -> int:
        """Say what one episode is, and return its concept. Nothing else that has a name changes it."""
        name, catalogue = checked_name(name), self._catalogue
        if not isinstance(self._binder, Teachable):
            return self._keep_example(name, codes)
        if (named := catalogue.named(name)) != UNKNOWN and catalogue.example_of(named) != named:
            raise UserError(
                f"{name} is a kind of several things; teach this one's own name, and give {name} as its kind"
            )
        class_id, changes = self._binder.teach(codes, named)
        self.note(changes)
        if class_id not in catalogue.names:
            self._give(class_id, name)
        return class_id

    def name(self, concept: int | str, name: str) -> int:
        """Name a whole concept. If another has that name, this one joins it. Returns the concept of that name."""
        class_id, holder = self._catalogue.find(concept), self._catalogue.named(name := checked_name(name))
        if holder not in (UNKNOWN, class_id):
            self.merge(class_id, holder)
            return self._catalogue.current(holder)
        self._vouch(class_id)
        self._give(class_id, name)
        return class_id

    def classify(self, concept: int | str, kind: str) -> int:
        """Say that a concept is a kind of something: "an apple is a fruit". Returns the broader concept."""
        catalogue, binder = self._catalogue, self._binder
        member, broad = catalogue.find(concept), catalogue.named(kind := checked_name(kind))
        if not isinstance(binder, Teachable):
            raise UserError("only the `concept` binder can be taught kinds")
        if broad == member or member in catalogue.also(broad):
            raise UserError(f"{catalogue.name_of(member)} includes {kind}, so it cannot be a kind of that")
        if broad == UNKNOWN:
            self._give(broad := binder.new_id(), kind)
        self._vouch(member)
        catalogue.kinds += [(member, broad)] * ((member, broad) not in catalogue.kinds)
        self._history.record("classified", member, broad)
        return broad

    def merge(self, concept: int | str, into: int | str) -> None:
        """The binder goes on telling the two apart, so that no later learning can undo this."""
        catalogue = self._catalogue
        gone, heir = catalogue.find(concept), catalogue.find(into)
        if gone == heir:
            raise UserError(f"{catalogue.name_of(gone)} cannot be merged into itself")
        if catalogue.example_of(heir) != heir and catalogue.example_of(gone) == gone:
            gone, heir = heir, gone  # A taught kind has no episodes of its own, so the learned concept keeps its id.
        self._vouch(gone)
        self._vouch(heir)
        self._history.record("merged", gone, heir, catalogue.given_name(gone))
        if name := catalogue.given_name(heir) or catalogue.given_name(gone):
            catalogue.rename(gone, name)
            catalogue.rename(heir, name)
        catalogue.retire(gone, heir)

    def forget(self, concept: int | str) -> None:
        catalogue, binder = self._catalogue, self._binder
        gone = [class_id := catalogue.find(concept), *catalogue.absorbed(class_id)]
        self._history.record("forgotten", class_id, name=catalogue.given_name(class_id))
        catalogue.examples = [each for each in catalogue.examples if catalogue.classify(each[0]) not in gone]
        for each in binder.concepts().keys() & gone:
            binder.forget(each)
        catalogue.retire(class_id, UNKNOWN)

    def note(self, changes: list[Change]) -> None:
        """Take in what the binder has done."""
        for change in changes:
            self._history.record(*change)
            if change.kind == "retired":
                self._retire(change.class_id, change.other)

    def _retire(self, class_id: int, heir: int) -> None:
        """A named concept is retired when its episodes are taught another name or divide evenly. The name goes too."""
        catalogue = self._catalogue
        name = catalogue.given_name(class_id)
        if living := [each for each in catalogue.absorbed(class_id) if each in self._binder.concepts()]:
            del catalogue.heirs[heir := living[0]]  # What a person had merged into it takes its place.
            catalogue.names |= {heir: name} if name else {}
        catalogue.retire(class_id, heir)

    def _give(self, class_id: int, name: str) -> None:
        self._catalogue.rename(class_id, name)
        self._history.record("named", class_id, name=name)

    def _vouch(self, class_id: int) -> None:
        if class_id in self._binder.concepts():
            self._binder.vouch(class_id)

    def _keep_example(self, name: str, codes: Observation) -> int:
        catalogue = self._catalogue
        others = [
            (each, said)
            for each, said in catalogue.examples
            if not all(np.array_equal(each.get(sense, ()), code) for sense, code in codes.items())
        ]
        if len(others) >= MAX_EXAMPLES:
            raise UserError(f"{MAX_EXAMPLES} episodes have been taught already; name the concept by its id")
        earlier, catalogue.examples = catalogue.examples, [*others, (codes, name)]
        class_id = catalogue.current(catalogue.classify(codes))
        if class_id != UNKNOWN and (other := catalogue.name_of(class_id)) != name:
            catalogue.examples = earlier
            raise UserError(f"this binder cannot tell that from {other!r}; only `concept` can move one episode")
        return class_id


def checked_name(name: str) -> str:
    name = normalised(name) if isinstance(name, str) else ""
    if not name or len(name) > MAX_NAME or not name.isprintable():
        raise UserError(f"a name is one line of 1 to {MAX_NAME} printable characters")
    if re.fullmatch(r"unknown|concept_\d+", name):
        raise UserError(f"{name!r} is what a thing with no name is called; choose another")
    return name
