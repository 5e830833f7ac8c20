"""Tells the families of reward models apart, and loads each with transformers' own classes."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from torch import nn
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    Qwen2ForTokenClassification,
)
from transformers.utils.hub import cached_file

from hermes_agent.errors import HermesError
from hermes_agent.models.local.loading import load_weights
from hermes_agent.scoring.layouts import LAYOUTS


class _QwenRewardModel(Qwen2ForTokenClassification):  # type: ignore[no-untyped-call]
    """The published head has two layers. The class that comes with the weights is remote code."""

    def __init__(self, config: Any) -> None:
        super().__init__(config)  # type: ignore[no-untyped-call]
        width = config.hidden_size
        self.score: Any = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))


def load_model(name: str, layout: str, allow_pickle: bool) -> Any:
    # Skywork publishes only pytorch_model.bin, which torch reads with an unpickler that admits nothing but tensors.
    options: dict[str, Any] = {"use_safetensors": None} if allow_pickle or layout == "skywork" else {}
    if layout == "skywork":
        options |= {"num_labels": 1, "key_mapping": {r"^v_head\.summary": "score"}}
    classes = {
        "qwen": _QwenRewardModel,
        "math-shepherd": AutoModelForCausalLM,
        "rlhflow": AutoModelForCausalLM,
        "outcome": AutoModelForSequenceClassification,
    }
    return load_weights(classes.get(layout, AutoModelForTokenClassification), name, **options)


def file_of(name: str, file: str) -> Path | None:
    """A file of a folder or of a model on the hub."""
    try:
        path = cached_file(name, file)
    except OSError:
        return None
    return Path(path) if path else None


def layout_of(name: str, config: Any, tokenizer: Any) -> str:
    architecture, title = "".join(config.architectures or ()), Path(name).absolute().name.lower()
    if architecture.endswith("ForProcessRewardModel"):
        return "qwen"
    if architecture.endswith("ForSequenceClassification"):
        return "outcome"
    if architecture.endswith("ForTokenClassification"):
        return "trl"
    if config.model_type == "qwen2" and ("skywork" in title or "v_head.summary.weight" in _weight_names(name)):
        return "skywork"
    # The other two are plain language models, which only their names give away.
    if "rlhflow" in title or (tokenizer.chat_template and config.model_type == "llama" and "prm" in title):
        return "rlhflow"
    if "shepherd" in title:
        return "math-shepherd"
    raise HermesError(
        f"{name} does not look like a reward model. If it is one, put its layout first, as in rlhflow:{name} "
        f"(the layouts are {', '.join(LAYOUTS)})"
    )


def _weight_names(name: str) -> list[str]:
    if index := file_of(name, "model.safetensors.index.json"):
        return list(json.loads(index.read_bytes())["weight_map"])
    if weights := file_of(name, "model.safetensors"):
        with safe_open(weights, "pt") as opened:
            return list(opened.keys())
    return []
