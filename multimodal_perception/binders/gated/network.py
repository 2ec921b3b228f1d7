"""The gated network, for any number of senses."""

from collections.abc import Mapping
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from multimodal_perception.binders.contract import Modality
from multimodal_perception.encoders.denoising import DenoisingAutoencoder, weights
from multimodal_perception.settings import GatedSettings

BySense: TypeAlias = Mapping[str, Tensor]


class Branch(nn.Module):
    """One sense's autoencoder, and its own matrices of the gated layer (figures 3 and 4)."""

    def __init__(self, modality: Modality, settings: GatedSettings, random: torch.Generator) -> None:
        super().__init__()
        factors = settings.hidden if modality.is_picture else settings.hidden_other
        self.autoencoder = DenoisingAutoencoder(modality.size, factors, settings.units, random)
        # The gated layer is a product of weights, so at a fixed rate a strong start overshoots, and one class unit
        # takes every episode. Sigmoid units, whose codes are all positive, thus start with a weak product.
        centred = self.autoencoder.centred
        self.w = weights(settings.classes, factors, random)
        self.w_v = weights(factors, factors, random) if centred else nn.Parameter(0.3 * torch.eye(factors))
        self.w_c = nn.Parameter(torch.normal(0, 0.5 if centred else 0.3, (factors, settings.classes), generator=random))
        self.w_h = weights(settings.parameters or 1, factors, random, 1 if centred else 0.3)
        self.class_bias, self.code_bias = (
            nn.Parameter(torch.zeros(settings.classes)),
            nn.Parameter(torch.zeros(factors)),
        )


class GatedNetwork(nn.Module):
    def __init__(self, modalities: Mapping[str, Modality], settings: GatedSettings, random: torch.Generator) -> None:
        super().__init__()
        self.branches = {name: Branch(modality, settings, random) for name, modality in modalities.items()}
        self._registered = nn.ModuleDict({f"sense_{name}": branch for name, branch in self.branches.items()})
        self.parameter_bias = nn.Parameter(torch.full((settings.parameters,), float(settings.units == "sigmoid")))

    def encode(self, inputs: BySense) -> BySense:
        return {name: self.branches[name].autoencoder.encode(value) for name, value in inputs.items()}

    def decode(self, codes: BySense) -> BySense:
        return {name: self.branches[name].autoencoder.decode(value) for name, value in codes.items()}

    def votes(self, codes: BySense) -> Tensor:
        """W v for each sense, as (senses, episodes, classes)."""
        branches = self.branches
        return torch.stack([torch.addmm(branches[n].class_bias, v, branches[n].w.T) for n, v in codes.items()])

    def classify(self, codes: BySense, omega: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        """Equation 6. `omega` weighs the senses, and sums to one over them."""
        return torch.softmax((omega * self.votes(codes)).sum(dim=0) + noise, dim=1)

    def locate(self, codes: BySense, classes: Tensor, shares: Tensor) -> Tensor:
        """Equation 3, summed over the senses. `shares` makes those that are present stand in for the rest."""
        if not len(self.parameter_bias):
            return classes[:, :0]
        branches = [self.branches[name] for name in codes]
        parts = [((classes @ b.w_c.T) * (v @ b.w_v.T)) @ b.w_h.T for b, v in zip(branches, codes.values(), strict=True)]
        return softplus(len(self.branches) * (shares * torch.stack(parts)).sum(dim=0) + self.parameter_bias)

    def generate(self, classes: Tensor, parameters: Tensor, names: list[str]) -> BySense:
        """Equation 4. With no softplus units, the class layer is an ordinary autoencoder (figure 10)."""
        codes = {}
        for name in names:
            b = self.branches[name]
            drive = ((classes @ b.w_c.T) * (parameters @ b.w_h)) @ b.w_v if parameters.shape[1] else classes @ b.w
            codes[name] = b.autoencoder.activation(drive + b.code_bias)
        return codes

    def infer(self, codes: BySense) -> tuple[Tensor, Tensor]:
        """Class and parameters outside learning: no noise, and equal weights for whichever senses are given."""
        equal = torch.tensor(1 / len(codes))
        classes = self.classify(codes, equal)
        return classes, self.locate(codes, classes, equal)
