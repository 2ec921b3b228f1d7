"""First guesses at a concept: two parts of the latest situation whose likes turn up in the same earlier ones."""

from itertools import combinations

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.shelf import CERTAIN, SAME_PLACE, Shelf
from multimodal_perception.signals.parts import overlap
from multimodal_perception.signals.samples import Array

_FELLOWS = 3


def seeds(pool: Pool) -> list[dict[str, Array]]:
    """The best first. Each is as `Pool.claimed` gives it."""
    likes = {name: _likeness(shelf) for name, shelf in pool.shelves.items() if shelf.counts[-1]}
    guesses = []
    for names in combinations(sorted(likes, key=lambda name: not pool.shelves[name].has_things), 2):
        (one, _), (other, _) = (likes[name] for name in names)
        shelf = pool.shelves[names[0]]
        # (parts of one, parts of the other): how much they stand out in the same situations.
        agreement = _standardised(one**2) @ _standardised(other**2).T * shelf.attention[shelf.starts[-1] :, None] ** 2
        for _ in range(tuning.SEEDS):
            if agreement.max() <= 0:
                break
            chosen = np.unravel_index(agreement.argmax(), agreement.shape)
            both = one[chosen[0]] * other[chosen[1]]
            situations = [at for at in np.argsort(-both)[:_FELLOWS] if both[at] > 0] + [len(pool) - 1]
            guess = {name: np.full(len(pool), -1) for name in pool.shelves}
            for name, part in zip(names, chosen, strict=True):
                guess[name][situations] = pool.shelves[name].best(
                    likes[name][1][part] * pool.shelves[name].attention, 1
                )[situations, 0]
            guesses.append((agreement.max(), guess))
            places = shelf.places[shelf.starts[-1] :]
            agreement[overlap(places, places[chosen[0]]) > SAME_PLACE] = 0
    return [guess for _, guess in sorted(guesses, key=lambda each: -each[0])[: tuning.SEEDS]]


def _likeness(shelf: Shelf) -> tuple[Array, Array]:
    """For each of the latest parts: by how many deviations each earlier situation has its like; and all cosines."""
    cosines = shelf.points[shelf.starts[-1] :] @ shelf.points.T
    is_earlier = np.append(shelf.counts[:-1] > 0, False)
    deviations = np.zeros((len(cosines), len(is_earlier)), np.float32)
    if is_earlier.any():
        deviations[:, is_earlier] = _standardised(shelf.highest(cosines * shelf.attention)[:, is_earlier]).clip(0)
    # What is known needs no seed, unless a person has taught it and its word is still to be found.
    known = [at for at in shelf.settled() if shelf.strengths[at] < CERTAIN]
    deviations[(overlap(shelf.places[shelf.starts[-1] :, None], shelf.places[known]) > SAME_PLACE).any(axis=1)] = 0
    return deviations, cosines


def _standardised(rows: Array) -> Array:
    return (rows - rows.mean(axis=1, keepdims=True)) / (rows.std(axis=1, keepdims=True) + 1e-6)
