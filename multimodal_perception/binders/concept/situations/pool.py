"""The latest situations, with all their parts. They are what concepts are found in, and are tested against."""

from collections.abc import Collection, Mapping

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.claims import CERTAIN
from multimodal_perception.binders.concept.situations.shelf import Shelf
from multimodal_perception.binders.concept.situations.space import Space
from multimodal_perception.binders.contract import UNKNOWN, Observation
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

_PARTS_EACH = 120  # A pool of long sentences holds fewer.


class Pool:
    """`numbers` count the situations as they came. `narrower` has, for each broad concept, those of its things."""

    def __init__(self, shelves: dict[str, Shelf]) -> None:
        self.shelves, self.numbers = shelves, np.empty(0, np.int64)
        self.taken = 0
        self.narrower: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def broad(self) -> list[int]:
        """The broad concepts, the narrowest first."""
        return sorted(self.narrower, key=lambda label: (len(self.narrower[label]), label))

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
            shelf.move_to(Space.fitted(shelf.codes, *(tuning.WORDS if shelf.has_words else tuning.THINGS)))
        return list(moved)

    def find(self, observation: Observation) -> int | None:
        """The latest situation that has these very parts."""
        owners = (
            set(self.shelves[name].owners[self._copies(name, code)].tolist()) for name, code in observation.items()
        )
        return max(set.intersection(*owners), default=None)

    def explained(self, firmly: float = 0) -> Array:
        """Whether each situation's thing is claimed, by a concept that is not in a great many."""
        (labels, counts), result = self.counts(), np.zeros(len(self), bool)
        rare = labels[counts <= tuning.COMMON * len(self)]
        for shelf in [each for each in self.shelves.values() if each.has_things] or self.shelves.values():
            result[shelf.claimants[shelf.claims.of(rare) & (shelf.claims.strengths >= firmly)]] = True
        return result

    def counts(self) -> tuple[Array, Array]:
        """The concepts, and in about how many situations each is."""
        claims = np.concatenate([shelf.claims.labels for shelf in self.shelves.values()])
        labels, counts = np.unique(claims, return_counts=True)
        return labels, counts / 2  # Most have two senses.

    def claim(
        self,
        label: int,
        parts: Mapping[str, Array],
        strengths: Array,
        replace: bool,
        sharers: Collection[int] | None = None,
    ) -> list[int]:
        """Give parts to a concept. Returns the others that lose a situation by it.

        A word has one meaning, but a thing may have several words: all others keep it, or else only the `sharers`.
        """
        lost = set[tuple[int, int]]()
        for name, shelf in self.shelves.items():
            is_lost = shelf.meets(parts[name]) & (shelf.claims.labels != label)
            if shelf.has_things:
                is_lost &= sharers is not None and ~shelf.claims.of(sharers)
            lost.update(zip(shelf.claimants[is_lost].tolist(), shelf.claims.labels[is_lost].tolist(), strict=True))
        for name, shelf in self.shelves.items():
            claims, is_free = shelf.claims, shelf.taught(label) < 0
            for situation, loser in lost:
                claims.drop((shelf.claimants == situation) & (claims.labels == loser))
            is_chosen = (parts[name] >= 0) & is_free
            claims.drop((claims.labels == label) & (is_free if replace else is_chosen)[shelf.claimants])
            claims.add(parts[name][is_chosen], label, strengths[is_chosen])
        return sorted({loser for _, loser in lost})

    def assign(self, situation: int, observation: Observation, label: int) -> list[int]:
        """The same for parts that a person has named. Only a broad concept keeps its claim to the thing."""
        parts = {name: np.full(len(self), -1) for name in self.shelves}
        for name, code in observation.items():
            copies = self._copies(name, code)
            parts[name][situation] = copies[self.shelves[name].owners[copies] == situation][0]
        return self.claim(label, parts, np.full(len(self), CERTAIN), False, sharers=self.narrower)

    def _copies(self, name: str, code: Array) -> Array:
        codes, code = self.shelves[name].codes, code.astype(np.float16)
        parts = np.flatnonzero(codes[:, 0] == code[0])
        return parts[(codes[parts] == code).all(axis=1)]

    def claimed(self, label: int) -> dict[str, Array]:
        """For each sense, the concept's part in each situation, or -1."""
        return {name: shelf.claimed(label) for name, shelf in self.shelves.items()}

    def latest(self) -> dict[int, dict[str, int]]:
        """By concept and sense: what is claimed of the latest situation, counted from its first part."""
        found: dict[int, dict[str, int]] = {}
        for name, shelf in self.shelves.items():
            for at in np.flatnonzero(shelf.claimants == len(self) - 1):
                found.setdefault(int(shelf.claims.labels[at]), {})[name] = int(
                    shelf.claims.parts[at] - shelf.starts[-1]
                )
        return found

    def bound(self, but: Collection[int] = (), senses: Collection[str] = ()) -> Array:
        """Whether a concept has a part in each situation: in any sense, or in one of these."""
        result = np.zeros(len(self), bool)
        for shelf in (self.shelves[name] for name in senses or self.shelves):
            result[shelf.claimants[~shelf.claims.of(but)]] = True
        return result

    def relabel(self, label: int, heir: int) -> None:
        """Where the heir has a part already, that one stands."""
        for shelf in self.shelves.values():
            claims, is_gone = shelf.claims, (heir == UNKNOWN) | (shelf.claimed(heir) >= 0)
            claims.drop((claims.labels == label) & is_gone[shelf.claimants])
            claims.labels[claims.labels == label] = heir

    def state(self) -> State:
        state = {"numbers": self.numbers.copy(), "taken": np.array(self.taken)}
        state |= {f"narrower/{label}": np.array(each) for label, each in self.narrower.items()}
        for name, shelf in self.shelves.items():
            state |= nested(f"shelves/{name}", shelf.state())
        return state

    def restore(self, state: State) -> None:
        self.numbers, self.taken = state["numbers"].copy(), state["taken"].item()
        self.narrower = {int(label): each.tolist() for label, each in under("narrower", state).items()}
        for name, shelf in self.shelves.items():
            shelf.restore(under(f"shelves/{name}", state))
