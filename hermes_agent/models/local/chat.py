"""A model in this process, as a LangChain chat model and as a source of samples."""

import asyncio
import dataclasses
import json
import queue
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import ConfigDict, Field

from hermes_agent import extras, paths
from hermes_agent.errors import HermesError
from hermes_agent.models.allowance import ALLOWANCE
from hermes_agent.models.habits import Habits
from hermes_agent.models.local.loading import CACHE_MEGABYTES, loading
from hermes_agent.models.reply import Reply
from hermes_agent.models.request import DEFAULT_TEMPERATURE, Outage, Request
from hermes_agent.models.thinking import without_thinking
from hermes_agent.models.tool_calls import format_call_prefix, parse_tool_calls

if TYPE_CHECKING:
    from hermes_agent.models.local.generation import Generation, Generator

Event = tuple[str, float] | str | Exception  # a token's text and log-probability, a finish reason, or a fault


class LocalChatModel(BaseChatModel):
    """Calls that overlap share their forward passes. Pass `n` to `generate` for that many samples."""

    model_config = ConfigDict(protected_namespaces=())

    model_path: str
    temperature: float = Field(default=DEFAULT_TEMPERATURE, ge=0)
    top_p: float = Field(default=0.95, gt=0, le=1)
    top_k: int = Field(default=50, ge=0)  # 0: all tokens
    max_tokens: int = Field(default=512, ge=1)
    seed: int | None = None
    cache_megabytes: int = Field(default=CACHE_MEGABYTES, ge=0)  # for the keys and values of prefixes
    chat_template_kwargs: dict[str, Any] = Field(default_factory=dict)  # such as enable_thinking
    vllm: dict[str, Any] | None = None  # arguments for vLLM's engine, which then runs the model

    @property
    def _llm_type(self) -> str:
        return "hermes-local"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: str | None = None, **_: Any) -> Runnable[Any, AIMessage]:
        """If `tool_choice` is the name of a tool, the reply starts with a call to it."""
        return self.bind(tools=[convert_to_openai_function(tool) for tool in tools], tool_choice=tool_choice)

    def generator(self) -> "Generator":
        """The loaded model, which all chat models of this name share."""
        try:
            extras.require("local" if self.vllm is None else "vllm")
        except HermesError as error:
            raise HermesError(f"{self.model_path} has no base URL, so it would run here, but {error}") from None
        with loading(f"{self.model_path} as a local model (for a hosted one, give its base URL)"):
            if self.vllm is not None:
                from hermes_agent.models.local.vllm import load_vllm

                return load_vllm(self.model_path, json.dumps(self.vllm, sort_keys=True))
            from hermes_agent.models.local.generation import load_generator

            return load_generator(self.model_path, self.cache_megabytes)

    def settings_for(self, request: Request) -> Self:
        seed = None if self.seed is None else self.seed + request.draw
        asked = {"temperature": request.temperature, "max_tokens": request.max_tokens, "seed": seed}
        return self.model_copy(update={name: setting for name, setting in asked.items() if setting is not None})

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        request = Request(list(map(_spoken, messages)), options.get("temperature"), options.get("max_tokens"))
        turns, tools, generator, started = request.turns, options.get("tools") or [], self.generator(), []
        if tools and not generator.renders_tools:
            system = turns.pop(0)["content"] if turns[0]["role"] == "system" else ""
            offer = paths.prompt("tools").replace("<tools>", json.dumps(tools))
            turns.insert(0, {"role": "system", "content": f"{system}\n\n{offer}"})
        tool_names = [tool["name"] for tool in tools]
        prefix = format_call_prefix(name) if (name := options.get("tool_choice", "")) in tool_names else ""
        try:
            for draw in range(options.get("n", 1)):
                events = queue.SimpleQueue[Event]()
                settings = self.settings_for(dataclasses.replace(request, draw=draw))
                started.append((generator.start(turns, prefix, settings, events.put, tools), events))
            replies = [_message(generation, events, prefix, stop or [], tool_names) for generation, events in started]
        finally:
            for generation, _ in started:
                generation.is_cancelled = True
        return ChatResult(generations=[ChatGeneration(message=reply) for reply in replies])


class LocalSource:
    def __init__(self, chat: LocalChatModel) -> None:
        self.habits = Habits(opens_thinking=False, can_continue=True)  # a tag that the template opens is repeated
        self.max_tokens: int | None = chat.max_tokens
        self._chat = chat
        self._loading: asyncio.Task[Generator] | None = None

    async def run(self, request: Request, reply: Reply) -> None:
        loop, events, made = asyncio.get_running_loop(), asyncio.Queue[Event](), 0

        def emit(event: Event) -> None:
            with suppress(RuntimeError):  # the loop has closed since the request was dropped
                loop.call_soon_threadsafe(events.put_nowait, event)

        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._chat.generator))
        try:
            generator = await asyncio.shield(self._loading)
        except HermesError as error:
            raise Outage(str(error)) from None
        ALLOWANCE.get().take_call()
        generation = generator.start(request.turns, request.prefix, self._chat.settings_for(request), emit)
        reply.sample.requests += 1
        try:
            while isinstance(event := await events.get(), tuple):
                made += 1
                reply.add(event[0], logprobs=event[1:] if request.logprobs else ())
            reply.finish(_reason(event))
        finally:
            generation.is_cancelled, reply.is_served = True, bool(made)
            reply.count(generation.prompt_tokens, made)


def _reason(end: str | Exception) -> str:
    if isinstance(end, Exception):
        raise end
    return end


def _spoken(message: BaseMessage) -> BaseMessage:
    return HumanMessage(f"The tool replied:\n{message.text}") if isinstance(message, ToolMessage) else message


def _message(
    generation: "Generation", events: queue.SimpleQueue[Event], prefix: str, stop: list[str], tool_names: list[str]
) -> AIMessage:
    text, made, read = prefix, 0, generation.prompt_tokens
    while isinstance(event := events.get(), tuple):
        text, made = text + event[0], made + 1
        if cuts := [text.index(mark) for mark in stop if mark in text]:
            text, event, generation.is_cancelled = text[: min(cuts)], "stop", True
            break
    return AIMessage(
        text,
        tool_calls=parse_tool_calls(without_thinking(text), tool_names)[1],
        response_metadata={"finish_reason": _reason(event)},
        usage_metadata={"input_tokens": read, "output_tokens": made, "total_tokens": read + made},
    )
