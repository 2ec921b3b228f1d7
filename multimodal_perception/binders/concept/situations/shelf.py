"""One sense's side of the pool: every part that it offered, and which concept claims which."""

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.space import Space
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.parts import Parts, overlap
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

SAME_PLACE = 0.5  # Two parts that overlap by more are guesses at one thing.
CERTAIN = 100.0  # The strength of a claim that a person has made.
_COLUMNS = ("codes", "salience", "places", "claims", "strengths")


class Shelf:
    """One sense's parts, situation after situation. `strengths` say how well each claimed part fits its concept."""

    def __init__(self, size: int, axes: int) -> None:
        self.space, self.has_things = Space.plain(size), axes == 2
        self.codes, self.points = np.empty((0, size), np.float16), np.empty((0, size), np.float32)
        self.salience, self.places = np.empty(0, np.float32), np.empty((0, 2 * axes), np.float32)
        self.claims, self.strengths = np.empty(0, np.int64), np.empty(0, np.float32)
        self._index(np.empty(0, np.int64))

    def append(self, parts: Parts | None) -> None:
        if parts:
            count = len(parts.codes)
            new = (parts.codes, parts.salience, parts.places, np.full(count, UNKNOWN), np.zeros(count))
            for column, values in zip((*_COLUMNS, "points"), (*new, self.space.points(parts.codes)), strict=True):
                setattr(self, column, np.concatenate([old := getattr(self, column), values], dtype=old.dtype))
        self._index(np.append(self.counts, len(parts.codes) if parts else 0))

    def remove(self, situation: int) -> None:
        for column in (*_COLUMNS, "points"):
            setattr(self, column, getattr(self, column)[self.owners != situation])
        self._index(np.delete(self.counts, situation))

    def move_to(self, space: Space) -> None:
        self.space = space
        # One situation at a time, as `append` does, so that a restored shelf has the very same numbers.
        each = [space.points(codes.astype(np.float32)) for codes in np.split(self.codes, self.starts[1:])]
        self.points = np.concatenate(each)

    def best(self, scores: Array, most: int) -> Array:
        """Each situation's best parts, as (situations, most). One with fewer repeats them; one with none has -1."""
        padded = np.append(scores, -np.inf)[self._slots]
        most = min(most, padded.shape[1])
        chosen = np.take_along_axis(self._slots, np.argpartition(-padded, most - 1, axis=1)[:, :most], axis=1)
        return np.where(chosen < 0, chosen.max(axis=1, keepdims=True), chosen)

    def choose(self, scores: Array, salience: Array) -> Array:
        """The best part along the last axis. A fragment of a thing often scores as well as the whole of it."""
        is_near = scores > 0.6 * scores.max(axis=-1, keepdims=True)
        return (scores + tuning.WHOLE * self.has_things * salience * is_near).argmax(axis=-1)

    def highest(self, scores: Array) -> Array:
        """From (queries, parts) to (queries, situations), which is NaN where this sense is absent."""
        result = np.full((len(scores), len(self.counts)), np.nan, np.float32)
        result[:, self.counts > 0] = np.maximum.reduceat(scores, self.starts[self.counts > 0], axis=1)
        return result

    def contest(self, parts: Array, label: int) -> Array:
        """For one part of each situation: the strongest claim of another concept to its place, or 0."""
        claimed = np.flatnonzero((self.claims != UNKNOWN) & (self.claims != label))
        is_there = overlap(self.places[claimed], self.places[parts[self.owners[claimed]]]) > SAME_PLACE
        strengths = np.zeros(len(parts), np.float32)
        np.maximum.at(strengths, self.owners[claimed], self.strengths[claimed] * is_there)
        return strengths

    def settled(self) -> Array:
        """The parts of the latest situation that a concept firmly claims."""
        parts = np.arange(self.starts[-1], len(self.codes))
        return parts[(self.claims[parts] != UNKNOWN) & (self.strengths[parts] >= tuning.EXPLAINED)]

    def taught(self, label: int) -> Array:
        """The part of each situation that a person has given to the concept, or -1."""
        parts, own = np.full(len(self.counts), -1), np.flatnonzero((self.claims == label) & (self.strengths == CERTAIN))
        parts[self.owners[own]] = own
        return parts

    def seize(self, parts: Array) -> set[tuple[int, int]]:
        """The claims that lie in the places of these parts, each as a situation and a concept."""
        claimed = np.flatnonzero(self.claims != UNKNOWN)
        claimed = claimed[parts[self.owners[claimed]] >= 0]
        claimed = claimed[overlap(self.places[claimed], self.places[parts[self.owners[claimed]]]) > SAME_PLACE]
        return set(zip(self.owners[claimed].tolist(), self.claims[claimed].tolist(), strict=True))

    def around(self, parts: Array) -> Array:
        """Whether each part lies elsewhere in the situation of one of these."""
        own = np.full(len(self.counts), -1)
        own[self.owners[parts]] = parts
        result = own[self.owners] >= 0
        result[result] = overlap(self.places[result], self.places[own[self.owners[result]]]) < SAME_PLACE / 2
        return result

    def _index(self, counts: Array) -> None:
        self.counts, self.starts = counts, np.cumsum(counts) - counts
        self.owners, steps = np.repeat(np.arange(len(counts)), counts), np.arange(counts.max(initial=1))
        self._slots = np.where(steps < counts[:, None], self.starts[:, None] + steps, -1)
        # People mostly talk about the most salient thing, but its name need not be their loudest word.
        self.attention = (self.salience / self.salience[self.starts[self.owners]]) ** (
            tuning.ATTENTION * self.has_things
        )

    def state(self) -> State:
        return {column: getattr(self, column).copy() for column in (*_COLUMNS, "counts")} | vars(self.space)

    def restore(self, state: State) -> None:
        for column in _COLUMNS:
            setattr(self, column, state[column].copy())
        self._index(state["counts"])
        self.move_to(Space(state["mean"], state["axes"]))
