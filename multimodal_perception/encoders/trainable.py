"""An autoencoder that `train` fits: in epochs, with early stopping, and able to resume."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from multimodal_perception.encoders.codec import ExemplarCodec
from multimodal_perception.encoders.training import restore_training, state_of_training, training_device
from multimodal_perception.errors import UserError
from multimodal_perception.senses import Sense
from multimodal_perception.settings import TrainingSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

_MAX_HELD_OUT = 256


class Epoch(NamedTuple):
    number: int
    loss: float
    best_loss: float


class TrainableCodec(ExemplarCodec):
    """Until it is trained, its codes are random projections, and it decodes by exemplars."""

    def __init__(self, sense: Sense, size: int, seed: int) -> None:
        super().__init__(sense, size)
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            self.network = self._build().eval().requires_grad_(False)
        self._seed = seed
        self._checkpoint: State = {}

    @property
    def is_trained(self) -> bool:
        return bool(self._checkpoint)

    def decode(self, code: Array) -> Array:
        return self._decode(torch.tensor(code)[None])[0].numpy() if self.is_trained else super().decode(code)

    def remember(self, features: Array, code: Array, class_id: int) -> None:
        if not self.is_trained:
            super().remember(features, code, class_id)

    def fit(self, examples: Sequence[Array], settings: TrainingSettings) -> Iterator[Epoch]:
        """Go on from the last epoch. `network` is always the one that did best on a held-out tenth."""
        if len(examples) < 2:
            raise UserError("training an encoder takes at least two examples")
        device = training_device(settings)
        network = copy.deepcopy(self.network).to(device).requires_grad_(True)
        optimiser = torch.optim.Adam(network.parameters(), settings.rate)
        done, stale, best = 0, 0, np.inf
        if self._checkpoint:
            restore_training(network, optimiser, self._checkpoint)
            done, stale, best = self._checkpoint["progress"].tolist()
        order = np.random.default_rng(self._seed).permutation(len(examples))
        held_out, rest = np.split(order, [min(len(order) // 10 + 1, _MAX_HELD_OUT)])

        def losses(rows: Array, random: np.random.Generator) -> Iterator[Tensor]:
            for batch in np.array_split(rows, -(-len(rows) // settings.batch)):
                yield self._loss(network, [examples[row] for row in batch], random, device)

        def held_out_loss(candidate: nn.Module) -> float:
            with torch.no_grad():
                candidate.eval()
                return float(torch.stack(list(losses(held_out, np.random.default_rng(self._seed)))).mean())

        if self._checkpoint.get("examples") != len(examples):
            stale, best = 0, np.inf  # Losses on other data do not compare.
        for epoch in range(int(done), settings.epochs):
            if stale >= settings.patience:
                return
            for group in optimiser.param_groups:
                group["lr"] = settings.rate * 0.5 ** (stale // 2)  # The paper's "adaptive" rate.
            network.train()
            random = np.random.default_rng([self._seed, epoch])
            for loss in losses(random.permutation(rest), random):
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
            score = held_out_loss(network)
            stale = 0 if score < best else stale + 1
            if score < best:
                best = score
                self.network.load_state_dict(network.state_dict())
            progress = {"progress": np.array([epoch + 1, stale, best]), "examples": np.array(len(examples))}
            self._checkpoint = state_of_training(network, optimiser) | progress
            yield Epoch(epoch + 1, score, best)

    def state(self) -> State:
        weights = {key: value.numpy() for key, value in self.network.state_dict().items()}
        return super().state() | nested("best", weights) | nested("checkpoint", self._checkpoint)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.network.load_state_dict({key: torch.tensor(value) for key, value in under("best", state).items()})
        self._checkpoint = under("checkpoint", state)

    @abstractmethod
    def _build(self) -> nn.Module: ...

    @abstractmethod
    def _decode(self, codes: Tensor) -> Tensor: ...

    @abstractmethod
    def _loss(self, network: nn.Module, examples: list[Array], random: np.random.Generator, device: str) -> Tensor: ...
