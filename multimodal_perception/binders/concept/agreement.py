"""Whether the senses agree that a set of episodes is of two kinds.

What is private to a sense, such as the speaker, divides its episodes in a way that the others cannot see. Only what
the senses share divides them alike. So a boundary is real if each sense, on held-out episodes, draws it too.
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
_SAMPLE = 400
_CORRELATION, _LUCK = 0.5, 1.6
_ROUNDS = 8


def witnesses(views: Sequence[View], random: np.random.Generator) -> list[View]:
    """The views that share something with another. A sense of pure noise must not veto every boundary."""
    sharing = set()
    for one, other in combinations(range(len(views)), 2):
        both = torch.nonzero(views[one].present & views[other].present)[:, 0]
        rows = both[torch.from_numpy(random.permutation(len(both))[:_SAMPLE])]
        if len(rows) >= 2 * MIN_EPISODES and _dependence(views[one].basis[rows], views[other].basis[rows]) > _DEPENDENT:
            sharing |= {one, other}
    return [views[index] for index in sorted(sharing)]


def margin(views: Sequence[View], rows: Tensor, side: Tensor) -> float:
    """How far the least convinced sense is above chance in telling `side` from the rest of `rows`."""
    side = side if side.float().mean() <= 0.5 else ~side
    guesses = [view.held_out(side.float()[:, None], rows)[:, 0] for view in views]
    holders = torch.stack([view.present[rows] for view in views]).sum(dim=0)
    margins = []
    for view, guess in zip(views, guesses, strict=True):
        shared = view.present[rows] & (holders > 1)
        if min(side[shared].sum(), (~side[shared]).sum()) < MIN_EPISODES:
            continue
        rest = (sum(guesses) - guess)[shared] / (holders - 1)[shared]
        weakest = torch.corrcoef(torch.stack([guess[shared], rest, side[shared].float()]))[0, 1:].nan_to_num().min()
        chance = math.atanh(_CORRELATION) + _LUCK / math.sqrt(int(shared.sum()))
        margins.append(float(weakest.clamp(-0.999, 0.999).atanh()) - chance)
    return min(margins) if len(margins) > 1 else -math.inf


def boundaries(views: Sequence[View], rows: Tensor, random: np.random.Generator) -> list[Tensor]:
    """Ways to divide `rows` that the senses may agree on: along their first canonical directions."""

    def predictions(targets: Sequence[Tensor]) -> list[Tensor]:
        guesses = (
            view.held_out(target - target.mean(dim=0), rows) for view, target in zip(views, targets, strict=True)
        )
        return [guess - guess.mean(dim=0) for guess in guesses]

    directions = torch.from_numpy(random.standard_normal((len(rows), 3), np.float32))
    for _ in range(_ROUNDS):
        guesses = predictions([directions] * len(views))
        total = torch.stack(guesses).sum(dim=0)
        echo = torch.stack(predictions([total - guess for guess in guesses])).sum(dim=0)
        directions = torch.linalg.qr(echo / (len(views) * (len(views) - 1)) + 0.3 * directions).Q
    sides = directions > (directions.amax(dim=0) + directions.amin(dim=0)) / 2
    for _ in range(_ROUNDS // 2):
        votes = torch.stack([view.held_out(2.0 * sides - 1, rows) for view in views]).sum(dim=0)
        sides = votes > 0
    return list(sides.T)


def _dependence(one: Tensor, other: Tensor) -> float:
    """The Hilbert-Schmidt independence criterion, in standard deviations of its value under shuffling."""
    first, second = ((basis - basis.mean(dim=0)) @ (basis - basis.mean(dim=0)).T for basis in (one, other))
    above = torch.triu_indices(len(one), len(one), 1).unbind()
    return float(torch.corrcoef(torch.stack([first[above], second[above]]))[0, 1].nan_to_num()) * len(above[0]) ** 0.5
