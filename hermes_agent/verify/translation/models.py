"""The translator, its checker and the prover, and the calls that one step makes to them."""

import os
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage

from hermes_agent.errors import HermesError
from hermes_agent.lean.workspace import Workspace
from hermes_agent.models.chat import Model, as_config
from hermes_agent.models.config import ModelConfig, bundled_config, model_config
from hermes_agent.models.sampling import Sampler, sampler

MAX_REPLY_LENGTH = 500_000
GOALS_AT_ONCE = 2


class ModelFault(Exception):
    """A model could not be asked, even after retries."""


class Role(NamedTuple):
    name: str
    model: ModelConfig | BaseChatModel
    config: ModelConfig

    @classmethod
    def of(cls, name: str, given: Model | dict[str, object], workspace: Workspace | None) -> "Role":
        if isinstance(given, BaseChatModel):
            return cls(name, given, ModelConfig(model_path=type(given).__name__))
        if isinstance(given, dict):
            config = model_config(f"the {name}'s config", **given)
        elif isinstance(given, ModelConfig | str | os.PathLike):
            config = as_config((isinstance(given, str) and bundled_config(given, f"{name}s")) or given)
        else:
            raise HermesError(
                f"the {name} is a config, its name or path, or a chat model, not a {type(given).__name__}"
            )
        if config.needs_mathlib and not (workspace and workspace.has_mathlib):
            raise HermesError(
                f"the {name} {config.model_path} needs Mathlib: set lean_workspace to a built Lake project that has it"
            )
        return cls(name, config, config)


@dataclass(slots=True)
class Calls:
    """One step's connections, and what the step has cost."""

    connections: AsyncExitStack
    samplers: dict[str, Sampler] = field(default_factory=dict)  # kept, so that a second try gets another seed
    count: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    had_fault: bool = False  # asking again might go better, so the outcome is not kept

    async def ask(self, role: Role, messages: list[BaseMessage]) -> tuple[str, str]:
        """The reply without its thinking, and what is wrong with it if it is not whole."""
        system = [SystemMessage(role.config.system_turn)] if role.config.system_turn else []
        self.count += 1
        if role.name not in self.samplers:
            self.samplers[role.name] = await self.connections.enter_async_context(sampler(role.model, GOALS_AT_ONCE))
        [sample] = await self.samplers[role.name].sample([*system, *messages])
        self.prompt_tokens += sample.prompt_tokens
        self.completion_tokens += sample.completion_tokens
        is_cut_off = sample.is_cut_off or len(sample.text) > MAX_REPLY_LENGTH
        if sample.text and not (is_cut_off or sample.fault):
            return sample.text, ""
        self.had_fault = True
        if sample.fault:
            raise ModelFault(f"model error from the {role.name}: {sample.fault}")
        return "", f"the {role.name}'s reply was {'cut off' if is_cut_off else 'empty'}"


def fill(template: str, **slots: str) -> str:
    """In one pass, so that a step which contains `<body>` stays text."""
    return re.sub(r"<(\w+)>", lambda slot: slots.get(slot[1], slot[0]), template)
