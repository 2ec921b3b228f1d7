"""The visual channel of the expectation-learning paper (section 3.1): a convolutional variational autoencoder."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from multimodal_perception.encoders.trainable import TrainableCodec
from multimodal_perception.senses import VisionSense
from multimodal_perception.signals.samples import Array

LATENTS = 64
_FILTERS, _DENSE = (3, 64, 64, 64), 128


class Vae(nn.Module):
    def __init__(self, side: int, channels: int) -> None:
        super().__init__()
        steps, core = list(pairwise([channels, *_FILTERS])), (_FILTERS[-1], side // 16, side // 16)
        down = [layer for a, b in steps for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.ELU())]
        up = [layer for a, b in steps[::-1] for layer in (nn.ELU(), nn.ConvTranspose2d(b, a, 3, 2, 1, 1))]
        flat = int(np.prod(core))
        self.encoder = nn.Sequential(
            *down, nn.Flatten(), nn.Linear(flat, _DENSE), nn.ELU(), nn.Linear(_DENSE, 2 * LATENTS)
        )
        self.decoder = nn.Sequential(
            nn.Linear(LATENTS, _DENSE), nn.ELU(), nn.Linear(_DENSE, flat), nn.Unflatten(1, core), *up
        )
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.xavier_uniform_(layer.weight, gain=1.4)

    def encode(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance of the latents, for (pictures, height, width, channels)."""
        mean, log_variance = self.encoder(2 * pictures.permute(0, 3, 1, 2) - 1).chunk(2, dim=1)
        return mean, (log_variance - 4).clamp(max=4)

    def decode(self, latents: Tensor) -> Tensor:
        return self.decoder(latents).sigmoid().permute(0, 2, 3, 1)


class PictureAutoencoder(TrainableCodec):
    """Its examples are features as bytes."""

    sense: VisionSense
    network: Vae

    def __init__(self, sense: VisionSense, seed: int) -> None:
        self._shape = sense.planes(np.zeros(sense.size)).shape
        super().__init__(sense, LATENTS, seed)

    def encode(self, features: Array, continues: bool = False) -> Array:
        return self.network.encode(torch.tensor(features).view(1, *self._shape))[0][0].numpy()

    def echo(self, code: Array) -> Array:
        return self.encode(self.decode(code)) if self.is_trained else code

    def _build(self) -> Vae:
        return Vae(*self._shape[1:])

    def _decode(self, codes: Tensor) -> Tensor:
        return self.network.decode(codes).flatten(1)

    def _loss(self, network: Any, examples: list[Array], random: np.random.Generator, device: str) -> Tensor:
        pictures = torch.from_numpy(np.stack(examples)).to(device).view(-1, *self._shape) / 255
        mean, log_variance = network.encode(pictures)
        noise = torch.from_numpy(random.standard_normal(mean.shape, np.float32)).to(device)
        error = (network.decode(mean + noise * (log_variance / 2).exp()) - pictures).square().mean()
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return error + 1e-4 * divergence
