"""Keeps a name with the episodes that it was given for, where they are too few for the tests of a split or a merge."""

from collections.abc import Mapping, Sequence

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.boundaries import FEWEST
from multimodal_perception.binders.concept.concepts import Concepts
from multimodal_perception.binders.concept.memory import FREE, TAUGHT, Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.recognition import Match, match
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array


def held_out(
    memory: Memory, witnesses: Witnesses, distances: Mapping[str, Array], without: Sequence[int] | Array
) -> Match | None:
    """An episode's match, with some remembered ones left out."""
    hidden = np.isin(np.arange(len(memory)), without)[:, None]
    return match(memory, witnesses, {name: np.where(hidden, np.inf, each) for name, each in distances.items()})


def plainly(found: Match | None) -> int:
    """The concept that every sense takes an episode for, or UNKNOWN."""
    if found and min(found.support.values(), default=0) > tuning.ENOUGH and found.known * found.probability > 0.8:
        return found.class_id
    return UNKNOWN


def follow_name(memory: Memory, witnesses: Witnesses, store: Concepts, turn: int) -> None:
    """Look at one such concept, each in its turn."""
    ids, counts = np.unique(memory.labels[memory.pins != FREE], return_counts=True)
    if not len(ids := ids[counts < tuning.SETTLED]):
        return
    rows = memory.members(label := int(ids[turn % len(ids)]))
    pinned = rows[memory.pins[rows] != FREE]
    matches = [held_out(memory, witnesses, memory.distances_from(row), pinned) for row in pinned]
    if len(rows) - len(pinned) < FEWEST:
        # It has not grown. Its kin may be going to a concept that has no name.
        homes, counts = np.unique([plainly(each) for each in matches], return_counts=True)
        home = int(homes[counts.argmax()])
        if 2 * counts.max() > len(pinned) and home != UNKNOWN and not store.is_vouched(home):
            memory.labels[memory.labels == home] = label
    elif len(rows) - len(pinned) >= tuning.SETTLED and (memory.pins[pinned] != TAUGHT).all():
        homes = np.array([each.class_id if each and each.is_recognised else label for each in matches])
        if 2 * (strays := homes != label).sum() >= len(pinned):
            # It was named while it was a mixture, and has grown from the other part, which now leaves.
            leaving, new = np.setdiff1d(rows, pinned[strays]), store.new_id()
            memory.labels[leaving], memory.pins[leaving] = new, FREE
            store.settled.add(new)
            if 2 * strays.sum() == len(pinned):  # Nothing tells which half was meant, and no name beats a wrong one.
                memory.labels[pinned[strays]], memory.pins[pinned] = UNKNOWN, FREE
