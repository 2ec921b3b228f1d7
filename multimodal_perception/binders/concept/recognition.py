"""From one episode's descriptors to its concept, by kernel ridge regression on its nearest remembered episodes.

Nothing is fitted beforehand, so a taught episode counts at once, and the cost hardly depends on the number of concepts.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from multimodal_perception.binders.concept import tuning
from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.binders.concept.metric import Witnesses
from multimodal_perception.binders.concept.regression import TINY, precision, usual
from multimodal_perception.binders.contract import UNKNOWN
from multimodal_perception.binders.evidence import combine
from multimodal_perception.signals.samples import Array


@dataclass(frozen=True)
class Scores:
    """One sense's regression onto each nearby concept's indicator. The arrays run in step with `ids`."""

    ids: Array
    scores: Array
    against_pool: Array  # The same, with the nearby unbound episodes as examples of "none".
    usual: Array  # The leave-one-out score of the concept's own episodes.
    excess: Array  # How much further its nearest episode is than they are from each other, in kernel widths.
    reliability: float  # The mean usual score: low for a sense that cannot tell these concepts apart.


@dataclass(frozen=True)
class Match:
    """The most probable concept. `support` is by sense, and `known` is the probability that it is any known one."""

    class_id: int
    probability: float
    known: float
    novelty: float
    support: dict[str, float]
    is_recognised: bool
    opinions: dict[str, Array]


def score(memory: Memory, name: str, to_variants: Array) -> Scores | None:
    """s = k(x)ᵀ (K + λI)⁻¹ Y, where Y is (neighbours, concepts). Each neighbour stands as its nearest variant."""
    distances, most = to_variants.min(axis=1), tuning.NEIGHBOURS
    bound = memory.nearest(distances, (memory.labels != UNKNOWN) & ~_is_copy(distances, memory.labels), most, most // 4)
    if not (count := len(bound)):
        return None
    rows = np.append(bound, memory.nearest(distances, memory.labels == UNKNOWN, most // 4, most // 4))
    ids, first, groups = np.unique(memory.labels[bound], return_index=True, return_inverse=True)
    members = np.eye(len(ids))[groups]
    between = memory.tables[name].between(rows, to_variants[rows].argmin(axis=1))
    width = between[:count, :count].sum() / (count * (count - 1)) + TINY if len(ids) > 1 else 1.0
    kernel, query = np.exp(-between / width), np.exp(-distances[rows] / width)

    inverse = precision(kernel[:count, :count])
    weights = inverse @ members
    held_out = 1 - weights[np.arange(count), groups] / inverse.diagonal()
    usual_scores = usual(held_out, groups, tuning.FIRST_SCORE)
    reliability = max(float(usual_scores[groups].mean()), 0.01)
    usual_scores = np.maximum(usual_scores, reliability * 0.6)  # A large concept may have just a few of them nearby.
    scores = against_pool = query[:count] @ weights
    # An unbound episode may well be of a known concept, as a word heard alone is. Only the others stand for "none".
    explained = kernel[count:, :count] @ weights >= tuning.JOIN * np.maximum(usual_scores, tuning.FIRST_SCORE)
    if not explained.any(axis=1).all():
        kept = np.append(np.ones(count, bool), ~explained.any(axis=1))
        against_pool = (precision(kernel[np.ix_(kept, kept)]) @ query[kept])[:count] @ members

    fellows = (groups[:, None] == groups) & ~np.eye(count, dtype=bool)
    gaps = np.where(fellows, between[:count, :count] / width, np.inf).min(axis=1)
    gaps = usual(np.where(np.isfinite(gaps), gaps, tuning.FIRST_SCORE), groups, tuning.FIRST_SCORE)
    excess = distances[bound[first]] / width - gaps
    return Scores(ids, scores, against_pool, usual_scores, excess, reliability)


def match(memory: Memory, witnesses: Witnesses, distances: Mapping[str, Array]) -> Match | None:
    """None until some concept has one of these senses."""
    senses = {name: found for name, each in distances.items() if (found := score(memory, name, each))}
    if not senses:
        return None
    ids = np.unique(np.concatenate([each.ids for each in senses.values()]))
    opinions = {name: _opinion(each, ids) for name, each in senses.items()}
    # Twins know more than one sense does, and less than two.
    twins = {name: len(opinions.keys() & group) for group in witnesses.groups for name in group}
    probabilities = combine(opinion ** (twins.get(name, 1) ** -0.5) for name, opinion in opinions.items())
    class_id, best = int(ids[probabilities.argmax()]), max(each.reliability for each in senses.values())

    support, against_pool, fits, evidence = {}, [], [], []
    for name, each in senses.items():
        if each.reliability < best / 2 or not memory.tables[name].present[memory.labels == class_id].any():
            continue  # Noise has no say, and nor has a sense that this concept was never met with.
        at = next(iter(np.flatnonzero(each.ids == class_id)), None)
        support[name] = 0.0 if at is None else float(each.scores[at] / each.usual[at])
        against_pool.append(0.0 if at is None else each.against_pool[at] / each.usual[at])
        fits.append(-1.0 if at is None else each.against_pool[at] - tuning.DISTANCE_COST * each.excess[at])
        # A new writer or voice fits badly too, so no one sense can rule a concept out; least of all an unsure one.
        log_ratio = np.clip(tuning.KNOWN_SLOPE * (fits[-1] - tuning.KNOWN_FIT), -tuning.KNOWN_LIMIT, tuning.KNOWN_ODDS)
        evidence.append(log_ratio * min(each.reliability / tuning.KNOWN_FIT, 1) ** 2)
    known = expit(tuning.KNOWN_ODDS + sum(evidence)) * min(best / tuning.FIRST_SCORE, 1)  # Noise knows nothing.
    # The more senses there are, the likelier it is that one fits by chance.
    is_recognised = bool(fits) and max(against_pool) > 1 - (1 - tuning.ENOUGH) / len(fits) ** tuning.CHANCE_FIT
    is_recognised |= sum(each > tuning.AGREED for each in against_pool) > 1
    novelty = expit(-4 * np.mean(fits or [-1]))
    return Match(class_id, float(probabilities.max()), float(known), float(novelty), support, is_recognised, opinions)


def _is_copy(distances: Array, labels: Array) -> Array:
    """One recording may have come with many pictures. Its copies would predict each other better than new ones."""
    order, result = np.argsort(distances, kind="stable"), np.zeros(len(labels), bool)
    steps = np.diff(np.minimum(distances[order], 1e6))
    result[order[1:]] = (steps < 2e-6) & (np.diff(labels[order]) == 0)
    return result


def _opinion(sense: Scores, ids: Array) -> Array:
    scores = np.zeros(len(ids))
    scores[np.searchsorted(ids, sense.ids)] = sense.scores
    return (1 - tuning.DOUBT) * softmax(tuning.SHARPNESS * sense.reliability**0.5 * scores) + tuning.DOUBT / len(ids)
