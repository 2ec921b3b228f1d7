"""What all training in torch shares: its device, and its state as arrays."""

import torch

from multimodal_perception.errors import UserError
from multimodal_perception.settings import TrainingSettings
from multimodal_perception.states import State, under


def training_device(settings: TrainingSettings) -> str:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise UserError("training.device is cuda, but torch finds no GPU")
    return "cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu"


def state_of_training(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> State:
    tensors = {f"network/{key}": value for key, value in network.state_dict().items()}
    for index, slots in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{slot}": value for slot, value in slots.items()}
    return {key: value.cpu().numpy().copy() for key, value in tensors.items()}


def restore_training(network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: State) -> None:
    network.load_state_dict({key: torch.tensor(value) for key, value in under("network", state).items()})
    slots: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in under("optimiser", state).items():
        index, slot = key.split("/")
        slots.setdefault(int(index), {})[slot] = torch.tensor(value)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": slots})
