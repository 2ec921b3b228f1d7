"""The one-layer autoencoder of Droniou, Ivaldi and Sigaud (2015), with tied weights."""

import torch
from torch import Tensor, nn


def weights(rows: int, columns: int, random: torch.Generator) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=random))


class DenoisingAutoencoder(nn.Module):
    """Sigmoid units take inputs from 0 to 1. Tanh units take centred ones, and give them back unbounded."""

    offset: Tensor
    scale: Tensor
    _TOTAL_VARIANCE = 30.0

    def __init__(self, size: int, hidden: int, units: str, random: torch.Generator) -> None:
        super().__init__()
        self.centred = units == "tanh"
        self.activation = torch.tanh if self.centred else torch.sigmoid
        self.weight = weights(hidden, size, random)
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
            self.offset[:] = features.min()
            spread = features.max() - features.min()
        self.scale.fill_(spread if spread > 1e-6 else 1.0)

    def normalise(self, features: Tensor) -> Tensor:
        return (features - self.offset) / self.scale

    def denormalise(self, inputs: Tensor) -> Tensor:
        return inputs * self.scale + self.offset

    def encode(self, inputs: Tensor) -> Tensor:
        return self.activation(torch.addmm(self.hidden_bias, inputs, self.weight.T))  # Equation 1.

    def decode(self, code: Tensor) -> Tensor:
        inputs = torch.addmm(self.input_bias, code, self.weight)  # Equation 2.
        return inputs if self.centred else torch.sigmoid(inputs)
