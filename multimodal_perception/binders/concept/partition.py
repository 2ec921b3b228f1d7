"""Revises which remembered episode belongs to which concept."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from multimodal_perception.binders.concept.agreement import MIN_EPISODES, Jury
from multimodal_perception.binders.concept.views import View
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.binders.evidence import calibrate, combine, opinion

_PASSES = 3
_YOUNG = 6
_TRUST = 0.8  # In an episode's present label.
_SEARCHED = 0.15  # The share of the usual margin that a split needs.
_HYSTERESIS = 0.1  # A boundary must weaken this much before it goes, so that concepts do not flicker.


def tally(labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The concepts' ids, each episode's place among them, and their shares of the episodes."""
    ids, places, counts = labels.unique(return_inverse=True, return_counts=True)
    return ids, places, counts / len(labels)


def revise(views: Sequence[View], labels: Tensor, most: int, random: np.random.Generator) -> Tensor:
    """New labels, numbered freely: move episodes, split where the senses agree, and merge where they do not."""
    labels = admit(views, labels)
    jury = Jury(views, random)
    if not jury.views:
        return labels
    for _ in range(_PASSES):
        labels = _reassign(jury, labels)
        divided = _split(jury, labels, most)
        if torch.equal(divided, labels):
            break
        labels = divided
    return _merge(jury, _reassign(jury, _grow(jury, labels, most)))


def admit(views: Sequence[View], labels: Tensor) -> Tensor:
    """New episodes join the concept that scores highest. A new kind of thing is split off from there."""
    new = labels == UNKNOWN
    if new.all():
        return torch.zeros_like(labels)
    ids = labels[~new].unique()
    members = (labels[:, None] == ids).float()
    return torch.where(
        new, ids[torch.stack([view.held_out(members) for view in views]).sum(dim=0).argmax(dim=1)], labels
    )


def _reassign(jury: Jury, labels: Tensor) -> Tensor:
    """Each episode goes where the senses would put it, taught first by one another and then by the result."""
    for by_one_another in (True, False):
        ids, places, prior = tally(labels)
        members = one_hot(places).float()
        opinions = [_opinion(view, members, places, prior) for view in jury.views]
        if by_one_another:
            lessons = [_lesson(jury, pupil, opinions, members, prior) for pupil in range(len(jury.views))]
            opinions = [_opinion(*pair, places, prior) for pair in zip(jury.views, lessons, strict=True)]
        viable = places.bincount() >= MIN_EPISODES
        # A young concept has too few episodes to win its own back. It stands or falls by its boundary.
        young = (viable & (places.bincount() < _YOUNG))[places]
        labels = torch.where(young, labels, ids[(combine(opinions, prior) * viable).argmax(dim=1)])
    return labels


def _opinion(view: View, lesson: Tensor, places: Tensor, prior: Tensor) -> Tensor:
    scores = view.held_out(lesson)
    return opinion(scores, calibrate(scores[view.present], places[view.present], prior), prior)


def _lesson(jury: Jury, pupil: int, opinions: Sequence[Tensor], members: Tensor, prior: Tensor) -> Tensor:
    """The labels, as far as the independent senses do not contradict them.

    By the labels alone, twins keep a whole style in the wrong concept. By an unsure teacher alone, the largest concept
    swallows the rest.
    """
    teachers = [one + other - pupil for one, other in jury.pairs if pupil in (one, other)]
    if not teachers:
        return members
    present = torch.stack([jury.views[each].present for each in teachers]).any(dim=0)
    labelled = _TRUST * members + (1 - _TRUST) * prior
    return torch.where(present[:, None], combine([labelled, *(opinions[each] for each in teachers)], prior), members)


def _split(jury: Jury, labels: Tensor, most: int) -> Tensor:
    """A search can find a boundary that is half a voice and half a style, which independent senses only just draw.

    So the more clearly they draw the present boundaries, the more is asked of a new one.
    """
    labels, usual = labels.clone(), jury.hearing().margins(labels[:, None] == labels.unique()).median().clamp(min=0)
    needed = _SEARCHED * usual if jury.is_independent else 0.0
    for concept in labels.unique():
        rows = torch.nonzero(labels == concept)[:, 0]
        if len(rows) < 2 * MIN_EPISODES or len(labels.unique()) >= most:
            continue
        hearing = jury.hearing(rows)
        sides = hearing.boundaries()
        margin, best = hearing.margins(sides).max(dim=0)
        if margin > needed:
            labels[rows[sides[:, best]]] = labels.max() + 1
    return labels


def _grow(jury: Jury, labels: Tensor, most: int) -> Tensor:
    """Grow when required: a few episodes that fit nowhere, but fit each other, become a concept."""
    taken = torch.zeros_like(labels, dtype=torch.bool)
    for group in jury.hearing().newcomers((labels[:, None] == labels.unique()).float()).T:
        rows = torch.nonzero(torch.isin(labels, labels[group]))[:, 0]
        is_free = group.sum() >= MIN_EPISODES and not taken[group].any() and len(labels.unique()) < most
        if is_free and jury.hearing(rows).margins(group[rows, None]) > 0:
            labels, taken = labels.masked_fill(group, int(labels.max()) + 1), taken | group
    return labels


def _merge(jury: Jury, labels: Tensor) -> Tensor:
    """Test each concept against those that some sense confuses it with most, and remove the weakest boundaries.

    A concept is in one merge at a time. A mixture is hard to tell from anything, and would swallow its neighbours.
    """
    ids, places, _ = tally(labels)
    members, margins = one_hot(places).float(), {}
    for view in jury.views:
        confusion = (members.T @ view.held_out(members)).fill_diagonal_(-torch.inf)
        for pair in zip(ids.tolist(), ids[confusion.argmax(dim=1)].tolist(), strict=True):
            one, other = sorted(pair)
            if one != other and (one, other) not in margins:
                rows = torch.nonzero((labels == one) | (labels == other))[:, 0]
                margins[one, other] = float(jury.hearing(rows).margins(labels[rows, None] == one))
    merged: set[int] = set()
    for kept, gone in sorted(margins, key=margins.__getitem__):
        if margins[kept, gone] <= -_HYSTERESIS and not merged & {kept, gone}:
            labels, merged = labels.masked_fill(labels == gone, kept), merged | {kept, gone}
    return labels
