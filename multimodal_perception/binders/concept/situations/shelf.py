"""One sense's side of the pool: every part that it offered, and which concept claims which."""

from collections.abc import Collection

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.claims import CERTAIN, Claims
from multimodal_perception.binders.concept.situations.space import Space
from multimodal_perception.signals.parts import Parts, overlap
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State

SAME_PLACE = 0.5  # Two parts that overlap by more are guesses at one thing.
_COLUMNS = ("codes", "salience", "places")
_CLAIMS = ("parts", "labels", "strengths")


class Shelf:
    """One sense's parts, situation after situation."""

    def __init__(self, size: int, axes: int) -> None:
        self.space, self.has_things, self.has_words = Space.plain(size), axes == 2, axes == 1
        self.codes, self.points = np.empty((0, size), np.float16), np.empty((0, size), np.float32)
        self.salience, self.places = np.empty(0, np.float32), np.empty((0, 2 * axes), np.float32)
        self.claims = Claims()
        self.qualities = np.empty((0, size), np.float32)  # The mean code of each, such as of each colour.
        self._index(np.empty(0, np.int64))

    def append(self, parts: Parts | None) -> None:
        if parts:
            new = (parts.codes, parts.salience, parts.places)
            for column, values in zip((*_COLUMNS, "points"), (*new, self.space.points(parts.codes)), strict=True):
                setattr(self, column, np.concatenate([old := getattr(self, column), values], dtype=old.dtype))
        self._index(np.append(self.counts, len(parts.codes) if parts else 0))

    def remove(self, situation: int) -> None:
        self.claims.drop(self.claimants == situation)
        self.claims.parts[self.claimants > situation] -= self.counts[situation]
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

    @property
    def claimants(self) -> Array:
        """The situation of each claim."""
        return self.owners[self.claims.parts]

    def meets(self, parts: Array) -> Array:
        """For one part of each situation, or -1: whether each claim lies in the place of its situation's part."""
        own = parts[self.claimants]
        return (own >= 0) & (overlap(self.places[self.claims.parts], self.places[own]) > SAME_PLACE)

    def contest(self, parts: Array, allies: Collection[int]) -> Array:
        """For one part of each situation: the strongest claim to its place by a concept that is no ally, or 0."""
        strengths, is_rival = np.zeros(len(parts), np.float32), self.meets(parts) & ~self.claims.of(allies)
        np.maximum.at(strengths, self.claimants, self.claims.strengths * is_rival)
        return strengths

    def attention_given(self, labels: Collection[int]) -> Array:
        """A sentence is likelier to be about the thing that it has given one of these concepts than about another."""
        named = np.full(len(self.counts), -1)
        named[self.claimants[self.claims.of(labels)]] = self.claims.parts[self.claims.of(labels)]
        return self.attention * np.where(self.around(named[named >= 0]), tuning.ASIDE, 1)

    def aspect(self) -> Array | None:
        """The directions in which the qualities differ. A cup is a cup wherever it lies along them."""
        if len(self.qualities) < 2:
            return None
        centres = self.space.points(self.qualities)
        return np.linalg.qr((centres[1:] - centres[0]).T)[0].T

    def settled(self) -> Array:
        """Whether each claim is a firm one to the latest situation."""
        return (self.claimants == len(self.counts) - 1) & (self.claims.strengths >= tuning.EXPLAINED)

    def claimed(self, label: int, least: float = 0) -> Array:
        """The concept's part in each situation, or -1."""
        parts = np.full(len(self.counts), -1)
        own = self.claims.parts[(self.claims.labels == label) & (self.claims.strengths >= least)]
        parts[self.owners[own]] = own
        return parts

    def taught(self, label: int) -> Array:
        """The same, of those that a person has given it."""
        return self.claimed(label, CERTAIN)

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
        claims = {f"claims/{column}": getattr(self.claims, column).copy() for column in _CLAIMS}
        return (
            {column: getattr(self, column).copy() for column in (*_COLUMNS, "counts", "qualities")}
            | vars(self.space)
            | claims
        )

    def restore(self, state: State) -> None:
        for column in (*_COLUMNS, "qualities"):
            setattr(self, column, state[column].copy())
        self.claims = Claims()
        self.claims.add(*(state[f"claims/{column}"] for column in _CLAIMS))
        self._index(state["counts"])
        self.move_to(Space(state["mean"], state["axes"]))
