"""Pretrained models from Hugging Face, by name or from a local folder."""

from pathlib import Path
from typing import Any

import torch

from multimodal_perception.encoders.runtime import missing_extra
from multimodal_perception.errors import UserError

_TRANSFORMERS = (5, 4)


def load_pretrained(encoder: str, families: tuple[str, ...]) -> Any:
    """`encoder` is a folder, or a name with any `@revision`. A pinned one that has been fetched needs no network."""
    try:
        import transformers
    except ImportError:
        raise missing_extra(encoder) from None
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
