"""The one-layer autoencoder of Droniou, Ivaldi and Sigaud (2015), with tied weights."""

import numpy as np
import torch
from torch import Tensor, nn


def weights(rows: int, columns: int, random: torch.Generator, gain: float = 1) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), gain, generator=random))


class DenoisingAutoencoder(nn.Module):
    """Sigmoid units take inputs from 0 to 1. Tanh units take centred ones, and give them back unbounded."""

    offset: Tensor
    scale: Tensor
    _TOTAL_VARIANCE = 30.0

    def __init__(self, size: int, hidden: int, units: str, random: torch.Generator) -> None:
        super().__init__()
        self.centred = units == "tanh"
        self.activation = torch.tanh if self.centred else torch.sigmoid
        self.weight = weights(hidden, size, random, 1 if self.centred else 4)  # A sigmoid has a quarter of the slope.
        self.hidden_bias, self.input_bias = nn.Parameter(torch.zeros(hidden)), nn.Parameter(torch.zeros(size))
        self.register_buffer("offset", torch.zeros(size))
        self.register_buffer("scale", torch.zeros(()))

    @property
    def is_fitted(self) -> bool:
        return bool(self.scale > 0)

    def fit_normaliser(self, features: Tensor) -> None:
        if self.centred:
            self.offset[:] = features.mean(dim=0)
            spread = (features.var(dim=0, correction=0).sum() / self._TOTAL_VARIANCE).sqrt()
        else:
            low, high = np.percentile(features.numpy(), [1, 99]).tolist()
            self.offset[:], spread = low, torch.tensor(high - low)
        self.scale.fill_(spread if spread > 1e-6 else 1.0)
        if not self.centred:
            # Biases learn ten times slower than weights, so weights would otherwise be spent on the mean.
            mean = self.normalise(features).mean(dim=0)
            self.input_bias.data[:] = mean.logit(0.01) - 0.5 * self.weight.data.sum(dim=0)
            self.hidden_bias.data[:] = -self.weight.data @ mean

    def normalise(self, features: Tensor) -> Tensor:
        inputs = (features - self.offset) / self.scale
        return inputs if self.centred else inputs.clamp(0, 1)

    def denormalise(self, inputs: Tensor) -> Tensor:
        return inputs * self.scale + self.offset

    def encode(self, inputs: Tensor) -> Tensor:
        return self.activation(torch.addmm(self.hidden_bias, inputs, self.weight.T))  # Equation 1.

    def decode(self, code: Tensor) -> Tensor:
        inputs = torch.addmm(self.input_bias, code, self.weight)  # Equation 2.
        return inputs if self.centred else torch.sigmoid(inputs)
