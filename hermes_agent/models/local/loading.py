"""Loads weights and tokenizers, and runs no code that comes with them."""

import functools
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from hermes_agent import extras
from hermes_agent.errors import HermesError, first_fault

CACHE_MEGABYTES = 2048

_lock = threading.RLock()  # transformers changes global state while it loads


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Says in one line why `what` could not be loaded."""
    extras.require("local")
    try:
        with _lock:
            yield
    except HermesError:
        raise
    except Exception as error:
        cause = first_fault(error) if isinstance(error, ValidationError) else str(error).strip().partition("\n")[0]
        raise HermesError(f"cannot load {what}: {cause or type(error).__name__}") from None


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name, trust_remote_code=False, clean_up_tokenization_spaces=False)


def load_weights(model_class: Any, name: str, **options: Any) -> Any:
    import torch

    # Where a repository has no safetensors, transformers would load a conversion that its owner has not merged.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    options = {"dtype": "auto", "use_safetensors": True, "weights_only": True, "trust_remote_code": False, **options}
    model, report = model_class.from_pretrained(name, output_loading_info=True, **options)
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
        raise HermesError(f"{name} has no weights for {missing[0]}")
    return model.to("cuda" if torch.cuda.is_available() else "cpu").requires_grad_(False)


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 2**20


@functools.lru_cache(maxsize=8)
def control_tokens(tokenizer: Any) -> re.Pattern[str]:
    added = tokenizer.added_tokens_decoder.values()
    names = [token.content for token in added if token.special or token.content.startswith(("<|", "<｜"))]
    return re.compile("|".join(re.escape(name) for name in names if len(name) > 1) or "(?!)")


def defused(text: str, markers: re.Pattern[str]) -> str:
    """Puts a space into each marker, so that it is read as the text that it is."""
    text = text.encode(errors="replace").decode()  # tokenizers refuse half of a surrogate pair
    return markers.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)
