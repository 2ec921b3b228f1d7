"""Runs a pretrained encoder: on ONNX Runtime, or with torch on a GPU.

An encoder is compiled once and kept in the user's cache, so that later runs load neither torch nor transformers.
"""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import Array


class Network:
    """`kind` is a class in networks.py. With `int8`, its weights are rounded, which is three times as quick."""

    def __init__(self, kind: str, encoder: str, device: str = "cpu", int8: bool = False) -> None:
        self._kind, self._encoder, self._device = kind, encoder, device
        self._file = _cached_file(kind, encoder, int8)
        if not self._file.exists():
            from multimodal_perception.encoders.compiling import compile_network

            compile_network(kind, encoder, int8, self._file)
        self.config: dict[str, Any] = json.loads(self._file.with_suffix(".json").read_text())

    def __call__(self, values: Array) -> Array:
        return self._run(np.ascontiguousarray(values, np.float32))

    @cached_property
    def _run(self) -> Callable[[Array], Array]:
        if self._device == "cuda":
            from multimodal_perception.encoders.compiling import on_gpu

            return on_gpu(self._kind, self._encoder)
        try:
            import onnxruntime
        except ImportError:
            raise missing_extra(self._encoder) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The robot's computer is shared.
        session = onnxruntime.InferenceSession(self._file, options, providers=["CPUExecutionProvider"])
        return lambda values: session.run(None, {"input": values})[0]


def missing_extra(encoder: str) -> UserError:
    return UserError(f"the encoder {encoder} needs an extra: run pip install '.[pretrained]' in the checkout")


def _cached_file(kind: str, encoder: str, int8: bool) -> Path:
    """Its name changes with the files of a local encoder, and with the code that compiles it."""
    folder = Path(encoder).expanduser()
    files = [(str(each.resolve()), each.stat().st_mtime_ns) for each in sorted(folder.glob("*")) if each.is_file()]
    code = [Path(__file__).with_name(name).read_text() for name in ("networks.py", "compiling.py")]
    digest = hashlib.sha256(repr([encoder, files, code, int8]).encode()).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return cache / "multimodal_perception" / f"{kind}-{digest[:16]}.onnx"
