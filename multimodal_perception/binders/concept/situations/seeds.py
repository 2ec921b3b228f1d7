"""First guesses at a concept: two parts of the latest situation whose likes turn up in the same earlier ones."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.breadth import spread_over
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.shelf import SAME_PLACE, Shelf
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.parts import overlap
from multimodal_perception.signals.samples import Array


def seeds(pool: Pool) -> list[dict[str, Array]]:
    """The best first. Each is as `Pool.claimed` gives it."""
    # What has no name yet, and a kind, are looked for among the other situations that have none.
    is_open = ~(explained := pool.explained()) | explained[-1]
    likes = {name: _likeness(shelf, is_open) for name, shelf in pool.shelves.items() if shelf.counts[-1]}
    guesses = []
    for names in combinations(sorted(likes, key=lambda name: not pool.shelves[name].has_things), 2):
        (one, _), (other, _) = (likes[name] for name in names)
        shelf = pool.shelves[names[0]]
        # (parts of one, parts of the other): how much they stand out in the same situations.
        agreement = _standardised(one**2) @ _standardised(other**2).T * shelf.attention[shelf.starts[-1] :, None] ** 2
        for _ in range(tuning.SEEDS if all(pool.shelves[name].places.shape[1] for name in names) else 1):
            if agreement.max() <= 0:
                break
            chosen = np.unravel_index(agreement.argmax(), agreement.shape)
            cosines = {name: likes[name][1][part] for name, part in zip(names, chosen, strict=True)}
            both, word = one[chosen[0]] * other[chosen[1]], other[chosen[1]]
            guess = _guess(pool, cosines, [at for at in np.argsort(-both)[: tuning.FELLOWS] if both[at] > 0])
            if (shelf.has_things and shelf.settled().any()) or spread_over(pool, UNKNOWN, guess, fewest=1):
                # A new word for a known thing may be said of others too, so the word alone picks the situations.
                guess = _guess(
                    pool, cosines, [at for at in np.argsort(-word)[: tuning.WIDE] if word[at] > word.max() / 2]
                )
            guesses.append((agreement.max(), guess))
            places = shelf.places[shelf.starts[-1] :]
            agreement[overlap(places, places[chosen[0]]) > SAME_PLACE] = 0
    return [guess for _, guess in sorted(guesses, key=lambda each: -each[0])]


def _guess(pool: Pool, cosines: Mapping[str, Array], fellows: list[int]) -> dict[str, Array]:
    """The likest parts, in these situations and the latest."""
    guess, situations = {name: np.full(len(pool), -1) for name in pool.shelves}, [*fellows, len(pool) - 1]
    for name, each in cosines.items():
        guess[name][situations] = pool.shelves[name].best(each * pool.shelves[name].attention, 1)[situations, 0]
    return guess


def _likeness(shelf: Shelf, is_open: Array) -> tuple[Array, Array]:
    """For each of the latest parts: by how many deviations each earlier situation has its like; and all cosines."""
    cosines = shelf.points[shelf.starts[-1] :] @ shelf.points.T
    is_earlier = np.append(shelf.counts[:-1] > 0, False) & is_open
    deviations = np.zeros((len(cosines), len(is_earlier)), np.float32)
    if is_earlier.any():
        deviations[:, is_earlier] = _standardised(shelf.highest(cosines * shelf.attention)[:, is_earlier]).clip(0)
    # A known word needs no seed. A known thing may still have other words: its kind, its colour, or its first.
    known = shelf.claims.parts[shelf.settled() & (not shelf.has_things)]
    deviations[(overlap(shelf.places[shelf.starts[-1] :, None], shelf.places[known]) > SAME_PLACE).any(axis=1)] = 0
    return deviations, cosines


def _standardised(rows: Array) -> Array:
    return (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-6)
