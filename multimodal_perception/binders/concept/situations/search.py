"""One sense's search for one concept's part in every situation: multiple-instance learning with hard negatives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.claims import CERTAIN
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.shelf import Shelf
from multimodal_perception.signals.samples import Array


class Examples(NamedTuple):
    """The codes that a detector is fitted to, the positives first."""

    codes: Array
    positives: int


class Past(NamedTuple):
    """Remembered codes whose situations have left the pool: the concept's own, and those of others."""

    own: Array
    others: Array


class Search:
    """`parts` always has the concept's part in each situation, or -1.

    After `scan`, these go by situation: `best` is the likeliest part, `support` is that part's, and `contest` is the
    strongest claim to its place by a concept that is not among the `allies`, of which the first is this one.
    `is_shared` says whether another of them has the place.
    """

    def __init__(self, shelf: Shelf, allies: Sequence[int], past: Past, parts: Array, is_broad: bool) -> None:
        self._shelf, self._allies, self._past = shelf, allies, past
        self._own, self._others = (shelf.space.points(each) for each in past)
        self._attention = shelf.attention_given(allies[1:])
        self._ignored = None if is_broad else shelf.aspect()
        elsewhere = np.flatnonzero(parts[shelf.owners] < 0)
        self._easy = elsewhere[:: 1 + len(elsewhere) // tuning.EASY]
        self._fit(parts, np.empty(0, int))

    def scan(self) -> None:
        """No situation is judged by a detector that has seen it."""
        shelf = self._shelf
        shortlist = shelf.best(shelf.points @ self._detector.centre * self._attention, tuning.SHORTLIST)
        support = self._detector.support(shelf.points[shortlist.ravel()], np.repeat(self._held, shortlist.shape[1]))
        support = np.where(shortlist < 0, -1, support.reshape(shortlist.shape))
        chosen = np.arange(len(shortlist)), shelf.choose(support, shelf.salience[shortlist])
        self.best, self._unweighed = shortlist[chosen], support[chosen]
        self.support = np.where(self.best < 0, -1, self._unweighed * self._attention[self.best])
        self.contest = shelf.contest(self.best, self._allies)
        self.is_shared = shelf.contest(self.best, self._allies[:1]) > self.contest

    def is_free(self, strengths: Array) -> Array:
        """Whether claims of these strengths would stand. A thing may have two words, unless a person has named it."""
        return self.contest < (CERTAIN if self._shelf.has_things else strengths)

    def points(self, situations: Array) -> Array:
        return self._shelf.points[self.best[situations]]

    def refit(self, parts: Array, is_against: Array) -> None:
        """Against the best-scoring parts that are surely not the concept's.

        A thing may lie in view unnamed, and a word be said of what is absent. So a clear word is a negative only
        where the situation `is_against` it.
        """
        if self._shelf.has_things:
            is_sure = self._unweighed < tuning.ALIKE
        else:
            is_sure = (self._unweighed < tuning.CLEAR) | is_against
        situations = np.flatnonzero((is_sure | (self.contest > 0)) & (parts < 0) & (self.best >= 0))
        hardest = situations[np.argsort(-self._unweighed[situations], kind="stable")[: tuning.HARD]]
        self._easy = self._easy[self._detector.support(self._shelf.points[self._easy], self._easy_at) < tuning.ALIKE]
        self._fit(parts, self.best[hardest])

    def _fit(self, parts: Array, hard: Array) -> None:
        """`hard` has at most one part of each situation, so that leaving that one out leaves the situation out."""
        shelf, own = self._shelf, parts[parts >= 0][-tuning.POSITIVES :]
        past = slice(max(len(self._own) + len(own) - tuning.POSITIVES, 0), None)
        positives = np.concatenate([shelf.points[own], self._own[past]])
        centre, count = positives.mean(axis=0), len(positives)
        # A thing or a word is seldom in one situation twice, so the rest of its own situations are negatives too.
        around = np.flatnonzero(shelf.around(own))
        around = around[np.argsort(-(shelf.points[around] @ centre))[: tuning.AROUND]]
        rest = np.concatenate([hard, self._easy, around])
        others = np.argsort(-(self._others @ centre))[: tuning.HARD // 2]
        self._detector = Detector(
            np.concatenate([positives, shelf.points[rest], self._others[others]]), count, self._ignored
        )
        codes = shelf.codes[own], self._past.own[past], shelf.codes[rest], self._past.others[others]
        self.examples = Examples(np.concatenate(codes, dtype=np.float16), count)
        # Where the detector holds each situation's part, and each easy negative.
        self._held, self._easy_at = np.full(len(parts), -1), count + len(hard) + np.arange(len(self._easy))
        self._held[shelf.owners[own]] = np.arange(len(own))
        self._held[shelf.owners[hard]] = count + np.arange(len(hard))
