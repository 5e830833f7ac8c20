"""How OpenAI, DeepSeek, vLLM, llama.cpp and Ollama differ, and what to do when one refuses a parameter."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from hermes_agent.models.config import ModelConfig
from hermes_agent.models.request import DEFAULT_TEMPERATURE, Request

REFUSALS = (400, 422)

LENGTH_PARAMETERS = ("max_tokens", "max_completion_tokens")
_VLLM_CONTINUES = {"continue_final_message": True, "add_generation_prompt": False}
_DISPENSABLE = (
    *LENGTH_PARAMETERS,
    *_VLLM_CONTINUES,
    "stream_options",
    "logprobs",
    "stop",
    "temperature",
    "top_p",
    "seed",
    "stream",
)
# Each sample is a request of its own, since many endpoints refuse or ignore `n`.
_CLIENT_SETTINGS = ("timeout", "max_retries", "can_continue", "extra_body", "n")

_UNSUPPORTED = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|not (?:allowed|permitted|available|accepted|enabled|implemented)"
    r"|extra.(?:input|field|forbidden)|invalid.(?:param|arg|field)|\bonly\b|instead|deprecated",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context.(?:length|size|window)|too (?:large|long|many)|exceed|at most", re.IGNORECASE)
# Servers that validate with pydantic quote the whole request back, and so name every parameter.
_QUOTED_REQUEST = re.compile(r"""["']input\\?["']: ?\{.*""", re.DOTALL)


def is_openai(config: ModelConfig) -> bool:
    return _host(config) == "api.openai.com"


def _host(config: ModelConfig) -> str | None:
    return urlsplit(config.url or "").hostname


def length_cap(config: ModelConfig, tokens: int, refused: Collection[str] = ()) -> dict[str, int]:
    """OpenAI's newer models take only `max_completion_tokens`, which DeepSeek and Ollama silently ignore."""
    names = [
        name for name in (LENGTH_PARAMETERS[::-1] if is_openai(config) else LENGTH_PARAMETERS) if name not in refused
    ]
    return dict.fromkeys(names[:1], tokens)


def own_cap(config: ModelConfig) -> int | None:
    settings = _settings(config)
    return min((settings[name] for name in LENGTH_PARAMETERS if name in settings), default=None)


def _settings(config: ModelConfig) -> dict[str, Any]:
    given = {"temperature": DEFAULT_TEMPERATURE, **config.model_args.get("extra_body", {}), **config.model_args}
    return {name: setting for name, setting in given.items() if name not in _CLIENT_SETTINGS and setting is not None}


def chat_request(config: ModelConfig, request: Request, refused: Collection[str]) -> tuple[str, dict[str, Any]]:
    """The URL and the body."""
    url = urlsplit(config.url or "")
    turns: list[dict[str, Any]] = request.turns
    body = {name: setting for name, setting in _settings(config).items() if name not in LENGTH_PARAMETERS}
    if cap := request.max_tokens or own_cap(config):
        body |= length_cap(config, cap, refused)
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if "seed" in body:
        body["seed"] += request.draw
    if request.logprobs:
        body["logprobs"] = True
    if request.is_streamed and "stream" not in refused:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if request.prefix:
        turns.append({"role": "assistant", "content": request.prefix})
        if _host(config) == "api.deepseek.com":
            url, turns[-1]["prefix"] = url._replace(path="/beta"), True
        else:
            body |= _VLLM_CONTINUES  # llama.cpp and Ollama continue a last assistant turn unasked
    body = {name: setting for name, setting in body.items() if name not in refused}
    target = urlunsplit(url._replace(path=f"{url.path.rstrip('/')}/chat/completions"))
    return target, {"model": config.model_path, "messages": turns, **body}


def refused_parameter(complaint: str, body: dict[str, Any]) -> str | None:
    """The parameter that the endpoint does not take. One that only has a bad value is the user's to mend."""
    complaint = _QUOTED_REQUEST.sub("", complaint)
    if is_too_long(complaint) or not _UNSUPPORTED.search(complaint):
        return None
    return next((name for name in _DISPENSABLE if name in body and re.search(rf"\b{name}\b", complaint, re.I)), None)


def is_too_long(complaint: str) -> bool:
    return bool(_TOO_LONG.search(complaint))


def count_completion_tokens(prompt_tokens: int, completion_tokens: int, total_tokens: int | None) -> int:
    """Gemini counts thinking only in `total_tokens`."""
    return max(completion_tokens, (total_tokens or 0) - prompt_tokens) if prompt_tokens else completion_tokens


def thinking_of(message: dict[str, Any]) -> str:
    thinking = message.get("reasoning_content") or message.get("reasoning")
    return thinking if isinstance(thinking, str) else ""


def logprobs_of(logprobs: dict[str, Any] | None) -> list[float]:
    return [token["logprob"] for token in logprobs.get("content") or ()] if logprobs else []
