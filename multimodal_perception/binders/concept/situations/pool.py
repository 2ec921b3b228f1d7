"""The latest situations, with all their parts. They are what concepts are found in, and are tested against."""

from collections.abc import Mapping

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.shelf import CERTAIN, Shelf
from multimodal_perception.binders.concept.situations.space import Space
from multimodal_perception.binders.contract import UNKNOWN, Observation
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

_PARTS_EACH = 120  # A pool of long sentences holds fewer.


class Pool:
    """`numbers` count the situations as they came."""

    def __init__(self, shelves: dict[str, Shelf]) -> None:
        self.shelves, self.numbers = shelves, np.empty(0, np.int64)
        self.taken = 0

    def __len__(self) -> int:
        return len(self.numbers)

    def append(self, situation: Situation, number: int) -> None:
        self.numbers, self.taken = np.append(self.numbers, number), self.taken + 1
        for name, shelf in self.shelves.items():
            shelf.append(situation.get(name))

    def trim(self, capacity: int) -> None:
        """Of the older half, the situation with the least to look at goes, so that idle talk pushes out no lesson."""
        shelves = self.shelves.values()
        while len(self) > capacity or (
            len(self) > 1 and max(len(each.codes) for each in shelves) > _PARTS_EACH * capacity
        ):
            worth = 0.5 * self.bound() + 0.5 * np.arange(len(self)) / len(self)
            for shelf in (each for each in shelves if each.has_things):
                worth[shelf.counts > 0] += shelf.salience[shelf.starts[shelf.counts > 0]]
            situation = int(worth[: len(self) // 2].argmin())
            self.numbers = np.delete(self.numbers, situation)
            for shelf in shelves:
                shelf.remove(situation)

    def refit_spaces(self) -> list[str]:
        """Each time that half as many situations again have come. Returns the senses whose space has moved."""
        if int(np.log(self.taken + 1) / np.log(1.5)) == int(np.log(self.taken) / np.log(1.5)):
            return []
        moved = {name: shelf for name, shelf in self.shelves.items() if len(shelf.codes) > 1}
        for shelf in moved.values():
            shelf.move_to(Space.fitted(shelf.codes, *(tuning.THINGS if shelf.has_things else tuning.WORDS)))
        return list(moved)

    def find(self, observation: Observation) -> int | None:
        """The latest situation that has these very parts."""
        owners = (
            set(self.shelves[name].owners[self._copies(name, code)].tolist()) for name, code in observation.items()
        )
        return max(set.intersection(*owners), default=None)

    def is_explained(self) -> bool:
        """Whether the latest situation has a firm claim on it, by a concept that is not in a great many."""
        labels, counts = self.counts()
        rare = labels[counts <= tuning.COMMON * len(self)]
        return any(np.isin(each.claims[each.settled()], rare).any() for each in self.shelves.values())

    def counts(self) -> tuple[Array, Array]:
        """The concepts, and in about how many situations each is."""
        claims = np.concatenate([shelf.claims for shelf in self.shelves.values()])
        labels, counts = np.unique(claims[claims != UNKNOWN], return_counts=True)
        return labels, counts / len(self.shelves)

    def claim(self, label: int, parts: Mapping[str, Array], strengths: Array, replace: bool) -> list[int]:
        """Give parts to a concept. Returns the others that lose a situation by it."""
        lost = {each for name, shelf in self.shelves.items() for each in shelf.seize(parts[name]) if each[1] != label}
        for name, shelf in self.shelves.items():
            for situation, loser in lost:
                shelf.claims[(shelf.owners == situation) & (shelf.claims == loser)] = UNKNOWN
            kept = shelf.taught(label)
            is_chosen = (parts[name] >= 0) & (kept < 0)
            shelf.claims[(shelf.claims == label) & (is_chosen | (replace & (kept < 0)))[shelf.owners]] = UNKNOWN
            shelf.claims[parts[name][is_chosen]], shelf.strengths[parts[name][is_chosen]] = label, strengths[is_chosen]
        return sorted({loser for _, loser in lost})

    def assign(self, situation: int, observation: Observation, label: int) -> list[int]:
        """The same for parts that a person has named."""
        parts = {name: np.full(len(self), -1) for name in self.shelves}
        for name, code in observation.items():
            copies = self._copies(name, code)
            parts[name][situation] = copies[self.shelves[name].owners[copies] == situation][0]
        return self.claim(label, parts, np.full(len(self), CERTAIN), replace=False)

    def _copies(self, name: str, code: Array) -> Array:
        codes, code = self.shelves[name].codes, code.astype(np.float16)
        parts = np.flatnonzero(codes[:, 0] == code[0])
        return parts[(codes[parts] == code).all(axis=1)]

    def claimed(self, label: int) -> dict[str, Array]:
        """For each sense, the concept's part in each situation, or -1."""
        parts = {name: np.full(len(self), -1) for name in self.shelves}
        for name, shelf in self.shelves.items():
            own = np.flatnonzero(shelf.claims == label)
            parts[name][shelf.owners[own]] = own
        return parts

    def bound(self, among: Array | None = None, but: int = UNKNOWN) -> Array:
        """Whether a concept has a part in each situation."""
        result = np.zeros(len(self), bool)
        for shelf in self.shelves.values():
            is_claimed = (shelf.claims != UNKNOWN) if among is None else np.isin(shelf.claims, among)
            result[shelf.owners[is_claimed & (shelf.claims != but)]] = True
        return result

    def relabel(self, label: int, heir: int) -> None:
        for shelf in self.shelves.values():
            shelf.claims[shelf.claims == label] = heir

    def state(self) -> State:
        state = {"numbers": self.numbers.copy(), "taken": np.array(self.taken)}
        for name, shelf in self.shelves.items():
            state |= nested(f"shelves/{name}", shelf.state())
        return state

    def restore(self, state: State) -> None:
        self.numbers, self.taken = state["numbers"].copy(), state["taken"].item()
        for name, shelf in self.shelves.items():
            shelf.restore(under(f"shelves/{name}", state))
