"""Whether two senses single out the same situations more often than chance would."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from multimodal_perception.binders.concept.regression import hsic, squared_distances
from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.signals.samples import Array

_SHUFFLES, _FEWEST = 100, 2


def evidence(one: Array, other: Array, members: Array) -> tuple[float, Array]:
    """-ln of a hypergeometric probability, from each situation's support in two senses.

    Of N situations, the a best in one sense and the b best in the other share m with the probability
    C(a, m) C(N - a, b - m) / C(N, b). a and b run over the members' own ranks, and the least probable pair counts,
    times the number of pairs (Bonferroni).
    It also returns the members of the widest pair that is nearly as improbable: the others only dilute the concept.
    """
    if not members.any():
        return 0.0, members
    ranks = [(each >= each[members, None]).sum(axis=1) for each in (one, other)]
    within = [(each <= each[:, None]).astype(np.float32) for each in ranks]
    count, a, b, shared = len(one), ranks[0][:, None], ranks[1][None], within[0] @ within[1].T
    shared = np.maximum(shared, a + b - count)
    surprise = _log_choose(count, b) - _log_choose(a, shared) - _log_choose(count - a, b - shared)
    surprise = np.where(shared * count > a * b, surprise, 0)
    widest = np.where(surprise >= tuning.NEARLY * surprise.max(), shared + surprise / (surprise.max() + 1), -1)
    best, kept = np.unravel_index(widest.argmax(), widest.shape), members.copy()
    kept[members] = within[0][best[0]] * within[1][best[1]] > 0
    return float(surprise.max() - np.log(surprise.size)), kept


def auroc(scores: Array, positives: int) -> float:
    """How often one of the first `positives` scores is above one of the rest."""
    return float((scores[:positives, None] > scores[positives:]).mean())


def strays(points: Sequence[Array]) -> Array:
    """If the members are two things with two words: which of them are of the rarer thing.

    `points` holds two senses' (members, dimensions). Within one concept they are independent. If they are not, the
    members are cut along the axis on which the two agree most (partial least squares).
    """
    count = len(points[0])
    if count <= 2 * _FEWEST or hsic(*map(squared_distances, points))[1] < tuning.MIXED:
        return np.zeros(count, bool)
    grams = (centred @ centred.T for centred in (each - each.mean(axis=0) for each in points))
    one, other = (each - np.diag(each.diagonal()) for each in grams)  # A member's likeness to itself shows nothing.
    along = np.linalg.eigh(one @ other + other @ one)[1][:, -1]
    order, sizes = np.argsort(along), np.arange(1, count)
    spread = np.cumsum(along[order] - along.mean())[:-1] ** 2 / (sizes * (count - sizes))  # Between the sides (Otsu).
    size = _FEWEST + int(spread[_FEWEST - 1 : count - _FEWEST].argmax())
    return np.isin(np.arange(count), min(order[:size], order[size:], key=len))


def apartness(points: Array, first: int) -> float:
    """By how many standard deviations the `first` points lie further from the rest than a random choice would."""
    count, centred = len(points), points - points.mean(axis=0)
    sides = np.random.default_rng(0).permuted(np.tile(np.arange(count) < first, (_SHUFFLES, 1)), axis=1)
    chance = np.square(sides.astype(np.float32) @ centred).sum(axis=1)
    return float((np.square(centred[:first].sum(axis=0)).sum() - chance.mean()) / (chance.std() + 1e-9))


def _log_choose(n: Array | int, k: Array) -> Array:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
