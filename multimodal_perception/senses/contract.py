"""What every sense does.

A sense works in two steps, so that it need not know how episodes are cut. Its tracker turns the stream into timed
rows and spans of activity. Later it summarises the rows of one episode as features of a fixed length.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from multimodal_perception.signals.samples import Array, Rendering, Sample

Span: TypeAlias = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Track:
    """A stretch of one sense's stream. msg/Features.msg describes the fields."""

    sense: str
    stamps: Array
    rows: Array
    spans: list[Span]
    ongoing: Span | None
    now: int
    decided: int
    arrival: int = 0
    cause: str = ""


@dataclass(frozen=True, slots=True)
class Excerpt:
    """One sense's part in an episode: its spans, and its rows from a little before the start."""

    start: int
    end: int
    stamps: Array
    rows: Array
    spans: list[Span]

    def active(self) -> tuple[Array, Array]:
        """The stamps and rows from the first activity to the last."""
        if not self.spans:
            return self.stamps[:0], self.rows[:0]
        inside = (self.stamps >= self.spans[0][0]) & (self.stamps <= self.spans[-1][1])
        return self.stamps[inside], self.rows[inside]


class Tracker(ABC):
    """Follows one unbroken stream. What it reports must not depend on when it is asked."""

    def __init__(self, longest: int) -> None:
        self.longest = longest
        self.stamps: list[int] = []
        self.rows: list[Any] = []
        self.spans: list[Span] = []
        self.now = 0

    @abstractmethod
    def add(self, sample: Any) -> None:
        """Take in a sample. BadMessage means that one was left out, and that the tracker can go on."""

    @abstractmethod
    def decided(self) -> int:
        """No span that is still to come starts before this time."""

    def ongoing(self) -> Span | None:
        """The span that would stand if the stream ended now."""
        return None

    @abstractmethod
    def cause(self) -> str:
        """The likeliest reason, and its fix, should it stay as it is now: always active, or always idle."""

    def take(self, sense: str, arrival: int = 0) -> Track:
        stamps, rows = np.array(self.stamps, np.int64), np.array(self.rows, np.float32)
        track = Track(sense, stamps, rows, self.spans, self.ongoing(), self.now, self.decided(), arrival, self.cause())
        self.stamps, self.rows, self.spans = [], [], []
        return track


class Sense(ABC):
    size: int
    """The length of an episode's features."""

    width: int
    """The length of a tracker's row."""

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.guess: str | None = None  # What `converted` has had to assume.

    @abstractmethod
    def decode(self, message: Any, arrival: int) -> Sample | None:
        """The sample in a message, or None if it holds none."""

    def lack(self, sample: Any) -> str | None:
        """What a sample lacks, if it is wholly some other part's, on a topic that several share."""
        return None

    def converted(self, sample: Any) -> Sample:
        """One of its own samples, in the units that it works in."""
        return sample

    @abstractmethod
    def tracker(self, longest: int) -> Tracker: ...

    @abstractmethod
    def summarise(self, excerpt: Excerpt) -> Array | None:
        """The features of an episode, or None if this sense took no part in it."""

    @abstractmethod
    def whole(self, signal: Any) -> Array | None:
        """The features of a picture, a sound or a motion that is one episode from its start to its end."""

    @abstractmethod
    def render(self, features: Array) -> Rendering:
        """Features as something that a person can see, hear or plot."""

    @abstractmethod
    def draw(self, features: Array, side: int) -> Array:
        """Features as a square RGB picture."""

    @abstractmethod
    def describe(self, features: Array) -> Array:
        """A descriptor: a vector in which nearness means likeness. It needs no training."""

    def aspects(self) -> Array | None:
        """A number for each value of the descriptor, if it has parts whose weights are to be learned separately."""
        return None

    def detail(self, features: Array) -> Array | None:
        """What a reconstruction from this sense is led by besides the descriptor, if that leaves something out."""
        return None

    def variants(self, features: Array) -> list[Array]:
        """The same happening as it might have come from someone else."""
        return []
