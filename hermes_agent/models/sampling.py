"""Draws samples from any model, with its faults and token counts handled in one place."""

import asyncio
import dataclasses
import itertools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from hermes_agent.models.adapter import ChatSource
from hermes_agent.models.allowance import ALLOWANCE
from hermes_agent.models.chat import chat_model
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.endpoint import EndpointSource
from hermes_agent.models.http import describe, http_client, is_outage, is_transient
from hermes_agent.models.local import LocalChatModel, LocalSource
from hermes_agent.models.reply import Enough, Reply, Source, Until
from hermes_agent.models.request import CannotContinue, Delta, Request, Sample

__all__ = ["Delta", "Sample", "Sampler", "Stream", "describe", "sampler"]


class Stream:
    """One sample as it is written. It is read at the model's pace, so a slow caller gets fewer and longer deltas."""

    def __init__(self, reply: Reply, changed: asyncio.Event, task: asyncio.Task[None]) -> None:
        self._reply, self._changed, self._task = reply, changed, task
        self._text = self._thinking = self._restarts = 0  # how much of each was given out
        task.add_done_callback(lambda _: changed.set())

    @property
    def sample(self) -> Sample:
        """The sample so far. It is final once the stream has ended or been left."""
        return self._reply.sample

    @property
    def may_be_thinking(self) -> bool:
        """No reply has yet shown whether this model starts inside a <think> that its template opened."""
        return self._reply.may_be_thinking

    def __aiter__(self) -> "Stream":
        return self

    async def __anext__(self) -> Delta:
        while True:
            self._changed.clear()
            sample, restarts = self.sample, self._reply.splitter.restarts
            restarted = restarts > self._restarts and self._text > 0
            delta = Delta(sample.text[0 if restarted else self._text :], sample.thinking[self._thinking :], restarted)
            self._text, self._thinking, self._restarts = len(sample.text), len(sample.thinking), restarts
            if delta.text or delta.thinking or restarted:
                return delta
            if self._task.done():
                raise StopAsyncIteration
            await self._changed.wait()


class Sampler:
    """A request that fails gives a sample with a `fault`. Nothing is raised."""

    def __init__(self, source: Source, config: ModelConfig | None, concurrency: int) -> None:
        self._source, self._config, self.max_tokens = source, config, source.max_tokens
        self._slots = asyncio.Semaphore(concurrency)
        self._scout, self._has_scouted = asyncio.Lock(), False
        self._draws = itertools.count()

    @property
    def can_continue(self) -> bool:
        """False once the model is known to take no `prefix`."""
        return self._source.habits.can_continue is not False

    async def sample(
        self,
        messages: Sequence[BaseMessage],
        count: int = 1,
        temperature: float | None = None,
        max_tokens: int | None = None,
        *,
        logprobs: bool = False,
    ) -> list[Sample]:
        async def one(request: Request) -> Sample:
            reply = Reply(request, self._source.habits, None, lambda: None)
            await self._run(reply)
            reply.sample.text = reply.sample.text.strip()
            return reply.sample

        draws = itertools.islice(self._draws, count)
        requests = [Request(messages, temperature, max_tokens, logprobs=logprobs, draw=draw) for draw in draws]
        return list(await asyncio.gather(*map(one, requests)))

    @asynccontextmanager
    async def stream(
        self,
        messages: Sequence[BaseMessage],
        temperature: float | None = None,
        max_tokens: int | None = None,
        *,
        prefix: str = "",
        until: Until | None = None,
        logprobs: bool = False,
    ) -> AsyncIterator[Stream]:
        """Leaving the block drops the request.

        `until` gets the text so far, never the thinking, and returns where it should end, or None to go on.
        """
        request = Request(messages, temperature, max_tokens, prefix, logprobs, True, next(self._draws))
        changed = asyncio.Event()
        reply = Reply(request, self._source.habits, until, changed.set)
        task = asyncio.create_task(self._run_after_scout(reply) if until else self._run(reply))
        try:
            yield Stream(reply, changed, task)
        finally:
            if task.cancel():
                reply.sample.is_dropped = True
                await asyncio.wait([task])

    async def _run_after_scout(self, reply: Reply) -> None:
        """Text cannot be told from thinking until one reply has been read to its end, so the others wait for that."""
        async with self._scout:
            if reply.may_be_thinking and not self._has_scouted:
                self._has_scouted = True
                return await self._run(reply)
        await self._run(reply)

    async def _run(self, reply: Reply) -> None:
        request, habits, allowance, held = reply.request, self._source.habits, ALLOWANCE.get(), 0
        try:
            async with self._slots:
                if request.prefix and not self.can_continue:
                    raise CannotContinue("the model cannot continue a partial reply")
                if allowance.limits_tokens:
                    held = await allowance.hold_in_turn(request.max_tokens or self.max_tokens)
                    reply.request = dataclasses.replace(request, max_tokens=held)
                reply.begin()
                with suppress(Enough):
                    await self._source.run(reply.request, reply)
        except Exception as error:
            reply.sample.fault, reply.sample.is_outage = describe(error, self._config), is_outage(error)
            reply.sample.is_transient |= is_transient(error)
            if isinstance(error, CannotContinue):
                habits.can_continue = False
        finally:
            if request.prefix and reply.chunks:
                habits.can_continue = True
            reply.close()
            allowance.settle(held, reply.sample.completion_tokens)


@asynccontextmanager
async def sampler(model: ModelConfig | BaseChatModel, concurrency: int) -> AsyncIterator[Sampler]:
    """Connections belong to one event loop, so they are opened here and closed on leaving."""
    if isinstance(model, ModelConfig) and model.url:
        async with await asyncio.to_thread(http_client, model) as client:
            yield Sampler(EndpointSource(model, client), model, concurrency)
    else:
        chat = chat_model(model)
        yield Sampler(LocalSource(chat) if isinstance(chat, LocalChatModel) else ChatSource(chat), None, concurrency)
