"""The concepts: which remembered episodes each holds, and how its id follows them."""

from collections import Counter

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import FEWEST, best_split, extended, is_false, is_wide, margin
from multimodal_perception.binders.concept.graph import Graph
from multimodal_perception.binders.concept.manifolds import Manifold, fit_manifold
from multimodal_perception.binders.concept.memory import FREE, NAMED, TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.contract import UNKNOWN, Change
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, flattened, nested, numbered, under

_RIVALS, _COMPARED = 8, 60


class Concepts:
    """A `settled` concept is no longer regrouped freely. `unreviewed` counts the episodes that each has gained."""

    def __init__(self, memory: Memory, settings: ConceptSettings) -> None:
        self._memory, self._settings = memory, settings
        self.manifolds: dict[int, Manifold] = {}
        self.settled: set[int] = set()
        self.unreviewed = Counter[int]()
        self.next_id = 0

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def is_vouched(self, label: int) -> bool:
        return bool(self._memory.pins[self._memory.labels == label].any())

    def vouch(self, label: int, random: np.random.Generator) -> None:
        if not self.is_vouched(label):
            self._memory.pins[random.permutation(self._memory.members(label))[: tuning.FEWEST]] = NAMED
        self.settled.add(label)

    def adopt(self, rows: Array, groups: Array, fixed: Array) -> None:
        """Take on a grouping. Each id goes to the group with its fixed episodes, or else with most of the others."""
        labels = self._memory.labels[rows]
        ids = dict(zip(groups[fixed].tolist(), labels[fixed].tolist(), strict=True)) | {-1: UNKNOWN}
        for (group, label), _ in Counter(zip(groups.tolist(), labels.tolist(), strict=True)).most_common():
            if group not in ids and label not in self.settled and label not in ids.values():
                ids[group] = label
        new = [group for group in np.unique(groups).tolist() if group not in ids]
        room = max(self._settings.max_concepts - len(self.manifolds), 0)
        ids |= {group: self.new_id() for group in new[:room]}
        self._memory.labels[rows] = [ids.get(group, UNKNOWN) for group in groups.tolist()]
        self._memory.pins[rows[self._memory.labels[rows] != labels]] = FREE

    def review(self, before: Array, witnesses: Witnesses, random: np.random.Generator) -> None:
        """Test each concept that has grown by a fifth for a split, and then for a merge."""
        labels = self._memory.labels
        self.unreviewed.update(labels[(labels != before) & (labels != UNKNOWN)].tolist())
        if (labels != UNKNOWN).sum() < 5 * tuning.SETTLED and not self.settled:
            return  # The first groups are coarse, since there is little to tell them from.
        for label in np.unique(labels[(labels != before) & (labels != UNKNOWN)]).tolist():
            rows = self._memory.members(label)
            if (before[rows] == label).sum() >= tuning.SETTLED:  # Not while it is fresh from one bold regrouping.
                self.settled.add(label)
            if len(rows) >= FEWEST and self.unreviewed[label] >= len(rows) / 5:
                self.unreviewed[label] = 0
                if not self._split(label, rows, witnesses) and (label in self.settled or len(rows) >= 2 * FEWEST):
                    self._merge(label, rows, witnesses, random)

    def update(self, before: Array) -> list[Change]:
        """Bring the manifolds up to date with the labels, and say what has changed since `before`."""
        labels, changes = self._memory.labels, []
        moved = labels != before
        for label in np.setdiff1d(np.append(labels[moved], before[moved]), UNKNOWN).tolist():
            if not len(rows := self._memory.members(label)):
                self.remove(label)
                changes.append(Change("retired", label, _commonest(labels[before == label])))
                continue
            if label not in self.manifolds:
                parent = _commonest(before[rows])
                changes.append(Change("born" if parent == UNKNOWN else "split", label, parent))
            if label not in self.settled or not self.unreviewed[label] or label not in self.manifolds:
                self.refit(label)
        return changes

    def refit(self, label: int) -> None:
        rows, most = self._memory.members(label), self._settings.parameters
        self.manifolds[label] = fit_manifold(self._memory, rows, most, self.manifolds.get(label))

    def remove(self, label: int) -> None:
        self.manifolds.pop(label, None)
        self.unreviewed.pop(label, None)
        self.settled.discard(label)

    def _split(self, label: int, rows: Array, witnesses: Witnesses) -> bool:
        """The id stays with the taught episodes; or else with most of the named ones; or else with most of all."""
        if len(rows) < 2 * FEWEST or len(self.manifolds) >= self._settings.max_concepts:
            return False
        core = self._testable(rows, witnesses)
        # A split by chance would take a name from half of its things, so it must then be beyond doubt.
        deviations = tuning.DEPENDENT if self.is_vouched(label) else tuning.MIXED
        if (found := best_split(Graph(self._memory, witnesses, rows[core]), deviations)) is None:
            return False
        side = found if core.all() else extended(Graph(self._memory, witnesses, rows), core, found)
        pins = self._memory.pins[rows]
        claims = [((pins[each] == TAUGHT).sum(), (pins[each] == NAMED).sum(), each.sum()) for each in (side, ~side)]
        if min(claim[0] for claim in claims):
            return False  # A person has said that both are one thing.
        leaving, new = rows[side if claims[0] < claims[1] else ~side], self.new_id()
        self._memory.labels[leaving], self._memory.pins[leaving] = new, FREE
        self.settled |= {label, new}
        self.unreviewed.update({label: len(rows), new: len(rows)})  # Either part may still be a mixture.
        return True

    def _merge(self, label: int, rows: Array, witnesses: Witnesses, random: np.random.Generator) -> None:
        """With the nearest concept in some sense, if their boundary is not stable. Two vouched ones never merge."""
        memory, margins = self._memory, dict[int, float]()
        for rival in self._rivals(label, rows, witnesses):
            both = np.append(rows, memory.members(rival))
            both = random.permutation(both[self._testable(both, witnesses)])
            both = np.concatenate([both[memory.labels[both] == each][:_COMPARED] for each in (label, rival)])
            graph, sides = Graph(memory, witnesses, both), np.where(memory.labels[both] == label, 1.0, -1.0)
            found = None if is_wide(graph, sides > 0, sides < 0) else margin(graph, sides)
            if found and is_false(graph, sides, found, tuning.LUCK / 2):
                margins[rival] = found.value
        if margins:
            rival = min(margins, key=margins.__getitem__)
            gone, kept = sorted((label, rival), key=lambda each: (self.is_vouched(each), len(memory.members(each))))
            memory.labels[memory.labels == gone] = kept
            self.settled.add(kept)

    def _testable(self, rows: Array, witnesses: Witnesses) -> Array:
        """Which episodes can speak to a boundary: those with two witnesses; or all, if there are only twins."""
        independent = witnesses.count(self._memory)[rows] > 1
        return independent | ~independent.any()

    def _rivals(self, label: int, rows: Array, witnesses: Witnesses) -> list[int]:
        memory, rivals = self._memory, set()
        others = np.isin(memory.labels, list(self.settled - {label}))
        if self.is_vouched(label):
            others &= ~np.isin(memory.labels, memory.labels[memory.pins != FREE])
        for table in (memory.tables[name] for name in witnesses.senses):
            if table.present[rows].any():
                centre = table.descriptors(rows[table.present[rows]]).mean(axis=0) + table.origin
                if len(nearest := memory.nearest(table.distances(centre)[:, 0], others, _RIVALS, _RIVALS)):
                    rivals |= {_commonest(memory.labels[nearest]), int(memory.labels[nearest[0]])}
        return sorted(rivals)

    def state(self) -> State:
        rows = [(label, label in self.settled, self.unreviewed[label]) for label in sorted(self.manifolds)]
        state = {"next_id": np.array(self.next_id), "rows": np.array(rows, np.int64).reshape(-1, 3)}
        return state | nested("manifolds", flattened({label: each.state() for label, each in self.manifolds.items()}))

    def restore(self, state: State) -> None:
        self.next_id, rows = state["next_id"].item(), state["rows"].tolist()
        self.settled = {label for label, settled, _ in rows if settled}
        self.unreviewed = Counter({label: count for label, _, count in rows})
        self.manifolds = {label: Manifold.restored(part) for label, part in numbered(under("manifolds", state)).items()}


def _commonest(labels: Array) -> int:
    values, counts = np.unique(labels, return_counts=True)
    return int(values[counts.argmax()])
