"""What one sense needs to perceive a new episode."""

from dataclasses import dataclass

import torch
from torch import Tensor

from multimodal_perception.binders.concept.views import Kernel, View
from multimodal_perception.binders.evidence import calibrate, opinion

_EXCUSE, _MOST_EXCUSE = 2.0, 0.5


@dataclass(frozen=True)
class Readout(Kernel):
    weights: Tensor
    calibration: Tensor
    usual_distance: Tensor

    @classmethod
    def fit(cls, view: View, places: Tensor, prior: Tensor, varied: Tensor, variants: Tensor) -> "Readout":
        members = torch.nn.functional.one_hot(places).float()
        weights = view.weights(members, varied, variants)
        calibration = calibrate(view.held_out(members)[view.present], places[view.present], prior)
        usual = view.nearest.clamp(max=1).quantile(0.9).clamp(min=0.02)
        return cls(view.kernel.landmarks, view.kernel.width, weights, calibration, usual)

    @property
    def has_say(self) -> bool:
        return bool(self.calibration[0] > 0)

    def read(self, descriptor: Tensor, prior: Tensor, alone: bool) -> tuple[Tensor, Tensor]:
        """This sense's opinion, and its strangeness: how many times further than usual the nearest memory is (squared).

        A known word in a new voice is far from memory too, but it still points to one concept. That excuses a sense
        which has no other beside it to vouch for the episode.
        """
        distances = self.distances(descriptor[None])[0]
        scores = torch.exp(-distances) @ self.weights
        first, second = torch.cat([scores, torch.zeros(1)]).topk(2).values
        excuse = (_EXCUSE * (first - second)).clamp(max=_MOST_EXCUSE * alone)
        return opinion(scores, self.calibration, prior), distances.min() / self.usual_distance * (1 - excuse)
