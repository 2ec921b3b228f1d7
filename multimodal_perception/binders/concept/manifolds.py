"""A linear manifold for each concept, through all its senses at once: probabilistic PCA (Tipping and Bishop, 1999)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.binders.concept.regression import TINY
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, under

_NOISE_SHARE = 0.15  # Of the unexplained variance, the share that lies along any one axis.


@dataclass(frozen=True)
class Manifold:
    """With parameters z ~ N(0, I), a sense's features are mean + z A.

    `decoders` holds [mean; A], as (1 + dimensions, size). `encoders` holds the same for the descriptors, from which
    z is inferred.
    """

    decoders: dict[str, Array]
    encoders: dict[str, Array]
    noise: dict[str, Array]

    @property
    def dimensions(self) -> int:
        return len(next(iter(self.decoders.values()))) - 1

    def at(self, parameters: Array) -> dict[str, Array]:
        return {name: each[0] + parameters @ each[1:] for name, each in self.decoders.items()}

    def locate(self, memory: Memory, descriptors: Mapping[str, Array]) -> Array:
        """The posterior mean: z = (I + Σ_s A Aᵀ / σ²)⁻¹ Σ_s A (x - mean) / σ²."""
        precision, pull = np.eye(self.dimensions), np.zeros(self.dimensions)
        for name in (name for name in descriptors if name in self.encoders):
            table, encoder = memory.tables[name], self.encoders[name]
            axes = encoder[1:] * table.weights
            precision += axes @ axes.T / self.noise[name]
            pull += axes @ ((descriptors[name] - table.origin - encoder[0]) * table.weights) / self.noise[name]
        return np.linalg.solve(precision, pull)

    def state(self) -> State:
        return {f"{part}/{name}": array for part, arrays in vars(self).items() for name, array in arrays.items()}

    @classmethod
    def restored(cls, state: State) -> "Manifold":
        return cls(*(under(part, state) for part in ("decoders", "encoders", "noise")))


def fit_manifold(memory: Memory, rows: Array, most: int, earlier: Manifold | None) -> Manifold:
    """Its axes are turned to match the earlier ones (Procrustes), so that parameters keep their meaning."""
    rows = rows[: tuning.MOST]
    held = {name: present for name, table in memory.tables.items() if (present := table.present[rows]).any()}
    descriptors = {name: memory.tables[name].descriptors(rows[present]) for name, present in held.items()}
    gram, overlap = np.zeros((len(rows), len(rows))), np.zeros((len(rows), earlier.dimensions if earlier else 0))
    for name, points in descriptors.items():
        weights = memory.tables[name].weights
        centred = (points - points.mean(axis=0)) * weights
        variance = np.square(centred, dtype=float).sum() + TINY
        gram[np.ix_(held[name], held[name])] += centred @ centred.T / variance
        if earlier and name in earlier.encoders:
            overlap[held[name]] += centred @ (earlier.encoders[name][1:] * weights).T / variance
    variances, directions = (np.flip(each, -1) for each in np.linalg.eigh(gram))
    dimensions = min(_broken_stick(variances), most)
    parameters = directions[:, :dimensions] * len(rows) ** 0.5
    if overlap.any():
        cross = (parameters.T @ overlap)[:, :dimensions]
        left, _, right = np.linalg.svd(np.pad(cross, ((0, 0), (0, dimensions - cross.shape[1]))))
        parameters = parameters @ left @ right

    encoders, noise, decoders = {}, {}, {}
    for name, points in descriptors.items():
        encoders[name] = encoder = _regression(parameters[held[name]], points)
        errors = (points - encoder[0] - parameters[held[name]] @ encoder[1:]) * memory.tables[name].weights
        noise[name] = np.array(_NOISE_SHARE * np.square(errors).sum(axis=1).mean() + 1e-6, np.float32)
    episodes = [memory.features[row] for row in rows]
    for name in sorted({name for episode in episodes for name in episode}):
        present = np.array([name in episode for episode in episodes])
        decoders[name] = _regression(parameters[present], np.stack([each[name] for each in episodes if name in each]))
    return Manifold(decoders, encoders, noise)


def _regression(parameters: Array, values: Array) -> Array:
    mean = values.mean(axis=0)
    solver = np.linalg.solve(parameters.T @ parameters + np.eye(parameters.shape[1]), parameters.T)
    return np.vstack([mean, solver.astype(np.float32) @ (values - mean)])


def _broken_stick(variances: Array) -> int:
    """How many directions hold more variance than the pieces of a stick broken at random would, and at least one."""
    rank = max(int((variances > 1e-4 * variances[0]).sum()), 1)
    pieces = np.cumsum(1 / np.arange(rank, 0, -1))[::-1] / rank
    return max(int(np.cumprod(variances[:rank] > pieces * variances.sum()).sum()), 1)
