"""A linear manifold for each concept, through all its senses at once: probabilistic PCA, gated by the class."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

_MOST_EPISODES = 200
_OTHER_NOISE = 0.1  # The share of a sense's leftover variance that lies along any one direction of the manifold.


@dataclass(frozen=True)
class Chart:
    """One sense of one concept: features = mean + parameters @ axes, with each parameter's variance near 1."""

    mean: Tensor
    axes: Tensor
    noise: Tensor

    def at(self, parameters: Tensor) -> Tensor:
        return self.mean + parameters @ self.axes


def locate(charts: Mapping[str, Chart], features: Mapping[str, Tensor], dimensions: int) -> Tensor:
    """The most probable parameters, given any of the senses."""
    precision, pull = torch.eye(dimensions), torch.zeros(dimensions)
    for name in (name for name in features if name in charts):
        chart = charts[name]
        precision = precision + chart.axes @ chart.axes.T / chart.noise
        pull = pull + chart.axes @ (features[name] - chart.mean) / chart.noise
    return torch.linalg.solve(precision, pull)


def fit_charts(
    tables: Mapping[str, tuple[Tensor, Tensor]], members: Tensor, dimensions: int, earlier: Mapping[str, Chart]
) -> dict[str, Chart]:
    """Fit one concept. Its axes are turned to match the earlier ones, so that parameters keep their meaning."""
    members = members & (members.cumsum(dim=0) <= _MOST_EPISODES)
    count = int(members.sum())
    means, deviations, held = {}, {}, {}
    likeness = torch.zeros(count, count)
    for name, (present, table) in tables.items():
        rows, held[name] = table[members[present]], present[members]
        if len(rows):
            means[name] = rows.mean(dim=0)
            deviations[name] = torch.zeros(count, table.shape[1]).index_put((held[name],), rows - means[name])
            likeness += deviations[name] @ deviations[name].T / (deviations[name].square().sum() + 1e-12)
    directions = torch.linalg.eigh(likeness).eigenvectors.flip(1)[:, : min(dimensions, count - 1)]
    parameters = torch.nn.functional.pad(directions, (0, dimensions - directions.shape[1])) * count**0.5
    if shared := [name for name in means if name in earlier]:
        overlap = torch.stack([deviations[name] @ earlier[name].axes.T / earlier[name].noise for name in shared])
        left, _, right = torch.linalg.svd(parameters.T @ overlap.sum(dim=0))
        parameters = parameters @ left @ right
    charts = {}
    for name, deviation in deviations.items():
        known, rows = parameters[held[name]], deviation[held[name]]
        axes = torch.linalg.solve(known.T @ known + torch.eye(dimensions), known.T @ rows).contiguous()
        leftover = (rows - known @ axes).square().sum(dim=1).mean()
        charts[name] = Chart(means[name], axes, _OTHER_NOISE * leftover + 1e-6)
    return charts
