"""Combines the senses' opinions. An opinion is a probability for each of K concepts, under a uniform prior."""

from collections.abc import Iterable, Mapping

import numpy as np

from multimodal_perception.signals.samples import Array

_SLIP = 0.1  # The prior odds that one sense is about something else than the others.


def combine(opinions: Iterable[Array]) -> Array:
    """Bayes' rule for senses that are independent given the concept: p(c) ∝ Π_s p_s(c)."""
    logs = np.log(list(opinions)).sum(axis=0)
    joint = np.exp(logs - logs.max())
    return joint / joint.sum()


def disagreement(opinions: Mapping[str, Array]) -> tuple[float, str]:
    """The probability that the sense which fits worst is about something else; and its name, if that is likely.

    The Bayes factor for "the same concept" is K Σ_c p_s(c) p_others(c).
    """
    if len(opinions) < 2:
        return 0.0, ""
    factors = {
        name: len(one) * float(one @ combine(other for key, other in opinions.items() if key != name))
        for name, one in opinions.items()
    }
    odd = min(factors, key=factors.__getitem__)
    return _SLIP / (_SLIP + factors[odd]), odd if factors[odd] < _SLIP else ""


def novelty_of(ratio: float) -> float:
    """An error over its limit, as a number from 0 to 1 that is a half at the limit."""
    return 1 - 1 / (1 + min(ratio, 1e6) ** 4)
