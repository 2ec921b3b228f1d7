"""The auditory channel of the expectation-learning paper (section 3.2).

A GRU autoencoder works on mel frames. A CBHG network turns mel frames into a linear spectrum, and Griffin-Lim turns
that into sound.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from multimodal_perception.encoders.trainable import TrainableCodec
from multimodal_perception.senses import AudioSense
from multimodal_perception.senses.audio.spectra import absolute_level, absolute_power, analysis
from multimodal_perception.signals.samples import Array, Rendering, Sound

RATE = 16_000
CLIP = RATE // 2  # The samples in one training example.
LATENTS, FREQUENCIES = 80, 1000
_UNITS, _BANK, _HIGHWAYS = 128, 8, 4
_FFT = 2 * (FREQUENCIES - 1)


class Cbhg(nn.Module):
    """A convolution bank, a highway network and a bidirectional GRU."""

    def __init__(self, mels: int) -> None:
        super().__init__()
        filters = _UNITS // _BANK * 2
        self.bank = nn.ModuleList(nn.Conv1d(mels, filters, width, padding=width // 2) for width in range(1, _BANK + 1))
        self.projection = nn.Sequential(
            nn.Conv1d(filters * _BANK, _UNITS, 3, padding=1), nn.ReLU(), nn.Conv1d(_UNITS, mels, 3, padding=1)
        )
        self.highways = nn.ModuleList(nn.Linear(mels, 2 * mels) for _ in range(_HIGHWAYS))
        self.gru = nn.GRU(mels, _UNITS // 2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(_UNITS + mels, FREQUENCIES)

    def forward(self, mels: Tensor) -> Tensor:
        steps = mels.shape[1]
        bank = torch.cat([convolution(mels.transpose(1, 2))[..., :steps] for convolution in self.bank], dim=1).relu()
        x = mels + self.projection(nn.functional.max_pool1d(bank, 2, 1, 1)[..., :steps]).transpose(1, 2)
        for highway in self.highways:
            new, gate = highway(x).chunk(2, dim=2)
            x = torch.lerp(x, new.relu(), (gate - 1).sigmoid())
        return self.output(torch.cat([self.gru(x)[0], mels], dim=2))


class RecurrentAutoencoder(nn.Module):
    """One code stands for `hops` mel frames. Levels are from 0 to 1, as (sounds, frames, bands)."""

    def __init__(self, mels: int, hops: int) -> None:
        super().__init__()
        self.hops = hops
        self.encoder, self.bottleneck = nn.GRU(mels, _UNITS, 2, batch_first=True), nn.Linear(_UNITS, LATENTS)
        self.decoder, self.output = nn.GRU(LATENTS, _UNITS, 2, batch_first=True), nn.Linear(_UNITS, mels)
        self.cbhg = Cbhg(mels)

    def encode(self, levels: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Pass the returned memory back in to go on with the same stream."""
        outputs, kept = self.encoder(4 * levels - 1, memory)
        return self.bottleneck(outputs[:, self.hops - 1 :: self.hops]), kept

    def decode(self, codes: Tensor) -> Tensor:
        return (self.output(self.decoder(codes.repeat_interleave(self.hops, dim=1))[0]) + 1) / 4

    def spectrum(self, levels: Tensor) -> Tensor:
        return (self.cbhg(4 * levels - 1) + 1) / 4


class SoundAutoencoder(TrainableCodec):
    """Its examples are CLIP samples at RATE."""

    sense: AudioSense
    network: RecurrentAutoencoder

    def __init__(self, sense: AudioSense, seed: int) -> None:
        super().__init__(sense, LATENTS, seed)
        self._memory: Tensor | None = None
        self._frames = analysis(RATE, sense.settings)

    def encode(self, features: Array, continues: bool = False) -> Array:
        levels = torch.tensor(self.sense.levels(features))[None]
        codes, self._memory = self.network.encode(levels, self._memory if continues else None)
        return codes[0, -1].numpy()

    def echo(self, code: Array, held: int = 3) -> Array:
        if not self.is_trained:
            return code
        # A code means little to GRUs that start from nothing, so the sound is held until they have settled.
        return self.network.encode(self.network.decode(torch.tensor(code).expand(1, held, -1)))[0][0, -1].numpy()

    def render(self, codes: Sequence[Array]) -> list[Rendering]:
        """One sound for the whole sequence."""
        if not self.is_trained:
            return [self.sense.render(np.concatenate([self.decode(code) for code in codes]))]
        levels = self.network.spectrum(self.network.decode(torch.tensor(np.array(codes))[None]))[0].numpy()
        return [Sound(0, self._frames.sound(absolute_power(levels)).clip(-1, 1), RATE)]

    def _build(self) -> RecurrentAutoencoder:
        return RecurrentAutoencoder(self.sense.width, self.sense.settings.steps)

    def _decode(self, codes: Tensor) -> Tensor:
        return self.network.decode(codes[:, None]).flatten(1)

    def _loss(self, network: Any, examples: list[Array], random: np.random.Generator, device: str) -> Tensor:
        gains = 10 ** random.uniform(-0.5, 0.3, (len(examples), 1))
        sounds = (np.stack(examples) * gains).astype(np.float32)
        levels = absolute_level(self._frames.mel_power(sounds)), absolute_level(self._frames.power(sounds, _FFT))
        frames = levels[0].shape[1] // network.hops * network.hops
        mels, linear = (torch.from_numpy(each[:, :frames]).to(device) for each in levels)
        decoded = network.decode(network.encode(mels)[0])
        return (decoded - mels).abs().mean() + (network.spectrum(decoded.detach()) - linear).abs().mean()
