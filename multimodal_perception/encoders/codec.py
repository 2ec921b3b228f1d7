"""What stands between a sense's features and the binder."""

from collections.abc import Sequence

import numpy as np

from multimodal_perception.senses import Sense
from multimodal_perception.signals.samples import Array, Rendering
from multimodal_perception.states import State


class Codec:
    """This one passes the features on as they are."""

    def __init__(self, sense: Sense) -> None:
        self.sense, self.size = sense, sense.size

    def encode(self, features: Array, continues: bool = False) -> Array:
        """`continues` says that these features follow straight on from the last."""
        return features

    def decode(self, code: Array) -> Array:
        return code

    def echo(self, code: Array) -> Array:
        """The code of what this code decodes to."""
        return code

    def render(self, codes: Sequence[Array]) -> list[Rendering]:
        """A sequence of codes, for people."""
        return [self.sense.render(self.decode(code)) for code in codes]

    def remember(self, features: Array, code: Array) -> None:
        """Called for each episode that the model learns from."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


class ExemplarCodec(Codec):
    """With no decoder, a code stands for the nearest of an even sample of the features that were learned from."""

    _EXEMPLARS = 400

    def __init__(self, sense: Sense, size: int) -> None:
        super().__init__(sense)
        self.size = size
        self._seen = 0
        self._exemplars: list[tuple[Array, Array]] = []

    def decode(self, code: Array) -> Array:
        if not self._exemplars:
            return np.zeros(self.sense.size, np.float32)
        return min(self._exemplars, key=lambda each: np.square(each[1] - code).sum())[0].astype(np.float32)

    def remember(self, features: Array, code: Array) -> None:
        self._seen += 1
        exemplar = features.astype(np.float16), code
        if len(self._exemplars) < self._EXEMPLARS:
            self._exemplars.append(exemplar)
        elif (place := np.random.default_rng(self._seen).integers(self._seen)) < self._EXEMPLARS:
            self._exemplars[place] = exemplar

    def state(self) -> State:
        features, codes = (np.array([each[part] for each in self._exemplars]) for part in (0, 1))
        return {"seen": np.array(self._seen), "features": features, "codes": codes}

    def restore(self, state: State) -> None:
        self._seen, self._exemplars = state["seen"].item(), list(zip(state["features"], state["codes"], strict=True))
