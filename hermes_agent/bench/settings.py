"""The settings that make a run's rows, as JSON that holds no key."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from langchain_core.language_models import BaseChatModel

from hermes_agent.bench.methods import Method
from hermes_agent.models.chat import Model, as_config
from hermes_agent.models.http import address
from hermes_agent.tasks.problems import Problem

# They are recorded, but change no answer: a run may go on with others.
_FREE = frozenset({"endpoint", "concurrency", "timeout", "max_retries", "source", "prices"})
_SHOWN_TEXTS = frozenset({"reasoning_effort", "stop"})


def model_settings(model: Model) -> dict[str, Any]:
    if isinstance(model, BaseChatModel):
        own = {name: getattr(model, name, None) for name in ("temperature", "top_p", "max_tokens", "seed")}
        names = (getattr(model, name, None) for name in ("model_name", "model", "model_path"))
        return {"name": next((name for name in names if isinstance(name, str)), type(model).__name__)} | _shown(own)
    config = as_config(model)
    return {"name": config.model_path, "endpoint": config.url and address(config)} | _shown(config.model_args)


def _shown(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Text may be a key, whatever it is called, so only its digest is kept."""
    return {
        name: given if isinstance(given, int | float | None) or name in _SHOWN_TEXTS else _digest(given)
        for name, given in arguments.items()
    }


def name_of(helper: object) -> str | None:
    """A scorer or a verifier by its class, or by the name that it was given, less what a URL may hold of a key."""
    if isinstance(helper, str | os.PathLike):
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", os.fspath(helper))
    return None if helper is None else type(helper).__name__


def method_settings(method: Method) -> dict[str, Any]:
    return {"helper": method.helper} | method.config.model_dump(mode="json", exclude={"effort"})


def problem_settings(problems: Sequence[Problem]) -> dict[str, Any]:
    content = [(text, answer if isinstance(answer, str) else asdict(answer.tests), id) for text, answer, id in problems]
    return {"count": len(problems), "digest": _digest(content)}


def _digest(content: object) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:16]


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """What keeps a run with the new settings from going on with the old one's rows. It may add algorithms."""
    kept = {name: method for name, method in new["algorithms"].items() if name in old["algorithms"]}
    return list(_differences(old, {**new, "algorithms": kept}))


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], within: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if name in _FREE or before == after:
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, f"{within}{name}.")
        elif isinstance(before, dict) or isinstance(after, dict):
            yield f"{within}{name} is {'missing' if after is None else 'new'}"
        else:
            yield f"{within}{name} was {json.dumps(before)[:60]} and is {json.dumps(after)[:60]}"
