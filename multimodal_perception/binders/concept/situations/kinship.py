"""How a concept stands to the others: it may be one of them again, or only go along with them."""

from collections.abc import Mapping

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.alignment import Alignment
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.significance import auroc
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array


def is_redundant(pool: Pool, label: int, found: Alignment) -> bool:
    """Whether rare concepts explain most of its situations, as they do those of a hand and "this is a"."""
    labels, counts = pool.counts()
    rare = labels[counts <= max(found.members.sum(), tuning.COMMON * len(pool))]
    return bool(pool.bound(rare, but=label)[found.members].mean() > 0.5)


def twin_of(pool: Pool, label: int, found: Alignment, detectors: Mapping[str, Mapping[int, Detector]]) -> int:
    """The concept that this one cannot be told from, or UNKNOWN."""
    own = {name: pool.shelves[name].space.points(codes[:count]) for name, (codes, count) in found.examples.items()}
    nearest = set()
    for name, points in own.items():
        nearness = {at: each.centre @ points.mean(axis=0) for at, each in detectors[name].items() if at != label}
        nearest |= {max(nearness, key=nearness.__getitem__)} if nearness else set()
    for other in sorted(nearest):
        apart = {}
        for name in (name for name in own if other in detectors[name]):
            shelf, theirs = pool.shelves[name], detectors[name][other]
            points = own[name]
            if not shelf.has_things:  # The two may have settled on different stretches of one word.
                parts = shelf.best(shelf.points @ theirs.centre, 1)[found.members, 0]
                points = shelf.points[parts[parts >= 0]]
            if theirs.positives < tuning.FEWEST or len(points) < tuning.FEWEST:
                apart[name] = float(not _lies_among(theirs.points[: theirs.positives], points))
                continue
            both = Detector(np.concatenate([theirs.points[: theirs.positives], points]), theirs.positives)
            apart[name] = auroc(both.held_out, theirs.positives)
        if min(apart.values()) < tuning.SAME and max(apart.values()) < tuning.SIMILAR:
            return other
    return UNKNOWN


def _lies_among(one: Array, other: Array) -> bool:
    """For a concept that was taught from a few showings: whether they are as near the other's centre as its own are."""
    few, many = sorted((one, other), key=len)
    if len(few) == 0 or len(many) < tuning.FEWEST:
        return False
    rest = many.sum(axis=0) - many  # The centre of the others, for each.
    own = (many * rest).sum(axis=1) / np.linalg.norm(rest, axis=1)
    return bool(np.median(few @ many.sum(axis=0)) / np.linalg.norm(many.sum(axis=0)) > np.quantile(own, 0.1))
