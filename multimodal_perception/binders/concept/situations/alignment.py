"""Finds one concept's part in each situation. The senses teach one another in turn (co-training)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from multimodal_perception.binders.concept.situations import tuning
from multimodal_perception.binders.concept.situations.breadth import Allies
from multimodal_perception.binders.concept.situations.pool import Pool
from multimodal_perception.binders.concept.situations.search import Examples, Past, Search
from multimodal_perception.binders.concept.situations.significance import evidence, strays
from multimodal_perception.signals.samples import Array


@dataclass(frozen=True)
class Alignment:
    """`parts` has for each sense the concept's part in each situation, or -1. `strengths` go by situation."""

    parts: dict[str, Array]
    strengths: Array
    evidence: float
    examples: dict[str, Examples]

    @property
    def members(self) -> Array:
        return self.strengths > 0


def align(
    pool: Pool,
    label: int,
    allies: Allies,
    parts: Mapping[str, Array],
    past: Mapping[str, Past],
    rounds: int,
    is_new: bool = False,
) -> Alignment:
    """From a first guess at the concept's parts. With no rounds, only its detectors are fitted again."""
    parts = dict(parts)
    searches = {
        name: Search(
            shelf, [label, *(allies.labels if shelf.has_things else ())], past[name], parts[name], allies.is_broad
        )
        for name, shelf in pool.shelves.items()
        if (parts[name] >= 0).any() or len(past[name].own)
    }
    live = {name: search for name, search in searches.items() if len(pool.shelves[name].codes)}
    # Concepts compete in what they are about, so a thing's name says nothing against a word for a gesture.
    about = [name for name in live if not pool.shelves[name].has_words]
    strengths, found, is_bound = np.zeros(len(pool)), 0.0, pool.bound([label, *allies.labels], about)
    for step in range(1 + rounds * (len(live) > 1)):
        for search in live.values():
            search.scan()
        if step:  # The first step only finds hard negatives.
            strengths, fits, found = _members(list(live.values()))
            for (name, search), fit in zip(live.items(), fits, strict=True):
                taught = pool.shelves[name].taught(label)
                parts[name] = np.where(taught >= 0, taught, np.where(fit, search.best, -1))
            is_lost = any((parts[name] < 0).all() and not len(past[name].own) for name in live)
            if is_lost or (is_new and found < tuning.BIRTH * step / (rounds + 1)):
                return Alignment(parts, 0 * strengths, 0.0, {})
        for name, search in live.items():
            # A sentence that has named another thing seldom names this one too. And a word that is said while no
            # other sense shows anything must not make a new concept.
            is_alone = np.all([each.support < tuning.ALIKE for each in live.values() if each is not search], axis=0)
            search.refit(parts[name], is_bound | (is_new & is_alone))
    return Alignment(parts, strengths, found, {name: search.examples for name, search in searches.items()})


def _members(searches: Sequence[Search]) -> tuple[Array, Array, float]:
    """Each situation's strength, or 0; which senses have the concept there, as (senses, situations); the evidence."""
    support = np.array([each.support for each in searches])
    second, first = np.sort(support, axis=0)[-2:].clip(0)
    strengths = np.sqrt(first * second)
    fits = (support > tuning.STAY) & np.array([each.is_free(strengths) for each in searches])
    strengths *= (fits.sum(axis=0) > 1) & (strengths > tuning.JOIN)

    main = np.argsort(-(fits & (strengths > 0)).sum(axis=1), kind="stable")[:2]  # The two senses that it is most in.
    both = np.flatnonzero(fits[main].all(axis=0) & (strengths > 0))
    strengths[both[strays([searches[at].points(both) for at in main])]] = 0
    # A dog that is called a dog says nothing against the word "animal", so the test is also made without those.
    is_met, is_shared = (support[main] > -1).all(axis=0), np.any([each.is_shared for each in searches], axis=0)
    tests = [is_met, is_met & ~is_shared][: 1 + is_shared.any()]
    results = [evidence(support[main[0], each], support[main[1], each], strengths[each] > 0) for each in tests]
    (found, is_kept), is_tested = max(zip(results, tests, strict=True), key=lambda each: each[0][0])
    strengths[is_tested] *= is_kept
    strengths[is_met & ~is_tested] = 0  # The word is said in place of those names, and must not drift towards them.
    return strengths, fits & (strengths > 0), found
