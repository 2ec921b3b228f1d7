"""The senses side by side in one standardised vector."""

from collections.abc import Iterable, Mapping

import numpy as np

from multimodal_perception.binders.contract import Modality, Observation
from multimodal_perception.binders.gwr.search import LANES
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

# In all. Activation is exp(-distance), so this fixes what the insertion threshold means.
VARIANCE = 16.0


class Space:
    """Each sense gets the same share of the variance. The statistics run on; `refit` puts them to use."""

    def __init__(self, modalities: Mapping[str, Modality]) -> None:
        ends = np.cumsum([modality.size for modality in modalities.values()]).tolist()
        self.parts = {name: slice(end - modalities[name].size, end) for name, end in zip(modalities, ends, strict=True)}
        self.width = -(-ends[-1] // LANES) * LANES
        self._counts, self._means, self._squares = np.zeros((3, self.width))
        self._offset, self._scale = np.zeros(self.width, np.float32), np.ones(self.width, np.float32)

    def join(self, observation: Observation) -> Array:
        """An absent sense is at its mean."""
        vector = self._offset.copy()
        for name, features in observation.items():
            vector[self.parts[name]] = features
        return (vector - self._offset) / self._scale

    def split(self, vector: Array) -> dict[str, Array]:
        features = (vector * self._scale + self._offset).astype(np.float32)
        return {name: features[part] for name, part in self.parts.items() if self._counts[part.start]}

    def mask(self, senses: Iterable[str]) -> Array:
        mask = np.zeros(self.width, np.float32)
        for name in senses:
            mask[self.parts[name]] = 1
        return mask

    def note(self, observation: Observation) -> bool:
        """Update the statistics (Welford). Returns whether some sense's have moved far from those in use."""
        stale = False
        for name, features in observation.items():
            part = self.parts[name]
            self._counts[part] += 1
            change = features - self._means[part]
            self._means[part] += change / self._counts[part]
            self._squares[part] += change * (features - self._means[part])
            stale |= self._counts[part.start] == 1 or not 0.9 < self._spread(part) / self._scale[part.start] < 1.1
        return stale

    def refit(self) -> tuple[Array, Array]:
        """Returns the gain and the shift that carry a vector from the old standard to the new."""
        offset, scale = self._means.astype(np.float32), self._scale.copy()
        for part in self.parts.values():
            scale[part] = self._spread(part)
        gain, shift = self._scale / scale, (self._offset - offset) / scale
        self._offset, self._scale = offset, scale
        return gain, shift

    def _spread(self, part: slice) -> float:
        variance = self._squares[part].sum() / max(self._counts[part.start], 1)
        return float(np.sqrt(variance * len(self.parts) / VARIANCE)) if variance > 1e-10 else 1.0

    def state(self) -> State:
        return {
            "running": np.array([self._counts, self._means, self._squares]),
            "used": np.array([self._offset, self._scale]),
        }

    def restore(self, state: State) -> None:
        self._counts, self._means, self._squares = state["running"].copy()
        self._offset, self._scale = state["used"].copy()
