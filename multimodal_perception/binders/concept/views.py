"""One sense's view of the remembered episodes: kernel ridge regression from its descriptors to anything."""

from dataclasses import dataclass

import torch
from torch import Tensor

_LANDMARKS = 512
_RIDGE = 0.1
_JITTER = 1e-4
_REPEAT = 0.15


@dataclass(frozen=True)
class Kernel:
    """Gaussian likeness to a sample of remembered episodes."""

    landmarks: Tensor
    width: Tensor

    def distances(self, descriptors: Tensor) -> Tensor:
        return torch.cdist(descriptors, self.landmarks).square() / self.width

    def __call__(self, descriptors: Tensor) -> Tensor:
        return torch.exp(-self.distances(descriptors))


class Regression:
    """With `basis` as Z, the regression of any targets Y is Z Z'Y. A stack of bases regresses with each."""

    def __init__(self, basis: Tensor) -> None:
        self.basis = basis
        self._leverage = basis.square().sum(dim=-1, keepdim=True)

    def held_out(self, targets: Tensor) -> Tensor:
        """What each episode's target would be predicted as, had it been left out."""
        return (self.basis @ (targets.mT @ self.basis).mT - self._leverage * targets) / (1 - self._leverage)


class View(Regression):
    """The rows of episodes without this sense are zero. Episodes become landmarks in the given `order`."""

    def __init__(self, present: Tensor, descriptors: Tensor, order: Tensor) -> None:
        self.present, self._descriptors = present, descriptors
        chosen = order[present].argsort()[:_LANDMARKS]
        self.kernel = Kernel(descriptors[chosen], 2 * descriptors.var(dim=0, correction=0).sum().clamp(min=1e-9))
        distances = self.kernel.distances(descriptors)
        likeness = torch.exp(-distances).double()
        penalty = likeness[chosen] + _JITTER * torch.eye(len(chosen))
        self._root = torch.linalg.cholesky(likeness.T @ likeness + _RIDGE * penalty + _JITTER * torch.eye(len(chosen)))
        rows = torch.linalg.solve_triangular(self._root, likeness.T, upper=False).T.float()
        super().__init__(torch.zeros(len(present), len(chosen)).index_put_((present,), rows))
        distances[chosen, torch.arange(len(chosen))] = torch.inf
        # A recording that was played many times says nothing of how far apart two episodes usually are.
        nearby = distances.kthvalue(len(chosen) // 20 + 1, dim=1, keepdim=True).values
        self.nearest = distances.masked_fill(distances < _REPEAT * nearby, torch.inf).amin(dim=1)

    def distances(self, rows: Tensor) -> Tensor:
        """Between episodes that have this sense."""
        chosen = self._descriptors[(self.present.cumsum(dim=0) - 1)[rows]]
        return torch.cdist(chosen, chosen) / self.kernel.width.sqrt()

    def weights(self, targets: Tensor, varied: Tensor, variants: Tensor) -> Tensor:
        """The same regression for new episodes, as weights on the kernel. Variants count as further episodes."""
        root, pull = self._root, self._root @ (self.basis.T @ targets).double()
        if varied.any():
            likeness = self.kernel(variants.flatten(0, 1)).double()
            root = torch.linalg.cholesky(root @ root.T + likeness.T @ likeness)
            pull += likeness.T @ targets[varied].repeat_interleave(variants.shape[1], dim=0).double()
        return torch.cholesky_solve(pull, root).float().clone(memory_format=torch.contiguous_format)
