"""From each sense's regression scores to one calibrated belief about the concept."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

_SHARPNESS = (0, 2, 4, 6, 8, 11, 15, 20)
_DOUBT = (0.002, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7)
_SLIP = 0.1  # The odds, beforehand, that a sense is about something else than the others.


def opinion(scores: Tensor, calibration: Tensor, prior: Tensor) -> Tensor:
    """One sense's probabilities. Its doubt allows for a sense that is plainly wrong, as with a slip of the tongue."""
    sharpness, doubt = calibration
    return (1 - doubt) * torch.softmax(sharpness * scores + prior.log(), dim=-1) + doubt * prior


def calibrate(scores: Tensor, labels: Tensor, prior: Tensor) -> Tensor:
    """The sharpness and doubt under which held-out scores predict the labels best."""
    logits = scores.new_tensor(_SHARPNESS)[:, None, None] * scores + prior.log()
    right = (logits[:, torch.arange(len(labels)), labels] - logits.logsumexp(dim=2)).exp()
    doubt = scores.new_tensor(_DOUBT)[:, None, None]
    fit = ((1 - doubt) * right + doubt * prior[labels]).log().sum(dim=2)
    fit[:, 0] += 3  # A sense that gains no more than chance would give it has no say.
    best = int(fit.argmax())
    return scores.new_tensor([_SHARPNESS[best % len(_SHARPNESS)], _DOUBT[best // len(_SHARPNESS)]])


def combine(opinions: Sequence[Tensor], prior: Tensor) -> Tensor:
    """Bayes' rule, for senses that are independent once the concept is known."""
    return torch.softmax(prior.log() + (torch.stack(list(opinions)) / prior).log().sum(dim=0), dim=-1)


def disagreement(opinions: Mapping[str, Tensor], prior: Tensor) -> tuple[float, str]:
    """The probability that the sense which fits worst is about something else; and its name, if that is likely."""
    if len(opinions) < 2:
        return 0.0, ""
    fits = {
        name: float((one * combine([rest for key, rest in opinions.items() if key != name], prior) / prior).sum())
        for name, one in opinions.items()
    }
    odd = min(fits, key=fits.__getitem__)
    return _SLIP / (_SLIP + fits[odd]), odd if fits[odd] < _SLIP else ""


def novelty_of(strangeness: float) -> float:
    """From 0 to 1, and a half at a strangeness of 1."""
    return 1 - 1 / (1 + min(strangeness, 1e6) ** 4)
