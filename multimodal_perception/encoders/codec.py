"""What stands between a sense's features and the binder."""

from collections.abc import Callable, Sequence

import numpy as np

from multimodal_perception.senses import Sense
from multimodal_perception.signals.parts import Parts
from multimodal_perception.signals.percept import UNKNOWN
from multimodal_perception.signals.samples import Array, Rendering
from multimodal_perception.states import State

_PARTS = ("features", "codes", "labels")


class Codec:
    """This one passes the features on as they are."""

    axes = 0  # Of a part's place.

    @property
    def is_trained(self) -> bool:
        return True

    def __init__(self, sense: Sense) -> None:
        self.sense, self.size = sense, sense.size

    def encode(self, features: Array, continues: bool = False) -> Array:
        """`continues` says that these features follow straight on from the last."""
        return features

    def parts(self, features: Array, continues: bool = False) -> Parts:
        return Parts.whole(self.encode(features, continues))

    def glance(self, features: Array) -> Parts:
        """The parts of a running view. They may be carried over from an earlier glance."""
        return self.parts(features)

    def cut_out(self, features: Array, place: Array) -> Array:
        """The features of the part at this place."""
        return features

    def decode(self, code: Array) -> Array:
        return code

    def echo(self, code: Array) -> Array:
        """The code of what this code decodes to."""
        return code

    def render(self, codes: Sequence[Array]) -> list[Rendering]:
        """A sequence of codes, for people."""
        return [self.sense.render(self.decode(code)) for code in codes]

    def remember(self, features: Array, code: Array, class_id: int) -> None:
        """Called for each episode that the model learns from."""

    def kept(self, code: Array) -> Array | None:
        """The features of the very episode that had this code, if they are still to be had."""
        return self.decode(code)

    def relabel(self, code: Array, class_id: int) -> None:
        """Called when a person moves a remembered episode to another concept."""

    def examples(self, class_id: int) -> list[Array]:
        """The features that are kept for a concept."""
        return []

    def forget(self, is_gone: Callable[[Array, int], bool]) -> None:
        """Called when a person removes concepts. `is_gone` is asked of each code, with its concept if it has one."""

    def follow(self, current: Callable[[int], int]) -> None:
        """Called when concepts may have changed. `current` gives what an id now stands for, or UNKNOWN."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass


class ExemplarCodec(Codec):
    """With no decoder, a code stands for the nearest of a sample of the features that were learned from.

    The commonest concept makes room, or the unbound episodes do, so that every concept keeps something to show.
    """

    _EXEMPLARS = 400

    def __init__(self, sense: Sense, size: int) -> None:
        super().__init__(sense)
        self.size = size
        self._seen = 0
        self._exemplars: list[tuple[Array, Array, int]] = []

    def decode(self, code: Array) -> Array:
        if not self._exemplars:
            return np.zeros(self.sense.size, np.float32)
        distances = np.square(np.array([each[1] for each in self._exemplars]) - code).sum(axis=1)
        return self._exemplars[distances.argmin()][0].astype(np.float32)

    def remember(self, features: Array, code: Array, class_id: int) -> None:
        self._seen += 1
        self._exemplars.append((features.astype(np.float16), code, class_id))
        labels = np.array([each[2] for each in self._exemplars])
        ids, counts = np.unique(labels, return_counts=True)
        if len(labels) > self._EXEMPLARS and counts.max() > 1:
            # Reservoir sampling: mostly it is the latest of them that goes, so the sample stays even over time.
            commonest, random = np.flatnonzero(labels == ids[counts.argmax()]), np.random.default_rng(self._seen)
            del self._exemplars[
                random.choice(commonest) if random.integers(self._seen) < len(labels) else commonest[-1]
            ]

    def kept(self, code: Array) -> Array | None:
        return next((x.astype(np.float32) for x, own, _ in self._exemplars if _is_same(own, code)), None)

    def relabel(self, code: Array, class_id: int) -> None:
        self._exemplars = [(x, own, class_id if _is_same(own, code) else label) for x, own, label in self._exemplars]

    def examples(self, class_id: int) -> list[Array]:
        return [features.astype(np.float32) for features, _, label in self._exemplars if label == class_id]

    def forget(self, is_gone: Callable[[Array, int], bool]) -> None:
        self._exemplars = [each for each in self._exemplars if not is_gone(*each[1:])]

    def state(self) -> State:
        parts = {part: np.array([each[at] for each in self._exemplars]) for at, part in enumerate(_PARTS)}
        return parts | {"seen": np.array(self._seen)}

    def restore(self, state: State) -> None:
        self._seen, self._exemplars = state["seen"].item(), list(zip(*(state[part] for part in _PARTS), strict=True))


class PartsCodec(ExemplarCodec):
    """It offers many parts. Only a concept's own are kept, so a bystander cannot be seen or heard in a model."""

    def decode(self, code: Array) -> Array:
        """The nearest exemplar of the nearest concept."""
        if not self._exemplars:
            return super().decode(code)
        codes, labels = (np.array([each[at] for each in self._exemplars]) for at in (1, 2))
        label = min(set(labels), key=lambda each: np.square(codes[labels == each].mean(axis=0) - code).sum())
        distances = np.where(labels == label, np.square(codes - code).sum(axis=1), np.inf)
        return self._exemplars[distances.argmin()][0].astype(np.float32)

    def remember(self, features: Array, code: Array, class_id: int) -> None:
        self._exemplars = [each for each in self._exemplars if not np.array_equal(each[1], code)]
        if class_id != UNKNOWN:
            super().remember(features, code, class_id)

    def follow(self, current: Callable[[int], int]) -> None:
        heirs = {label: current(label) for label in {each[2] for each in self._exemplars}}
        self._exemplars = [(features, code, heirs[label]) for features, code, label in self._exemplars]
        self.forget(lambda _, label: label == UNKNOWN)


def _is_same(one: Array, other: Array) -> bool:
    """In half precision, since a binder may keep a code in that. The first values settle most pairs quickly."""
    return np.float16(one[0]) == np.float16(other[0]) and np.array_equal(one.astype("f2"), other.astype("f2"))
