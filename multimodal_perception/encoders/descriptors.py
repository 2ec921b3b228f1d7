"""A sense's own descriptor as its code, so that the papers' binders get the same inputs as `concept` does."""

import numpy as np

from multimodal_perception.encoders.codec import ExemplarCodec
from multimodal_perception.senses import Sense
from multimodal_perception.signals.samples import Array

_BLENDED = 6


class DescriptorCodec(ExemplarCodec):
    def __init__(self, sense: Sense) -> None:
        super().__init__(sense, len(sense.describe(np.zeros(sense.size, np.float32))))

    def encode(self, features: Array, continues: bool = False) -> Array:
        return self.sense.describe(features).astype(np.float32)

    def decode(self, code: Array) -> Array:
        """A blend of the nearest exemplars. The weights fall to 0 at the next one, so a walk has no jumps."""
        if len(self._exemplars) <= _BLENDED:
            return super().decode(code)
        distances = np.square(np.array([each[1] for each in self._exemplars]) - code).sum(axis=1) + 1e-9
        *nearest, beyond = np.argsort(distances, kind="stable")[: _BLENDED + 1]
        weights = (1 / distances[nearest] - 1 / distances[beyond]) + 1e-12
        return (weights / weights.sum() @ np.array([self._exemplars[at][0] for at in nearest])).astype(np.float32)
