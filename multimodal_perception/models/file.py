"""The model file: safetensors arrays, with the rest as JSON in its header. docs/models.md describes it."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.models.migration import restore_format_1
from multimodal_perception.models.model import Model
from multimodal_perception.settings import Config, check_compatible, validate
from multimodal_perception.states import State

FORMAT_VERSION = 2
MAX_BYTES = 4 * 2**30
_KEY = "multimodal_perception"


def serialise(model: Model) -> tuple[bytes, str]:
    """A model's file, and its checksum."""
    state = {key: np.require(value, requirements="C") for key, value in model.state().items()}
    if sum(value.nbytes for value in state.values()) > 0.99 * MAX_BYTES:
        raise UserError(
            f"the model is over the limit of {MAX_BYTES >> 30} GB; give it a smaller memory or smaller senses"
        )
    # Where models are kept, and on what device they learn, is each machine's own affair.
    content = {"config": model.config.model_dump(mode="json", exclude={"model": True, "training": {"device"}})}
    header: dict[str, Any] = {"format": FORMAT_VERSION, "checksum": _checksum(content, state), **content}
    return safetensors.numpy.save(state, {_KEY: json.dumps(header)}), header["checksum"]


def write_model(model: Model, path: Path, serialised: tuple[bytes, str] | None = None) -> None:
    data, checksum = serialised or serialise(model)
    with replacing(path, private=True) as partial:
        partial.write_bytes(data)
    model.checksum = checksum


def load_model(path: Path, adjust: Callable[[Config], Config] = lambda saved: saved) -> Model:
    """Open a model. Its settings can be adjusted, as long as they give the same features to the same binder."""
    if not path.is_file():
        raise UserError(f"there is no model file at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for a model")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            if header["format"] > FORMAT_VERSION:
                raise UserError(
                    f"{path} has model format {header['format']}, which is newer than this release's "
                    f"({FORMAT_VERSION}); upgrade multimodal-perception to open it"
                )
            state = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        content = {key: header[key] for key in header if key not in ("format", "checksum")}
        if _checksum(content, state) != header["checksum"]:
            raise UserError(f"the model {path} is damaged: its checksum does not match")
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError):
        raise UserError(f"{path} is damaged, or is not a model file") from None
    saved = validate(content["config"], str(path))
    check_compatible(saved, config := adjust(saved), str(path))
    model = Model(config.model_copy(update={"seed": saved.seed}))
    try:
        if header["format"] == 1:
            restore_format_1(model, state, content["names"])
        else:
            model.restore(state)
            model.checksum = header["checksum"]
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError):
        raise UserError(f"{path} is damaged: its arrays do not fit its settings") from None
    return model


def checksum_of(path: Path) -> str | None:
    """As its header states it. None if the file is no model."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return str(json.loads((file.metadata() or {})[_KEY])["checksum"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        return None


def _checksum(content: dict, state: State) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for key, value in sorted(state.items()):
        digest.update(f"{key} {value.dtype} {value.shape}".encode())
        digest.update(value.tobytes())
    return digest.hexdigest()
