"""Puts a classifier's head on a language model, for full fine-tuning or LoRA."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForTokenClassification, BitsAndBytesConfig, logging

from hermes_agent.errors import HermesError
from hermes_agent.models.local.kernels import BATCHED_TYPES
from hermes_agent.models.local.loading import loading
from hermes_agent.training.config import TrainingConfig

_CLASS_NAMES = {2: ("wrong", "right"), 3: ("wrong", "neutral", "right")}


def check_four_bit() -> None:
    if not torch.cuda.is_available():
        raise HermesError("4-bit training needs a CUDA GPU, and this machine has none: use --lora without --four-bit")
    if not find_spec("bitsandbytes"):
        raise HermesError("4-bit training needs bitsandbytes: run pip install bitsandbytes")


def can_share_steps(model_config: Any) -> bool:
    return model_config.model_type in BATCHED_TYPES and not getattr(model_config, "sliding_window", None)


def base_config(config: TrainingConfig) -> Any:
    names = _CLASS_NAMES[config.classes]
    with loading(f"the base model {config.base_model}"):
        base = AutoConfig.from_pretrained(config.base_model, trust_remote_code=False)
    base.id2label, base.label2id = dict(enumerate(names)), {name: at for at, name in enumerate(names)}
    if config.layers:
        (first, end), text = config.layers, base.get_text_config()
        if not 0 <= first < end <= text.num_hidden_layers:
            raise HermesError(f"--layers needs two rising numbers from 0 to {text.num_hidden_layers}")
        text.num_hidden_layers = end
        if getattr(text, "layer_types", None):
            text.layer_types = text.layer_types[:end]
    return base


def new_model(config: TrainingConfig, device: torch.device, attention: str | None = None) -> Any:
    torch.manual_seed(config.seed)
    options: dict[str, Any] = {"config": base_config(config), "attn_implementation": attention}
    if config.four_bit:
        nf4 = {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4", "bnb_4bit_compute_dtype": torch.bfloat16}
        quantization = BitsAndBytesConfig(**nf4, llm_int8_skip_modules=["score", "classifier"])  # type: ignore[no-untyped-call]
        options |= {"quantization_config": quantization, "device_map": {"": device}}
    with loading(f"the base model {config.base_model}"), _quiet():
        model, report = AutoModelForTokenClassification.from_pretrained(
            config.base_model,
            dtype="auto" if config.uses_lora and device.type != "cpu" else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **options,
        )
    [head] = (name for name, part in model.named_children() if isinstance(part, torch.nn.Linear))
    for name in report["missing_keys"]:
        if not name.startswith(f"{head}."):
            raise HermesError(f"{config.base_model} has no weights for {name}")
        torch.nn.init.zeros_(model.get_parameter(name))  # a random head would spend the first updates on its own noise
    model.config.use_cache = False
    _check_causal(model, config.base_model)
    if config.gradient_checkpointing:
        model.activation_checkpointing_enable({"use_reentrant": False})
    adapted = _with_lora(model, config, head) if config.uses_lora else model
    if config.layers:
        _freeze(model, config.layers[0])
    return adapted


def _freeze(model: Any, layers: int) -> None:
    stack = next(part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
    for part in (*stack[:layers], *(part for part in model.modules() if isinstance(part, torch.nn.Embedding))):
        part.requires_grad_(False)


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers reports the new head and the dropped layers as if they were faults."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def _check_causal(model: Any, name: str) -> None:
    with torch.no_grad():
        first, second = model.base_model(torch.tensor([[5, 6], [5, 7]], device=model.device))[0][:, 0].float()
    if (first - second).norm() > 1e-3 * first.norm():
        raise HermesError(f"{name} is an encoder, so a step's score would depend on later steps: choose a causal model")


def _with_lora(model: Any, config: TrainingConfig, head: str) -> Any:
    from peft import LoraConfig, get_peft_model

    layers = [name for name, part in model.named_modules() if type(part).__name__.startswith(("Linear", "Conv1D"))]
    lora = LoraConfig(
        r=config.lora_rank,
        lora_alpha=config.lora_alpha,
        target_modules=[name for name in layers if name != head],
        modules_to_save=[head],
    )
    adapted = get_peft_model(model, lora)
    for weights in trainable(adapted).values():
        weights.data = weights.data.float()
    return adapted


def trainable(model: Any) -> dict[str, torch.nn.Parameter]:
    return {name: weights for name, weights in model.named_parameters() if weights.requires_grad}


def finished(model: Any, config: TrainingConfig, dtype: torch.dtype) -> Any:
    """A plain transformers model. Adapters are merged, into unquantised weights, so that loading needs no peft."""
    if config.four_bit:
        learnt = trainable(model)
        model = new_model(config.model_copy(update={"four_bit": False, "lora": True}), torch.device("cpu"))
        model.load_state_dict(learnt, strict=False)
    model = model.merge_and_unload() if config.uses_lora else model
    model.config.use_cache = True
    return model.to(dtype)
