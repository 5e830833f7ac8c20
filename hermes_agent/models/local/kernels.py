"""The two parts of a transformer that are replaced: attention, and on a CPU the linear layers."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION = "hermes_spans"
MIN_UPCAST_TOKENS = 6  # below this, converting the weights takes longer than it saves
UPCAST_BLOCK_ROWS = 512  # a block of 32-bit weights stays in the processor's cache

# Architectures in which tokens meet only in plain causal attention. Each is tested against its stock form.
BATCHED_TYPES = frozenset(
    "gemma gemma3_text gpt2 gpt_neox granite llama mistral mixtral olmo2 olmo3 phi phi3 qwen2 qwen2_moe qwen3 "
    "qwen3_moe smollm3".split()
)


class Span(NamedTuple):
    """One sequence's share of a forward pass."""

    states: Tensor  # its keys and values, with room for the new ones
    start: int
    end: int


def empty_states(model: Any, tokens: int) -> Tensor:
    config = model.config
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    features = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return torch.empty(config.num_hidden_layers, 2, heads, tokens, features, dtype=model.dtype, device=model.device)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    spans: list[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """The new tokens of all sequences lie in one row, with no padding. Each attends to its own sequence."""
    sizes, outputs = [span.end - span.start for span in spans], []
    scale = scaling or query.shape[-1] ** -0.5
    pairs = torch.cat((key, value)).split_with_sizes(sizes, dim=2)
    for (states, start, end), queries, pair in zip(spans, query.split_with_sizes(sizes, dim=2), pairs, strict=True):
        layer, window = states[module.layer_idx], sliding_window or end
        layer[:, :, start:end] = pair
        first = max(start + 1 - window, 0)
        keys, values = layer[:1, :, first:end], layer[1:, :, first:end]
        if end - start == 1 and query.is_cpu:
            outputs.append(_attend_once(queries, keys, values, scale))
            continue
        mask = query.new_ones(end - start, end - first, dtype=torch.bool)
        mask = mask.tril(start - first).triu(start - first + 1 - window)
        outputs.append(scaled_dot_product_attention(queries, keys, values, mask, scale=scale, enable_gqa=True))
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


def _attend_once(query: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
    """For one token on a CPU, plain products in 32 bits take less than half the time of torch's fused kernel."""
    grouped = query.reshape(1, keys.shape[1], -1, query.shape[-1]).float() * scale
    return ((grouped @ keys.float().mT).softmax(-1) @ values.float()).to(query.dtype).view(query.shape)


AttentionInterface.register(ATTENTION, _attend)


class _PackedLinear(nn.Module):
    """Keeps its weights in oneDNN's own order. A stock layer reorders them in every call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._packed, self._bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 8), layer.bias

    def forward(self, inputs: Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self._bias, "none", [], "")


class _UpcastLinear(nn.Module):
    """Multiplies in 32 bits. A CPU without bfloat16 instructions otherwise takes a full pass for each token."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._layer = layer

    def forward(self, inputs: Tensor) -> Any:
        if inputs.shape[:-1].numel() < MIN_UPCAST_TOKENS:
            return self._layer(inputs)
        upcast, blocks, bias = inputs.float(), torch.split(self._layer.weight, UPCAST_BLOCK_ROWS), self._layer.bias
        outputs = torch.cat([linear(upcast, block.float()) for block in blocks], dim=-1)
        return (outputs if bias is None else outputs + bias).to(inputs.dtype)


def pack_weights(model: Any) -> None:
    """It pays where a pass has few tokens. Other architectures may read the weights of a layer directly."""
    fits = model.config.model_type in BATCHED_TYPES and model.device.type == "cpu" and model.dtype == torch.bfloat16
    if fits:
        has_bfloat16 = torch._C._has_mkldnn and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        replacement = _PackedLinear if has_bfloat16 else _UpcastLinear
        for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
            model.set_submodule(name, replacement(model.get_submodule(name)))
