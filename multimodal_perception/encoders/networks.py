"""The pretrained encoders as torch modules of one array, in the form that runtime.py compiles."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate

_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Pretrained(nn.Module):
    families: ClassVar[tuple[str, ...]]
    free_axes: ClassVar[list[int]]  # Those of the input whose length may change.

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def example(self) -> Tensor:
        raise NotImplementedError


class WholePicture(Pretrained):
    """(height, width, 3) RGB from 0 to 255, to (size,)."""

    families: ClassVar[tuple[str, ...]] = ("dinov2", "resnet")
    free_axes: ClassVar[list[int]] = [0, 1]

    def example(self) -> Tensor:
        return torch.zeros(70, 98, 3)

    def forward(self, pixels: Tensor) -> Tensor:
        return self._outputs(pixels).pooler_output.flatten()

    def _outputs(self, pixels: Tensor) -> Any:
        standard = (pixels / 255 - pixels.new_tensor(_IMAGENET_MEAN)) / pixels.new_tensor(_IMAGENET_SPREAD)
        return self.model(standard.permute(2, 0, 1)[None])


class Patches(WholePicture):
    """The same, to (patches, size), row by row."""

    families = ("dinov2",)

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        model.embeddings.interpolate_pos_encoding = self._positions

    def _positions(self, _: Tensor, height: int, width: int) -> Tensor:
        """The model's own bicubic resizing of its position codes, but as two products: it took a third of a pass."""
        codes, patch = self.model.embeddings.position_embeddings, self.model.config.patch_size
        side = self.model.config.image_size // patch
        down, across = (
            interpolate(torch.eye(side, device=codes.device)[None, None], (length // patch, side), mode="bicubic")[0, 0]
            for length in (height, width)
        )
        rows = torch.einsum("ri,ijd->rjd", down, codes[0, 1:].reshape(side, side, -1))
        return torch.cat([codes[:, :1], torch.einsum("cj,rjd->rcd", across, rows).flatten(0, 1)[None]], dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self._outputs(pixels).last_hidden_state[0, 1:]


class WhisperLayers(Pretrained):
    """(bands, frames) to (layers + 2, frames / 2, width), with no padding to 30 s.

    First comes the convolutions' output, then each layer's, and then the last one's normalised.
    """

    families = ("whisper",)
    free_axes: ClassVar[list[int]] = [1]

    def __init__(self, model: Any) -> None:
        super().__init__(model.encoder)

    def example(self) -> Tensor:
        return torch.zeros(self.model.config.num_mel_bins, 50)

    def forward(self, mels: Tensor) -> Tensor:
        encoder = self.model
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(mels[None])))).transpose(1, 2)
        layers = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
        for layer in encoder.layers:
            layers.append(layer(layers[-1], None))
        return torch.cat([hidden, *layers[1:], encoder.layer_norm(layers[-1])])
