"""Whether the senses agree that a set of episodes is of two kinds.

What is private to a sense, such as the speaker, divides its episodes in a way that the others cannot see. So a
boundary is real if two senses each draw it, on held-out episodes. Twins do not count as two: a stroke and its picture
share the writer's style as well as the concept.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from multimodal_perception.binders.concept.views import View

MIN_EPISODES = 3
_DEPENDENT = 5.0  # Standard deviations above chance.
_NEIGHBOURS = 5
# A pair are twins above this twinship, or this far above the most independent pair.
_TWINS, _MORE_ALIKE = 0.0, 0.2
_SAMPLE = 400
# The correlation that a boundary needs from independent senses and from twins, and the allowance for luck.
_ENOUGH, _ENOUGH_FROM_TWINS, _LUCK = 0.4, 0.9, 1.6
_ROUNDS = 8
_SEEDS, _AFFINITY = 16, 0.2


class Jury:
    """The views that share something with another. A sense of pure noise has no seat."""

    def __init__(self, views: Sequence[View], random: np.random.Generator) -> None:
        self._random = random
        pairs = {}
        for one, other in combinations(views, 2):
            both = torch.nonzero(one.present & other.present)[:, 0]
            rows = both[torch.from_numpy(random.permutation(len(both))[:_SAMPLE])]
            if len(rows) >= 2 * MIN_EPISODES and _dependence(one.basis[rows], other.basis[rows]) > _DEPENDENT:
                pairs[one, other] = _twinship(one, other, rows)
        independent = [pair for pair, value in pairs.items() if value < min(_TWINS, min(pairs.values()) + _MORE_ALIKE)]
        self.views = [view for view in views if any(view in pair for pair in pairs)]
        self._pairs, self._enough = (independent, _ENOUGH) if independent else (list(pairs), _ENOUGH_FROM_TWINS)

    def margin(self, rows: Tensor, side: Tensor) -> float:
        """How far the most convinced pair of senses is above chance in telling `side` from the rest of `rows`."""
        target = (side if side.float().mean() <= 0.5 else ~side).float()
        guesses = {view: view.held_out(target[:, None], rows)[:, 0] for view in self.views}
        margins = [-math.inf]
        for one, other in self._pairs:
            shared = one.present[rows] & other.present[rows]
            few, many = int(target[shared].sum()), int((1 - target[shared]).sum())
            if min(few, many) >= MIN_EPISODES:
                trio = torch.stack([guesses[one], guesses[other], target])[:, shared]
                weakest = float(torch.corrcoef(trio).nan_to_num().min().clamp(-0.999, 0.999))
                luck = _LUCK / math.sqrt(few + many)
                margins.append(math.atanh(weakest) - math.atanh(self._enough) - luck)
        return max(margins)

    def boundaries(self, rows: Tensor) -> list[Tensor]:
        """Ways to divide `rows`: along the first directions of the space that the senses share (kernel CCA)."""
        views = self.views

        def predictions(targets: Sequence[Tensor]) -> Tensor:
            centred = (target - target.mean(dim=0) for target in targets)
            guesses = torch.stack([view.held_out(target, rows) for view, target in zip(views, centred, strict=True)])
            return guesses - guesses.mean(dim=1, keepdim=True)

        directions = torch.from_numpy(self._random.standard_normal((len(rows), 3), np.float32))
        for _ in range(_ROUNDS):
            guesses = predictions([directions] * len(views))
            echo = predictions(list(guesses.sum(dim=0) - guesses)).sum(dim=0)
            directions = torch.linalg.qr(echo / (len(views) * (len(views) - 1)) + 0.3 * directions).Q
        sides = directions > (directions.amax(dim=0) + directions.amin(dim=0)) / 2
        for _ in range(_ROUNDS // 2):
            sides = self.scores(2.0 * sides - 1, rows) > 0
        return list(sides.T)

    def newcomers(self, members: Tensor) -> list[Tensor]:
        """Small groups around the episodes that fit no concept. They may be a rare kind, scattered over several."""
        support = self.scores(members).amax(dim=1)
        seeds = torch.nn.functional.one_hot(support.argsort()[:_SEEDS], len(members)).T.float()
        nearest = (self.scores(seeds) + seeds).topk(MIN_EPISODES, dim=0).indices
        groups = torch.zeros_like(seeds).scatter_(0, nearest, 1.0)
        for _ in range(2):
            groups = (self.scores(groups) > _AFFINITY).float()
        return list(groups.T.bool())

    def scores(self, targets: Tensor, rows: Tensor | slice = slice(None)) -> Tensor:
        """The held-out predictions, averaged over the senses that each episode has."""
        holders = torch.stack([view.present[rows] for view in self.views]).sum(dim=0).clamp(min=1)
        return torch.stack([view.held_out(targets, rows) for view in self.views]).sum(dim=0) / holders[:, None]


def _dependence(one: Tensor, other: Tensor) -> float:
    """The Hilbert-Schmidt independence criterion, in standard deviations of its value under shuffling."""
    first, second = ((basis - basis.mean(dim=0)) @ (basis - basis.mean(dim=0)).T for basis in (one, other))
    above = torch.triu_indices(len(one), len(one), 1).unbind()
    return _correlation(first[above], second[above]) * len(above[0]) ** 0.5


def _twinship(one: View, other: View, rows: Tensor) -> float:
    """Among an episode's nearest neighbours, does nearer in one sense mean nearer in the other?

    The neighbours are chosen by both distances together, so for independent senses this is well below zero.
    """
    distances = [view.distances(rows) for view in (one, other)]
    nearest = (distances[0] + distances[1]).fill_diagonal_(torch.inf).topk(_NEIGHBOURS, largest=False).indices
    near = [each.gather(1, nearest) for each in distances]
    return _correlation(*((each - each.mean(dim=1, keepdim=True)).flatten() for each in near))


def _correlation(one: Tensor, other: Tensor) -> float:
    return float(torch.corrcoef(torch.stack([one, other]))[0, 1].nan_to_num())
