"""Makes a pretrained encoder ready to run: as an ONNX file, or on a GPU."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path

import torch

from multimodal_perception.encoders import networks
from multimodal_perception.encoders.hub import load_pretrained
from multimodal_perception.encoders.runtime import missing_extra
from multimodal_perception.encoders.training import training_device
from multimodal_perception.files import replacing
from multimodal_perception.settings import TrainingSettings
from multimodal_perception.signals.samples import Array


def compile_network(kind: str, encoder: str, int8: bool, file: Path) -> None:
    """The encoder's configuration goes beside the file, as JSON."""
    try:
        from onnxruntime.quantization import quantize_dynamic
    except ImportError:
        raise missing_extra(encoder) from None
    network = _network(kind, encoder)
    with replacing(file.with_suffix(".json")) as partial:
        partial.write_text(network.model.config.to_json_string(use_diff=False))
    with replacing(file) as partial, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        free = {"input": network.free_axes}
        # Tracing takes a sixth of the time of torch.export, and gives a quicker graph.
        torch.onnx.export(
            network,
            (network.example(),),
            partial,
            input_names=["input"],
            dynamic_axes=free,
            opset_version=20,
            dynamo=False,
        )
        if int8:
            logging.disable(logging.WARNING)  # It always recommends a step that these graphs do not need.
            try:
                quantize_dynamic(partial, partial, ["MatMul"], per_channel=True)
            finally:
                logging.disable(logging.NOTSET)


def on_gpu(kind: str, encoder: str) -> Callable[[Array], Array]:
    device = training_device(TrainingSettings(device="cuda"))
    network = _network(kind, encoder).to(device)
    return lambda values: network(torch.tensor(values, device=device)).cpu().numpy()


def _network(kind: str, encoder: str) -> networks.Pretrained:
    module = getattr(networks, kind)
    return module(load_pretrained(encoder, module.families)).eval()
