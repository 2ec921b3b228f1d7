"""Whether the senses agree that a set of episodes is of two kinds.

What is private to a sense, such as the speaker, divides its episodes in a way that the others cannot see. So a
boundary is real if two senses each draw it, on held-out episodes. Twins do not count as two: a stroke and its picture
share the writer's style as well as the concept.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

from multimodal_perception.binders.concept.views import Regression, View

MIN_EPISODES = 3
# Standard deviations above chance. A test that a few directions dominate has a longer tail.
_DEPENDENT, _BROADLY_DEPENDENT = 5.0, 8.0
_NEIGHBOURS = 5
# A pair are twins above this twinship, or this far above the most independent pair.
_TWINS, _MORE_ALIKE = 0.0, 0.2
_SAMPLE = 400
# The correlation that a boundary needs from independent senses and from twins, and the allowance for luck.
_ENOUGH, _ENOUGH_FROM_TWINS, _LUCK = 0.4, 0.91, 1.6
# A sense that cannot tell what a rare kind is can still tell that it is not the common one. This is what that is worth.
_DENIAL = 0.35
_ROUNDS = 8
_SEEDS, _AFFINITY = 16, 0.2


class Jury:
    """The views that share something with another. A sense of pure noise has no seat."""

    def __init__(self, views: Sequence[View], random: np.random.Generator) -> None:
        self._random = random
        pairs = {}
        for one, other in combinations(views, 2):
            both = torch.nonzero(one.present & other.present)[:, 0]
            rows = both[torch.as_tensor(random.permutation(len(both))[:_SAMPLE])]
            if len(rows) >= 2 * MIN_EPISODES and _are_dependent(one, other, rows):
                pairs[one, other] = _twinship(one, other, rows)
        independent = [pair for pair, value in pairs.items() if value < min(_TWINS, min(pairs.values()) + _MORE_ALIKE)]
        self.views = [view for view in views if any(view in pair for pair in pairs)]
        self.pairs = [[self.views.index(view) for view in pair] for pair in independent or pairs]
        self.is_independent = bool(independent)

    @cached_property
    def _stacks(self) -> tuple[Tensor, Tensor]:
        """Every view's basis and presence, so that one product asks them all."""
        width = max(view.basis.shape[1] for view in self.views)
        bases = [pad(view.basis, (0, width - view.basis.shape[1])) for view in self.views]
        return torch.stack(bases), torch.stack([view.present for view in self.views])[..., None].float()

    def hearing(self, rows: Tensor | slice = slice(None)) -> "Hearing":
        bases, present = self._stacks
        enough = _ENOUGH if self.is_independent else _ENOUGH_FROM_TWINS
        return Hearing(Regression(bases[:, rows]), present[:, rows], torch.tensor(self.pairs), enough, self._random)


@dataclass(frozen=True)
class Hearing:
    """The jury on some of the episodes. Arrays are indexed by (view, episode, question)."""

    views: Regression
    present: Tensor
    pairs: Tensor
    enough: float
    random: np.random.Generator

    def margins(self, sides: Tensor) -> Tensor:
        """For each column of `sides`, how far the most convinced pair of senses is above chance in telling it."""
        targets = (sides ^ (sides.float().mean(dim=0) > 0.5)).float()
        shared = self.present[self.pairs].prod(dim=1, keepdim=True)
        guesses = self.views.held_out(targets - _DENIAL * (1 - targets))[self.pairs]
        trios = torch.cat([guesses, targets.expand(len(guesses), 1, -1, -1)], dim=1) * shared
        count, few = shared.sum(dim=2)[:, 0], trios[:, 2].sum(dim=1)
        unit = normalize((trios - trios.sum(dim=2, keepdim=True) / count[..., None, None]) * shared, dim=2)
        weakest = (unit * unit.roll(1, dims=1)).sum(dim=2).amin(dim=1)  # Of the trio's three correlations.
        margins = weakest.clamp(-0.999, 0.999).atanh() - math.atanh(self.enough) - _LUCK / count.sqrt()
        return margins.masked_fill(torch.minimum(few, count - few) < MIN_EPISODES, -torch.inf).amax(dim=0)

    def boundaries(self) -> Tensor:
        """Ways to divide the episodes: along the first directions of the space that the senses share (kernel CCA)."""
        views, episodes, _ = self.present.shape

        def predictions(targets: Tensor) -> Tensor:
            return _centred(self.views.held_out(_centred(targets)))

        directions = torch.as_tensor(self.random.standard_normal((episodes, 3), np.float32))
        for _ in range(_ROUNDS):
            guesses = predictions(directions)
            echo = predictions(guesses.sum(dim=0) - guesses).sum(dim=0)
            directions = torch.linalg.qr(echo / (views * (views - 1)) + 0.3 * directions).Q
        sides = directions > (directions.amax(dim=0) + directions.amin(dim=0)) / 2
        for _ in range(_ROUNDS // 2):
            sides = self._scores(2.0 * sides - 1) > 0
        return sides

    def newcomers(self, members: Tensor) -> Tensor:
        """Small groups around the episodes that fit no concept. They may be a rare kind, scattered over several."""
        support = self._scores(members).amax(dim=1)
        seeds = one_hot(support.argsort()[:_SEEDS], len(members)).T.float()
        nearest = (self._scores(seeds) + seeds).topk(MIN_EPISODES, dim=0).indices
        groups = torch.zeros_like(seeds).scatter_(0, nearest, 1.0)
        for _ in range(2):
            groups = (self._scores(groups) > _AFFINITY).float()
        return groups.bool()

    def _scores(self, targets: Tensor) -> Tensor:
        """The held-out predictions, averaged over the senses that each episode has."""
        return self.views.held_out(targets).sum(dim=0) / self.present.sum(dim=0).clamp(min=1)


def _centred(values: Tensor) -> Tensor:
    return values - values.mean(dim=-2, keepdim=True)


def _are_dependent(one: View, other: View, rows: Tensor) -> bool:
    """The bases show what is shared beneath much private variation; the plain kernels show a lone boundary."""
    return (
        _dependence(*(view.basis[rows] @ view.basis[rows].T for view in (one, other))) > _DEPENDENT
        or _dependence(*(torch.exp(-view.distances(rows).square()) for view in (one, other))) > _BROADLY_DEPENDENT
    )


def _dependence(one: Tensor, other: Tensor) -> float:
    """The Hilbert-Schmidt independence criterion, in standard deviations of its value under shuffling."""
    first, second = (_centred(_centred(kernel).T) for kernel in (one, other))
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
