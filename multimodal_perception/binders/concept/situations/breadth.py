"""Tells a broad concept, such as a kind or a colour, from one that stands for a single thing."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.shelf import SAME_PLACE, Shelf
from multimodal_perception.signals.parts import overlap
from multimodal_perception.signals.samples import Array


class Allies(NamedTuple):
    """The concepts that may hold of the same thing as one does, so that their things are no negatives for it."""

    labels: set[int]
    is_broad: bool = False  # Whether that one is a quality or a kind.


def spread_over(pool: Pool, label: int, parts: Mapping[str, Array], fewest: int = 2) -> list[int]:
    """The narrower concepts that a concept's things belong to. It is empty unless there are `fewest` or more.

    A quality is said together with their names, and more often than each. A kind is said in their place.
    """
    for name, shelf in pool.shelves.items():
        if shelf.has_things and len(own := parts[name][parts[name] >= 0]) > 1:
            sizes, together = Counter(shelf.claims.labels.tolist()), _said_together(shelf, label, parts[name])
            commoner = [at for at in together if sizes[at] >= len(own) and label not in pool.narrower]
            commoner += pool.narrower
            qualified = {at for at, count in together.items() if count >= tuning.SHARED and at not in commoner}
            found = qualified if len(qualified) > 1 else _taken_for(shelf, own, [label, *commoner])
            return sorted(found) if len(found) >= fewest else []
    return []


def allies_of(pool: Pool, label: int, parts: Mapping[str, Array]) -> Allies:
    (labels, counts), narrower = pool.counts(), pool.narrower
    # A new word for known things may be a kind, so none of them counts against it.
    if spread := narrower.get(label) or spread_over(pool, label, parts, fewest=1):
        others = {*labels.tolist(), *spread} - {label}
        shared = {at for at in others if at not in narrower or label in narrower[at] or at in spread}
        return Allies(shared, is_broad=label in narrower)
    for name, shelf in pool.shelves.items():
        # If most of its things have another word too, the common concepts may be qualities that are not known as such.
        if shelf.has_things and is_further_word(shelf, label, parts[name]):
            return Allies({*narrower, *labels[counts > tuning.COMMON * len(pool)].tolist()} - {label})
    return Allies(set(narrower))


def qualities(shelf: Shelf, broad: Iterable[int]) -> list[int]:
    """Those of the broad concepts that are said of a thing beside its name. The others are kinds."""
    return [label for label in broad if shelf.has_things and is_further_word(shelf, label, shelf.claimed(label))]


def is_further_word(shelf: Shelf, label: int, parts: Array) -> bool:
    """Whether a concept's things are often given another word in the same sentence."""
    return bool(4 * _said_together(shelf, label, parts).total() > (parts >= 0).sum())


def _said_together(shelf: Shelf, label: int, parts: Array) -> Counter[int]:
    return Counter(shelf.claims.labels[shelf.meets(parts) & (shelf.claims.labels != label)].tolist())


def _taken_for(shelf: Shelf, own: Array, but: Collection[int]) -> set[int]:
    """Each thing is taken for the most similar one that was named in another situation. Most must be another's."""
    theirs, labels = (each[~shelf.claims.of(but)] for each in (shelf.claims.parts, shelf.claims.labels))
    named = np.append(theirs, own)
    likeness = shelf.points[own] @ shelf.points[named].T
    likeness[shelf.owners[own, None] == shelf.owners[named]] = -1
    nearest = named[likeness.argmax(axis=1)]
    holds = shelf.owners[nearest, None] == shelf.owners[theirs]  # (own, theirs)
    holds &= overlap(shelf.places[nearest, None], shelf.places[theirs]) > SAME_PLACE
    votes = Counter(labels[holds.nonzero()[1]].tolist())
    return {at for at, count in votes.items() if count > 1} if holds.any(axis=1).mean() > tuning.SPREAD else set()
