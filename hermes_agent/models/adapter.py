"""Samples from any LangChain chat model."""

import weakref
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, cast

from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from pydantic import SecretStr

from hermes_agent.errors import HermesError
from hermes_agent.models.allowance import ALLOWANCE
from hermes_agent.models.dialects import REFUSALS, count_completion_tokens, logprobs_of, refused_parameter, thinking_of
from hermes_agent.models.habits import Habits
from hermes_agent.models.http import describe, is_outage, is_transient
from hermes_agent.models.reply import Enough, Reply
from hermes_agent.models.request import DEFAULT_TEMPERATURE, Outage, Request

_OTHER_CAPS = ("num_predict", "max_output_tokens")  # Ollama's and Google's, which take settings only as fields
_habits: dict[int, Habits] = {}  # by the model's id, since chat models cannot be hashed


class ChatSource:
    def __init__(self, chat: BaseChatModel) -> None:
        if id(chat) not in _habits:
            # LangChain has no word for a partial reply, and most providers would answer it with a new one.
            _habits[id(chat)] = Habits(can_continue=False)
            weakref.finalize(chat, _habits.pop, id(chat))
        self.habits = _habits[id(chat)]
        self._fields = type(chat).model_fields
        caps = (getattr(chat, name, None) for name in ("max_tokens", *_OTHER_CAPS))
        self.max_tokens = next((cap for cap in caps if isinstance(cap, int) and cap > 0), None)
        changes = {"stream_usage": True} if "stream_usage" in self._fields else {}
        if chat.cache is not False and (chat.cache is not None or get_llm_cache() is not None):
            changes["cache"] = False  # it would make all samples of a prompt the same
        self._chat = chat.model_copy(update=changes) if changes else chat

    async def run(self, request: Request, reply: Reply) -> None:
        while True:
            options = self._options(request)
            try:
                return await self._ask(request, options, reply)
            except Enough:
                raise
            except Exception as error:
                is_refusal = getattr(error, "status_code", None) in REFUSALS
                if not (is_refusal and (parameter := refused_parameter(str(error), options))):
                    keys = [key.get_secret_value() for key in vars(self._chat).values() if isinstance(key, SecretStr)]
                    reply.sample.is_transient = is_transient(error)
                    raise (Outage if is_outage(error) else HermesError)(describe(error, None, keys)) from None
                self.habits.refused.add(parameter)

    async def _ask(self, request: Request, options: dict[str, Any], reply: Reply) -> None:
        chat, usage = self._chat, Counter[str]()
        if cap := next((name for name in _OTHER_CAPS if name in self._fields), None):
            settings = {cap if name == "max_tokens" else name: option for name, option in options.items()}
            chat, options = chat.model_copy(update=settings), {}
        ALLOWANCE.get().take_call()
        reply.sample.requests += 1
        if request.is_streamed:
            async with aclosing(cast(AsyncGenerator[AIMessage], chat.astream(request.messages, **options))) as chunks:
                async for chunk in chunks:
                    _read(chunk, reply, usage)
        else:
            message = await chat.ainvoke(request.messages, **options)
            reply.is_finished = True
            _read(message, reply, usage)
        reply.is_served = reply.is_finished = True
        if usage.total():
            reply.count(usage["prompt"], usage["completion"])

    def _options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {"temperature": request.temperature, "max_tokens": request.max_tokens}
        if request.temperature is None and getattr(self._chat, "temperature", None) is None:
            options["temperature"] = DEFAULT_TEMPERATURE
        if isinstance(seed := getattr(self._chat, "seed", None), int):
            options["seed"] = seed + request.draw
        taken = {"max_tokens" if name in _OTHER_CAPS else name for name in self._fields} - self.habits.refused
        return {name: option for name, option in options.items() if name in taken and option is not None}


def _read(message: AIMessage, reply: Reply, usage: Counter[str]) -> None:
    details = message.response_metadata
    if counts := message.usage_metadata:
        usage["prompt"] += counts["input_tokens"]
        usage["completion"] += count_completion_tokens(
            counts["input_tokens"], counts["output_tokens"], counts["total_tokens"]
        )
    if reason := details.get("finish_reason") or details.get("stop_reason") or details.get("done_reason"):
        reply.finish(str(reason))
    thinking = thinking_of(message.additional_kwargs)
    if not thinking and isinstance(message.content, list):
        thinking = "".join(part.get("reasoning", "") for part in message.content_blocks if part["type"] == "reasoning")
    logprobs = details.get("logprobs")
    reply.add(str(message.text), thinking, logprobs_of(logprobs if isinstance(logprobs, dict) else None))
