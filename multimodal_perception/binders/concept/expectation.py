"""What the given senses lead one to expect of another, from the remembered episodes of one concept."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from multimodal_perception.binders.contract import Observation

_RIDGE, _SHARPNESS = 0.2, 0.4


def expect(wanted: str, mean: Tensor, given: Observation, episodes: Sequence[Observation]) -> Tensor:
    """Gaussian process regression. It follows the curves that a linear manifold cannot."""
    episodes = [episode for episode in episodes if wanted in episode]
    likeness, witnesses = torch.zeros(len(episodes) + 1, len(episodes) + 1), 0
    for key, value in given.items():
        holders = [index for index, episode in enumerate(episodes) if key in episode]
        if len(holders) > 1:
            rows = torch.from_numpy(np.stack([*(episodes[index][key] for index in holders), value]))
            distances = torch.cdist(rows, rows).square()
            places = torch.tensor([*holders, len(episodes)])
            likeness[places[:, None], places] += torch.exp(-_SHARPNESS * distances / (distances.mean() + 1e-12))
            witnesses += 1
    if not witnesses:
        return mean
    weights = torch.linalg.solve(likeness[:-1, :-1] + witnesses * _RIDGE * torch.eye(len(episodes)), likeness[:-1, -1])
    return mean + weights @ (torch.from_numpy(np.stack([episode[wanted] for episode in episodes])) - mean)
