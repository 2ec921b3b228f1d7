"""What the given senses lead one to expect of another, by Gaussian process regression on remembered episodes."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from multimodal_perception.binders.concept.regression import TINY, squared_distances
from multimodal_perception.signals.samples import Array

_WIDTHS, _RIDGES = (2.5, 10.0), np.logspace(-5, 1, 13)
_NEAREST = 100  # The episodes that a reconstruction is drawn from.
Cues = Mapping[str, Array]


def infer(targets: Mapping[int, Array], is_own: Array, cues: Callable[[int], Cues], given: Cues) -> Array:
    """From the episodes of its concept; or from the nearest of any, if it has none or the data is a continuum.

    `targets` holds the wanted sense's features by row of the memory, the nearest first.
    """
    near, own = list(targets)[:_NEAREST], [row for row in targets if is_own[row]][:_NEAREST]
    guess, errors = expect(np.stack([targets[row] for row in near]), [cues(row) for row in near], given)
    if not own or own == near:
        return guess
    own_guess, own_errors = expect(values := np.stack([targets[row] for row in own]), [cues(row) for row in own], given)
    # A concept's own errors flatter it, since the wanted sense helped to choose its episodes. So the nearest are also
    # taken if they explain most of the variance within it.
    errors, own_errors = errors[np.isin(near, own)], own_errors[np.isin(own, near)]
    return guess if errors.sum() < max(own_errors.sum(), values.var(axis=0).sum() / 2 * len(errors)) else own_guess


def expect(targets: Array, cues: Sequence[Cues], given: Cues) -> tuple[Array, Array]:
    """The prediction for `given`, and each episode's leave-one-out squared error.

    `targets` is (episodes, size), and `cues` holds what each episode has of the given senses. The kernel's width and
    the ridge are those with the least leave-one-out error: a noisy sense is smoothed, and an exact one is followed.
    """
    count, mean = len(targets), targets.mean(axis=0)
    centred = targets - mean
    gram, distances = (centred @ centred.T).astype(float), []
    for name, value in given.items():
        if len(holders := [at for at, each in enumerate(cues) if name in each]) > 1:
            squares = squared_distances(np.stack([*(cues[at][name] for at in holders), value]))
            distances.append((np.ix_(*[[*holders, count]] * 2), squares / (squares[:-1, :-1].mean() + TINY)))
    best, errors = np.zeros(count), gram.diagonal() * (count / (count - 1)) ** 2 if count > 1 else np.full(1, np.inf)
    for width in _WIDTHS if distances else ():
        kernel = np.zeros((count + 1, count + 1))
        for places, squares in distances:
            kernel[places] += np.exp(-squares / width) / len(distances)
        values, vectors = np.linalg.eigh(kernel[:-1, :-1])
        for ridge in _RIDGES:
            inverse = vectors / (values.clip(0) + ridge) @ vectors.T
            residuals = ((inverse @ gram) * inverse).sum(axis=1) / inverse.diagonal() ** 2
            if residuals.sum() < errors.sum():
                best, errors = inverse @ kernel[:-1, -1], residuals
    return (mean + best @ centred).astype(np.float32), errors
