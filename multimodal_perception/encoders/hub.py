"""Pretrained models from Hugging Face, by name or from a local folder."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import Array

_TRANSFORMERS = (5, 4)
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def as_batch(pictures: Array) -> torch.Tensor:
    """(pictures, height, width, 3) RGB bytes, as the picture encoders take them."""
    return torch.from_numpy((pictures / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_SPREAD).permute(0, 3, 1, 2)


@cache
def load_pretrained(encoder: str, families: tuple[str, ...]) -> Any:
    """`encoder` is a folder, or a name with any `@revision`. A pinned one that has been fetched needs no network."""
    try:
        import transformers
    except ImportError:
        raise UserError(
            f"the encoder {encoder} needs an extra: run pip install '.[pretrained]' in the checkout"
        ) from None
    if tuple(map(int, transformers.__version__.split(".")[:2])) < _TRANSFORMERS:  # Installed without the extra.
        raise UserError(f"the encoder {encoder} needs transformers 5.4 or later: run pip install '.[pretrained]'")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(encoder).expanduser()
    name, _, revision = (str(folder), "", "") if folder.is_dir() else encoder.partition("@")
    try:
        model = transformers.AutoModel.from_pretrained(
            name, revision=revision or "main", use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        fetch = f"hf download {name}{f' --revision {revision}' * bool(revision)}"
        raise UserError(
            f"cannot load the encoder {name} ({str(error).splitlines()[0]}). Check the name; or, with no network, "
            f"run `{fetch} --local-dir DIR` elsewhere, copy DIR here, and set the sense's encoder to it"
        ) from None
    if model.config.model_type not in families:
        raise UserError(f"{name} is a {model.config.model_type} model; this sense takes {' or '.join(families)}")
    return model.eval().requires_grad_(False)
