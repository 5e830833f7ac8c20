"""LangChain chat models from configs."""

import os
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr, ValidationError

from hermes_agent.errors import HermesError, first_fault
from hermes_agent.models.config import ModelConfig, bundled_config, load_config, load_setup, model_config
from hermes_agent.models.dialects import is_openai, length_cap
from hermes_agent.models.http import REQUEST_TIMEOUT
from hermes_agent.models.local import LocalChatModel
from hermes_agent.models.request import DEFAULT_TEMPERATURE

Model = ModelConfig | BaseChatModel | str | os.PathLike[str] | None

_STANDARD_ARGUMENTS = frozenset({"temperature", "top_p", "seed", "stop", "timeout", "max_retries", "reasoning_effort"})


def as_config(model: ModelConfig | str | os.PathLike[str] | None) -> ModelConfig:
    """A string is a bundled config, a config file, or else a model to run in this process."""
    if isinstance(model, ModelConfig):
        return model
    name = os.fspath(model or load_setup().generator or "generators/local")
    return load_config(name) if name.endswith(".py") or bundled_config(name) else model_config(model_path=name)


def chat_model(model: Model, **client_settings: Any) -> BaseChatModel:
    if isinstance(model, BaseChatModel):
        return model
    config = as_config(model)
    if config.url is None:
        try:
            return LocalChatModel(model_path=config.model_path, **config.model_args)
        except ValidationError as error:
            raise HermesError(f"model_args of {config.model_path}: {first_fault(error)}") from None
    from hermes_agent.models.openai_chat import EndpointChatModel

    # Without a temperature, Ollama samples at 1, where a small model cannot keep to the format of a call.
    arguments = {"timeout": REQUEST_TIMEOUT, "temperature": DEFAULT_TEMPERATURE, **config.model_args}
    arguments.pop("can_continue", None)
    standard = {name: arguments.pop(name) for name in _STANDARD_ARGUMENTS & arguments.keys()}
    body = arguments.pop("extra_body", {}) | arguments
    if "max_tokens" in body:
        body |= length_cap(config, body.pop("max_tokens"))
    chat = EndpointChatModel(
        model=config.model_path,
        base_url=config.url,
        # Never None: the client would then send OPENAI_API_KEY to whoever runs the endpoint.
        api_key=config.api_key or SecretStr("none"),
        extra_body=body,
        disable_streaming=True,
        cache=False,
        **standard,
        **client_settings,
    )
    for client in (chat.root_client, chat.root_async_client) if not is_openai(config) else ():
        client.organization = client.project = None
    return chat
