"""What every binder does. test/binders/test_contract.py holds each one to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.percept import UNKNOWN
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

Encoder: TypeAlias = Callable[[Array], Array]
Observation: TypeAlias = Mapping[str, Array]
"""The features of any senses that are present, by name."""


@dataclass(frozen=True)
class Modality:
    """All that a binder knows of a sense.

    `echo` passes a code through the sense's decoder and encoder. `detail` keeps what `describe` leaves out, for
    reconstructions. `vary` gives the same thing as it might have come from someone else.
    """

    size: int
    describe: Encoder = np.asarray
    echo: Encoder = np.asarray
    is_picture: bool = False
    detail: Encoder | None = None
    vary: Callable[[Array], list[Array]] | None = None


@dataclass(frozen=True)
class Belief:
    """What a binder makes of an observation. msg/Percept.msg describes the fields."""

    class_id: int = UNKNOWN
    confidence: float = 0.0
    parameters: tuple[float, ...] = ()
    novelty: float = 1.0
    surprise: float = 0.0
    odd_sense: str = ""


class Binder(ABC):
    """Perceiving and imagining never change a binder. The same seed and episodes give the same binder."""

    def __init__(self, modalities: Mapping[str, Modality], settings: Any, seed: int, device: str = "cpu") -> None:
        self.modalities, self.settings, self.seed, self.device = dict(modalities), settings, seed, device

    def learn(self, observation: Observation) -> None:
        """Learn from one episode, at a bounded cost."""
        self._learn(self._checked(observation))

    def perceive(self, observation: Observation) -> Belief:
        return self._perceive(self._checked(observation))

    def reconstruct(self, observation: Observation) -> Observation:
        """Every sense that goes with the given ones. Empty while the observation is unknown."""
        belief = self.perceive(observation)
        return {} if belief.class_id == UNKNOWN else self.imagine(belief.class_id, belief.parameters)

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        """The senses at a point on a concept's manifold, or with no parameters at its prototype."""
        if class_id not in self.concepts():
            raise UserError(f"there is no concept {class_id}; the concepts are {sorted(self.concepts())}")
        if len(parameters) not in (0, self.dimensions(class_id)) or not np.isfinite(parameters).all():
            raise UserError(f"concept {class_id} takes {self.dimensions(class_id)} finite parameters, or none")
        return self._imagine(class_id, np.array(parameters, np.float32) if len(parameters) else None)

    def walk(self, class_id: int, steps: int) -> Array:
        """A grid of points over the first two parameters, as far as the concept's episodes reach."""
        self.imagine(class_id)
        low, high = self._extent(class_id)
        axes = [np.linspace(*ends, steps) for ends in zip(low[:2], high[:2], strict=True)]
        points = np.tile((low + high) / 2, (steps if len(axes) > 1 else 1, steps if axes else 1, 1))
        for index, values in enumerate(np.meshgrid(*axes)):
            points[..., index] = values
        return points

    def finish(self) -> None:  # noqa: B027
        """The recordings have ended: complete any learning that is under way, or that the model cannot do without."""

    def catch_up(self) -> None:  # noqa: B027
        """No more episodes are coming for now: take in any that were waiting for more."""

    def begin_sequence(self) -> None:  # noqa: B027
        """The next episode does not follow straight on from the last."""

    def follow(self, observation: Observation) -> None:  # noqa: B027
        """Keep up with a sequence, without learning from it."""

    def merges(self) -> dict[int, int]:
        """For each retired id, the concept that took in most of its episodes."""
        return {}

    def place(self, class_id: int, observation: Observation) -> tuple[float, ...]:
        """An observation's parameters on a concept that it was not perceived as. By default, that concept's middle."""
        return tuple(np.mean(self._extent(class_id), axis=0).tolist())

    @abstractmethod
    def remembered(self) -> list[tuple[int, Observation]]:
        """What it keeps of the past, each with its concept."""

    @abstractmethod
    def forget(self, class_id: int) -> None:
        """Remove a concept, and what is remembered of it."""

    @abstractmethod
    def dimensions(self, class_id: int) -> int:
        """The number of a concept's manifold parameters."""

    @abstractmethod
    def concepts(self) -> dict[int, int]:
        """The number of episodes behind each concept, by id. An id is never used again for another."""

    @abstractmethod
    def state(self) -> State:
        """All that `restore` needs to go on exactly as this binder would."""

    @abstractmethod
    def restore(self, state: State) -> None: ...

    @abstractmethod
    def _learn(self, observation: Observation) -> None: ...

    @abstractmethod
    def _perceive(self, observation: Observation) -> Belief: ...

    @abstractmethod
    def _imagine(self, class_id: int, parameters: Array | None) -> Observation: ...

    def _extent(self, class_id: int) -> tuple[Array, Array]:
        return np.full(self.dimensions(class_id), -2.0), np.full(self.dimensions(class_id), 2.0)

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
