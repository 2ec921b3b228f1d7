"""How a concept stands to the others: it may be one of them again, or only go along with them."""

from collections.abc import Mapping

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.alignment import Alignment
from multimodal_perception.binders.concept.situations.breadth import spread_over
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.significance import apartness, auroc
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.signals.samples import Array


def is_redundant(pool: Pool, label: int, found: Alignment) -> bool:
    """Whether most of its situations are about other things, of rare concepts. So are a hand's, with "this is a"."""
    labels, counts = pool.counts()
    rare = set(labels[counts <= max(found.members.sum(), tuning.COMMON * len(pool))].tolist()) - {label}
    is_elsewhere = np.zeros(len(pool), bool)
    for name, shelf in pool.shelves.items():
        if shelf.has_things:
            is_other = shelf.claims.of(rare) & ~shelf.meets(found.parts[name])
            is_elsewhere[shelf.claimants[is_other & (found.parts[name][shelf.claimants] >= 0)]] = True
    return bool(is_elsewhere[found.members].mean() > 0.5) or _is_their_names(pool, label, found)


def _is_their_names(pool: Pool, label: int, found: Alignment) -> bool:
    """A kind or a quality sounds the same whatever it is said of. Pieces of several things' own names do not."""
    for name, shelf in pool.shelves.items():
        said = found.parts[name] >= 0
        for other in spread_over(pool, label, found.parts) if said.any() and shelf.has_words else ():
            is_theirs = shelf.claimed(other)[said] >= 0
            if tuning.FEWEST <= (count := int(is_theirs.sum())) <= len(is_theirs) - tuning.FEWEST:
                points = shelf.points[found.parts[name][said]]
                if apartness(points[np.argsort(~is_theirs, kind="stable")], count) > 2 * tuning.MIXED:
                    return True
    return False


def twin_of(pool: Pool, label: int, found: Alignment, detectors: Mapping[str, Mapping[int, Detector]]) -> int:
    """The concept that this one cannot be told from, or UNKNOWN."""
    own = {name: pool.shelves[name].space.points(codes[:count]) for name, (codes, count) in found.examples.items()}
    nearest = set()
    for name, points in own.items():
        nearness = {at: each.centre @ points.mean(axis=0) for at, each in detectors[name].items() if at != label}
        nearest |= {max(nearness, key=nearness.__getitem__)} if nearness else set()
    for other in sorted(nearest):
        apart, senses = {}, {name for name, each in detectors.items() if other in each}
        if len(senses & own.keys()) < min(2, len(senses), len(own)):
            continue  # A word for a gesture is not a word for a thing.
        theirs_too = np.any([each >= 0 for each in pool.claimed(other).values()], axis=0)
        if (theirs_too & found.members).sum() > tuning.COINCIDENT * (theirs_too | found.members).sum():
            return other
        spreads = spread_over(pool, label, found.parts), spread_over(pool, other, pool.claimed(other))
        if bool(spreads[0]) != bool(spreads[1]):
            continue  # Nor is a kind or a quality one of its own things.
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
            is_alike = apart[name] < tuning.SYNONYMS and min(theirs.positives, len(points)) >= 3 * tuning.FEWEST
            is_said_with = (shelf.claimed(other)[found.members] >= 0).sum() >= tuning.SHARED
            if not shelf.has_words and is_alike and not (is_said_with or any(spreads)):
                return other  # Two words for one thing or gesture, each said in place of the other.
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
