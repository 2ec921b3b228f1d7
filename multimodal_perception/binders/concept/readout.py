"""What one sense needs to perceive a new episode."""

from dataclasses import dataclass

import torch
from torch import Tensor

from multimodal_perception.binders.concept.partition import held_out_scores
from multimodal_perception.binders.concept.views import Kernel, View
from multimodal_perception.binders.evidence import calibrate, opinion


@dataclass(frozen=True)
class Readout(Kernel):
    weights: Tensor
    calibration: Tensor
    usual_distance: Tensor

    @classmethod
    def fit(cls, view: View, places: Tensor, prior: Tensor) -> "Readout":
        weights = view.weights(torch.nn.functional.one_hot(places).float())
        calibration = calibrate(held_out_scores(view, places)[view.present], places[view.present], prior)
        usual = view.nearest.clamp(max=1).quantile(0.9).clamp(min=0.02)
        return cls(view.kernel.landmarks, view.kernel.width, weights, calibration, usual)

    @property
    def has_say(self) -> bool:
        return bool(self.calibration[0] > 0)

    def read(self, descriptor: Tensor, prior: Tensor) -> tuple[Tensor, Tensor]:
        """This sense's opinion, and how many times further than usual the nearest memory is (squared)."""
        distances = self.distances(descriptor[None])[0]
        scores = torch.exp(-distances) @ self.weights
        return opinion(scores, self.calibration, prior), distances.min() / self.usual_distance
