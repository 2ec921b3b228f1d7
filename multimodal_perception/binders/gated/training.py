"""The three stages of section 4.1, a few steps at a time."""

import math
import warnings
from collections.abc import Mapping

import torch
from torch import Tensor

from multimodal_perception.binders.gated.network import BySense, GatedNetwork
from multimodal_perception.settings import GatedSettings

_MOMENTUM = 0.9
_SHARPNESS = 24.0  # The lead of a group's own unit when the class layer starts from groups.
_VOTE = 6.0  # The length of a class unit's first weights, so that its votes outweigh the noise.
_NEIGHBOURS = 15


class Trainer:
    """The network is on the device only while it learns. Random numbers are drawn on the CPU, whatever the device."""

    def __init__(self, network: GatedNetwork, settings: GatedSettings, device: str = "cpu") -> None:
        self._network, self._settings, self._device = network, settings, device
        self.step = 0
        groups = [
            {
                "params": [value for name, value in network.named_parameters() if name.endswith("bias") == biases],
                "lr": rate,
            }
            for biases, rate in [(False, settings.rate), (True, settings.bias_rate)]
        ]
        self.optimiser: torch.optim.Optimizer = (
            torch.optim.Adam(groups, fused=True)
            if settings.optimiser == "adam"
            else torch.optim.SGD(groups, momentum=_MOMENTUM)
        )

    @property
    def stage(self) -> int:
        """1: the autoencoders. 2: the gated layer. 3: the whole network, and from then on rehearsal."""
        first, second, _ = self._settings.stages
        return 1 + (self.step >= first) + (self.step >= first + second)

    def train(self, inputs: BySense, present: Tensor, steps: int, random: torch.Generator) -> None:
        """`inputs` are normalised, and `present[sense, episode]` says which of their rows are real."""
        self._move_to(self._device)
        try:
            tables = {name: table.to(self._device) for name, table in inputs.items()}
            self._train(tables, present.to(self._device), steps, random)
        finally:
            self._move_to("cpu")

    def _move_to(self, device: str) -> None:
        if self._device != "cpu":
            self._network.to(device)
            self.optimiser.load_state_dict(self.optimiser.state_dict())  # Loading puts each slot beside its weight.

    def _train(self, inputs: BySense, present: Tensor, steps: int, random: torch.Generator) -> None:
        for _ in range(steps):
            if self.step == self._settings.stages[0]:
                if self._settings.start == "groups":
                    self._start_from_groups(inputs, present, random)
                if self._settings.units == "sigmoid":
                    self._start_sigmoid_units(inputs, present, random)
            rows = torch.randint(present.shape[1], (self._settings.batch,), generator=random).to(self._device)
            batch = {name: table[rows] for name, table in inputs.items()}
            self.optimiser.zero_grad()
            self._loss(batch, present[:, rows], random).backward()
            self.optimiser.step()
            self.step += 1

    def _loss(self, clean: BySense, present: Tensor, random: torch.Generator) -> Tensor:
        network, masking = self._network, self._settings.masking
        masked = {name: x * (self._uniform(random, *x.shape) >= masking) for name, x in clean.items()}
        if self._settings.units == "tanh":
            masked = {name: x / (1 - masking) for name, x in masked.items()}  # As strong as an unmasked input.
        if self.stage == 1:
            return _squared_error(network.decode(network.encode(masked)), clean, present)
        if self.stage == 3:
            return _squared_error(network.decode(self._gate(network.encode(masked), present, random)), clean, present)
        with torch.no_grad():
            codes, targets = network.encode(masked), network.encode(clean)
        return _squared_error(self._gate(codes, present, random), targets, present)

    def _gate(self, codes: BySense, present: Tensor, random: torch.Generator) -> BySense:
        """Equation 5, with the noise and the random weights of equation 6."""
        settings = self._settings
        luck = present * (1 - self._uniform(random, *present.shape))
        given = (luck >= luck.amax(dim=0).clamp(max=settings.sense_dropout)) & present
        omega = given[..., None] * (1 - self._uniform(random, *given.shape, settings.classes))
        noise = settings.noise * torch.randn(omega.shape[1:], generator=random).to(self._device)
        classes = self._network.classify(codes, omega / omega.sum(dim=0), noise)
        parameters = self._network.locate(codes, classes, (given / given.sum(dim=0))[..., None])
        return self._network.generate(classes, parameters, list(codes))

    def _uniform(self, random: torch.Generator, *shape: int) -> Tensor:
        return torch.rand(shape, generator=random).to(self._device)

    @torch.no_grad()
    def _start_sigmoid_units(self, inputs: BySense, present: Tensor, random: torch.Generator) -> None:
        """Their codes are not centred. Left to explain their mean, one class would take every episode.

        In a random start, each class unit points at an episode drawn at random, as k-means' centres do.
        """
        order = torch.argsort(self._uniform(random, present.shape[1]) - present.sum(dim=0))  # Whole episodes first.
        drawn = order[torch.arange(self._settings.classes) % len(order)]
        for (name, code), held in zip(self._network.encode(inputs).items(), present, strict=True):
            branch, mean = self._network.branches[name], code[held].mean(dim=0)
            branch.code_bias[:] = mean.logit(0.01)
            if self._settings.start == "random":
                branch.w[:] = _VOTE * torch.nn.functional.normalize(code[drawn] - mean) * held[drawn, None]
                branch.class_bias[:] = -branch.w @ mean

    @torch.no_grad()
    def _start_from_groups(self, inputs: BySense, present: Tensor, random: torch.Generator) -> None:
        """Not in the paper. From random weights, several classes often end up in one unit."""
        codes = {
            name: code * held[:, None]
            for (name, code), held in zip(self._network.encode(inputs).items(), present, strict=True)
        }
        count = min(self._settings.classes, math.isqrt(present.shape[1]))
        groups = _spectral_groups(torch.cat(list(codes.values()), dim=1).cpu(), count, random).to(self._device)
        targets = _SHARPNESS * torch.nn.functional.one_hot(groups, self._settings.classes).float()
        for (name, code), held in zip(codes.items(), present, strict=True):
            mean, target = code[held].mean(dim=0), targets[held]
            x = code[held] - mean
            gram = x.T @ x
            w = torch.linalg.solve(
                gram + (gram.trace() / len(gram) + 1e-3) * torch.eye(len(gram)).to(gram), x.T @ target
            ).T
            self._network.branches[name].w[:] = w
            self._network.branches[name].class_bias[:] = target.mean(dim=0) - w @ mean


def _spectral_groups(codes: Tensor, count: int, random: torch.Generator) -> Tensor:
    from sklearn.cluster import SpectralClustering  # It takes a second to load, and is needed once.

    if count < 2:
        return torch.zeros(len(codes), dtype=torch.int64)
    seed, neighbours = (
        int(torch.randint(2**31, (), generator=random)),
        min(_NEIGHBOURS, max(len(codes) // count // 2, 2)),
    )
    method = SpectralClustering(count, affinity="nearest_neighbors", n_neighbors=neighbours, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of a graph in several pieces, which is just what we hope for.
        return torch.from_numpy(method.fit_predict(torch.nn.functional.normalize(codes).numpy())).long()


def _squared_error(outputs: Mapping[str, Tensor], targets: BySense, present: Tensor) -> Tensor:
    errors = torch.stack([(outputs[name] - target).square().sum(dim=1) for name, target in targets.items()])
    return (errors * present).sum()
