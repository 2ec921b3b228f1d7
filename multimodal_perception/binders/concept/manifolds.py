"""A linear manifold for each concept, through all its senses at once: probabilistic PCA, gated by the class."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

MOST_EPISODES = 200
_OTHER_NOISE = 0.15  # The share of a chart's leftover variance that lies along any one direction of the manifold.


@dataclass(frozen=True)
class Chart:
    """One table of one concept: values = mean + parameters @ axes, with each parameter's variance near 1."""

    mean: Tensor
    axes: Tensor
    noise: Tensor

    def at(self, parameters: Tensor) -> Tensor:
        return self.mean + parameters @ self.axes


def dimensions_of(charts: Mapping[str, Chart]) -> int:
    return len(next(iter(charts.values())).axes)


def locate(charts: Mapping[str, Chart], values: Mapping[str, Tensor]) -> Tensor:
    """The most probable parameters, given any of the tables."""
    precision, pull = torch.eye(dimensions_of(charts)), torch.zeros(dimensions_of(charts))
    for name in (name for name in values if name in charts):
        chart = charts[name]
        precision = precision + chart.axes @ chart.axes.T / chart.noise
        pull = pull + chart.axes @ (values[name] - chart.mean) / chart.noise
    return torch.linalg.solve(precision, pull)


def fit_charts(
    tables: Mapping[str, tuple[Tensor, Tensor]], members: Tensor, most: int, earlier: Mapping[str, Chart]
) -> dict[str, Chart]:
    """Fit one concept. Its axes are turned to match the earlier ones, so that parameters keep their meaning."""
    members = members & (members.cumsum(dim=0) <= MOST_EPISODES)
    count = int(members.sum())
    means, deviations, held = {}, {}, {}
    likeness = torch.zeros(count, count)
    for name, (present, table) in tables.items():
        rows, held[name] = table[members[present]], present[members]
        if len(rows):
            means[name] = rows.mean(dim=0)
            deviations[name] = torch.zeros(count, table.shape[1]).index_put((held[name],), rows - means[name])
            likeness += deviations[name] @ deviations[name].T / (deviations[name].square().sum() + 1e-12)
    variances, directions = (each.flip(-1) for each in torch.linalg.eigh(likeness))
    dimensions = min(_outstanding(variances), most)
    parameters = directions[:, :dimensions] * count**0.5
    if shared := [name for name in means if name in earlier]:
        overlap = torch.stack([deviations[name] @ earlier[name].axes.T / earlier[name].noise for name in shared])
        overlap = parameters.T @ overlap.sum(dim=0)[:, :dimensions]
        left, _, right = torch.linalg.svd(torch.nn.functional.pad(overlap, (0, dimensions - overlap.shape[1])))
        parameters = parameters @ left @ right
    charts = {}
    for name, deviation in deviations.items():
        known, rows = parameters[held[name]], deviation[held[name]]
        axes = torch.linalg.solve(known.T @ known + torch.eye(dimensions), known.T @ rows).clone(
            memory_format=torch.contiguous_format
        )
        leftover = (rows - known @ axes).square().sum(dim=1).mean()
        charts[name] = Chart(means[name], axes, _OTHER_NOISE * leftover + 1e-6)
    return charts


def _outstanding(variances: Tensor) -> int:
    """How many directions hold more variance than the pieces of a stick broken at random would, and at least one."""
    rank = int((variances > 1e-4 * variances[0]).sum().clamp(min=1))
    pieces = (1 / torch.arange(rank, 0, -1)).cumsum(dim=0).flip(0) / rank
    return int((variances[:rank] > pieces * variances.sum()).cumprod(dim=0).sum().clamp(min=1))
