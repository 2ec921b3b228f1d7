"""What every binder does. test/binders/test_contract.py holds each one to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.parts import Situation, foremost
from multimodal_perception.signals.percept import UNKNOWN
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

Encoder: TypeAlias = Callable[[Array], Array]
Observation: TypeAlias = Mapping[str, Array]
"""The features of any senses that are present, by name."""


@dataclass(frozen=True)
class Modality:
    """All that a binder knows of a sense. senses/contract.py explains `describe`, `detail`, `variants` and `aspects`.

    `echo` passes a code through the sense's decoder and encoder. `axes` are those of a part's place: 2 for a box, 1 for
    a span of time, and 0 for a sense that has just one part.
    """

    size: int
    describe: Encoder = np.asarray
    echo: Encoder = np.asarray
    is_picture: bool = False
    detail: Callable[[Array], Array | None] = lambda features: None
    variants: Callable[[Array], list[Array]] = lambda features: []
    aspects: Array | None = None
    axes: int = 0


@dataclass(frozen=True)
class Belief:
    """What a binder makes of an observation. msg/Percept.msg describes the fields."""

    class_id: int = UNKNOWN
    confidence: float = 0.0
    parameters: tuple[float, ...] = ()
    novelty: float = 1.0
    surprise: float = 0.0
    odd_sense: str = ""
    also: tuple[int, ...] = ()
    neuron: int = UNKNOWN


class Finding(NamedTuple):
    """One thing in a situation, and which part of each sense it is."""

    belief: Belief
    parts: dict[str, int]


class Remembered(NamedTuple):
    """A real episode, or a thing's parts of one. `number` counts the episodes that the binder has taken in, from 1."""

    class_id: int
    codes: Observation
    number: int


class Change(NamedTuple):
    """A concept was born; was split from `other`; or was retired, and `other` took most of its episodes."""

    kind: Literal["born", "split", "retired"]
    class_id: int
    other: int = UNKNOWN


class Binder(ABC):
    """Perceiving and imagining never change a binder. The same seed and episodes give the same binder."""

    def __init__(self, modalities: Mapping[str, Modality], settings: Any, seed: int) -> None:
        self.modalities, self.settings, self.seed = dict(modalities), settings, seed

    @abstractmethod
    def learn(self, observation: Observation) -> list[Change]:
        """Learn from one episode, at a bounded cost."""

    def finish(self) -> None:  # noqa: B027
        """The recordings have ended: complete any training that the model cannot do without."""

    @abstractmethod
    def perceive(self, observation: Observation) -> Belief: ...

    def notice(self, situation: Situation, wanted: Collection[int] = ()) -> list[Finding]:
        """Each thing that is there, the most salient first. There is always one, if only an unknown one.

        `wanted` concepts are looked for together, as if they had just been said.
        """
        return [Finding(self.perceive(foremost(situation)), dict.fromkeys(situation, 0))]

    def study(self, situation: Situation) -> list[Change]:
        """Learn from an episode whose senses may have many parts."""
        return self.learn(foremost(situation))

    def bound(self, situation: Situation) -> list[Finding]:
        """The parts of the situation that has just been studied which may be kept to be shown, by concept."""
        if any(self.modalities[name].axes for name in situation):  # What one sense alone has found may be a bystander.
            return [each for each in self.notice(situation) if len(each.parts) > 1]
        return [Finding(Belief(), dict.fromkeys(situation, 0))]

    def attend(self, situation: Situation) -> dict[str, int]:
        """The parts that a person means who is about to teach this episode."""
        return dict.fromkeys(situation, 0)

    def vouch(self, class_id: int) -> None:  # noqa: B027
        """A person has named it. If the binder is teachable, the id now goes where most of its present episodes go."""

    @abstractmethod
    def reconstruct(self, observation: Observation) -> Observation:
        """Every sense that goes with the given ones. It is empty only until something has been learned."""

    @abstractmethod
    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        """The senses at a point on a concept's manifold, or with no parameters at its prototype."""

    def imagine_together(self, class_ids: Sequence[int]) -> Observation:
        """Something of which all these concepts hold."""
        raise UserError("this model's concepts do not overlap, so it imagines one at a time")

    def broader(self) -> dict[int, list[int]]:
        """For each concept that others include, those others."""
        return {}

    def qualities(self) -> list[int]:
        """The concepts that are said of a thing beside its name, such as colours."""
        return []

    @abstractmethod
    def extent(self, class_id: int) -> tuple[Array, Array]:
        """The lowest and the highest parameters that a concept's episodes usually have."""

    def walk(self, class_id: int, steps: int) -> Array:
        """A grid of points over the first two parameters, as (down, across, parameters)."""
        middle, (low, high) = self._point(class_id, ()), self.extent(class_id)
        axes = [np.linspace(*ends, steps) for ends in zip(low[:2], high[:2], strict=True)]
        points = np.tile(middle, (steps if len(axes) > 1 else 1, steps if axes else 1, 1))
        for index, values in enumerate(np.meshgrid(*axes)):
            points[..., index] = values
        return points

    @abstractmethod
    def concepts(self) -> dict[int, int]:
        """The number of episodes behind each concept, by id. An id is never used again for another."""

    @abstractmethod
    def remembered(self) -> list[Remembered]:
        """What it keeps of the past, the oldest first."""

    @abstractmethod
    def forget(self, class_id: int) -> None:
        """Remove a concept, and what is remembered of it."""

    @abstractmethod
    def state(self) -> State:
        """All that `restore` needs to go on exactly as this binder would."""

    @abstractmethod
    def restore(self, state: State) -> None: ...

    def _checked(self, observation: Observation) -> Observation:
        if not observation or observation.keys() - self.modalities.keys():
            raise UserError(f"expected some of the senses {list(self.modalities)}, not {list(observation)}")
        checked = {name: np.array(observation[name], np.float32) for name in self.modalities if name in observation}
        for name, features in checked.items():
            if features.shape != (self.modalities[name].size,):
                raise UserError(f"{name} needs features of shape ({self.modalities[name].size},), not {features.shape}")
            if not np.isfinite(features).all():
                raise UserError(f"the features of {name} hold NaN or infinity")
        return checked

    def _point(self, class_id: int, parameters: Sequence[float]) -> Array:
        """Checked parameters; or with none, the middle of the concept's extent."""
        if class_id not in self.concepts():
            raise UserError(f"there is no concept {class_id}; the concepts are {sorted(self.concepts())!s:.500}")
        low, high = self.extent(class_id)
        if len(parameters) not in (0, len(low)) or not np.isfinite(parameters).all():
            raise UserError(f"concept {class_id} takes {len(low)} finite parameters, or none")
        return np.array(parameters if len(parameters) else (low + high) / 2, np.float32)


class Teachable(ABC):
    """A binder that can put an episode where a person says. Learning never retires a taught concept."""

    @abstractmethod
    def teach(self, observation: Observation, class_id: int = UNKNOWN) -> tuple[int, list[Change]]:
        """Put an episode in a concept for good; or, with UNKNOWN, in one that no person has vouched for yet."""

    @abstractmethod
    def new_id(self) -> int:
        """One that no concept of its own will get."""

    @abstractmethod
    def locate(self, observation: Observation, class_id: int) -> tuple[float, ...]:
        """An observation's parameters on any concept's manifold."""


class Sequential(ABC):
    """A binder for which the episode before matters."""

    @abstractmethod
    def follow(self, observation: Observation | None) -> None:
        """The next episode follows straight on from this one, which was not learned from; or, with None, from none."""

    @abstractmethod
    def classify_alone(self, observation: Observation) -> int:
        """The concept of an episode that follows none."""
