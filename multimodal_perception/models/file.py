"""The model file: safetensors arrays, with the rest as JSON in its header. docs/models.md describes it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import safetensors
import safetensors.numpy

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.states import State

FORMAT_VERSION = 2
MAX_BYTES = 4 * 2**30
_KEY = "multimodal_perception"


@dataclass(frozen=True)
class Snapshot:
    """All that is in a model's file. It shares nothing with the model, so another thread may write it."""

    content: dict[str, Any]
    state: State
    format: int = FORMAT_VERSION

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256(json.dumps(self.content).encode())
        for key, value in sorted(self.state.items()):
            digest.update(f"{key} {value.dtype} {value.shape}".encode())
            digest.update(value.ravel().view("u1").data)
        return digest.hexdigest()

    def write(self, path: Path) -> None:
        if sum(value.nbytes for value in self.state.values()) > 0.99 * MAX_BYTES:
            raise UserError(
                f"the model is over the limit of {MAX_BYTES >> 30} GB; give it a smaller memory or smaller senses"
            )
        header = {"format": self.format, "checksum": self.checksum, **self.content}
        with replacing(path, private=True) as partial:
            partial.write_bytes(safetensors.numpy.save(self.state, {_KEY: json.dumps(header)}))

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        if not path.is_file():
            raise UserError(f"there is no model file at {path}")
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for a model")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                content = json.loads(file.metadata()[_KEY])
                if (version := content.pop("format")) > FORMAT_VERSION:
                    raise UserError(
                        f"{path} has model format {version}, which is newer than this release's "
                        f"({FORMAT_VERSION}); upgrade multimodal-perception to open it"
                    )
                state = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            stated = content.pop("checksum")
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError):
            raise UserError(f"{path} is damaged, or is not a model file") from None
        if (snapshot := cls(content, state, version)).checksum != stated:
            raise UserError(f"the model {path} is damaged: its checksum does not match")
        return snapshot


class Saveable(Protocol):
    checksum: str  # Of the file that it was last read from or written to, if that has today's format.

    def snapshot(self) -> Snapshot: ...


def checksum_of(path: Path) -> str | None:
    """As its header states it. None if the file is no model."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return str(json.loads((file.metadata() or {})[_KEY])["checksum"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        return None
