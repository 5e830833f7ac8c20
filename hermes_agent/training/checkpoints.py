"""A run's checkpoint: one file. Unlike the checkpoints of transformers and accelerate, it holds no pickle."""

from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from hermes_agent.errors import HermesError
from hermes_agent.training.folder import Folder
from hermes_agent.training.model import trainable

FORMAT_VERSION = "1"


def save_checkpoint(folder: Folder, model: Any, optimizer: torch.optim.Optimizer, run: str, update: int) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for name, weights in trainable(model).items():
        parts = {"weights": weights.detach(), **optimizer.state[weights]}
        tensors |= {f"{part}/{name}": tensor.contiguous() for part, tensor in parts.items()}
    notes = {"format_version": FORMAT_VERSION, "run": run, "update": str(update)}
    with folder.draft() as draft:
        save_file(tensors, draft / folder.checkpoint.name, notes)


def load_checkpoint(folder: Folder, model: Any, optimizer: torch.optim.Optimizer, run: str) -> int:
    """Returns the number of updates that were made."""
    parameters, file = trainable(model), folder.checkpoint
    try:
        with safe_open(file, "pt") as saved:
            notes = saved.metadata() or {}
            if notes.get("format_version") != FORMAT_VERSION:
                raise HermesError(f"{file} has a format version that this Hermes does not read")
            if notes["run"] != run:
                raise HermesError(f"{file} is from a run with other rows, settings or devices")
            for key in saved.keys():  # noqa: SIM118
                part, name = key.split("/")
                tensor = saved.get_tensor(key).to(parameters[name].device, copy=True)
                if part == "weights":
                    parameters[name].data.copy_(tensor)
                else:
                    optimizer.state[parameters[name]][part] = tensor
    except SafetensorError as error:
        raise HermesError(f"{file} is damaged: {error}") from None
    return int(notes["update"])
