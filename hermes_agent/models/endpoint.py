"""Samples from an OpenAI-compatible endpoint, without ChatOpenAI, which drops the thinking and costs more CPU."""

import asyncio
import functools
import json
from contextlib import aclosing, suppress
from typing import Any

import httpx2

from hermes_agent.errors import HermesError
from hermes_agent.models import dialects
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.habits import Habits
from hermes_agent.models.http import (
    Refusal,
    address,
    body_of,
    describe,
    events_of,
    get_timeout,
    limit_idle_time,
    post,
    with_retries,
)
from hermes_agent.models.reply import Reply
from hermes_agent.models.request import CannotContinue, Request, StreamInterrupted

USAGE_TIMEOUT = 5  # seconds from the finish reason to the token counts
DRAIN_TIMEOUT = 0.1  # seconds from [DONE] to the end of the response


@functools.lru_cache(maxsize=256)
def _habits(url: str | None, model_path: str, settings: str) -> Habits:
    return Habits()


class EndpointSource:
    def __init__(self, config: ModelConfig, client: httpx2.AsyncClient) -> None:
        self._config, self._client = config, client
        self.max_tokens = dialects.own_cap(config)
        self.habits = _habits(config.url, config.model_path, repr(config.model_args))
        if dialects.is_openai(config):
            self.habits.opens_thinking = False
        if not config.model_args.get("can_continue", not dialects.is_openai(config)):
            self.habits.can_continue = False

    async def run(self, request: Request, reply: Reply) -> None:
        await with_retries(lambda: self._negotiate(request, reply), self._config)

    async def _negotiate(self, request: Request, reply: Reply) -> None:
        """Leaves out each parameter that is refused, from now on."""
        habits = self.habits
        while True:
            url, body = dialects.chat_request(self._config, request, habits.refused)
            try:
                await self._post(url, body, reply)
                return
            except Refusal as refusal:
                if refusal.status_code not in dialects.REFUSALS:
                    raise
                if parameter := dialects.refused_parameter(str(refusal), body):
                    habits.refused.add(parameter)
                elif request.prefix and not habits.can_continue and not dialects.is_too_long(str(refusal)):
                    raise CannotContinue(describe(refusal, self._config)) from None
                else:
                    raise
            except httpx2.TransportError as error:
                if reply.is_finished:
                    return  # only the usage is missing
                if reply.chunks:  # too late to start again
                    raise StreamInterrupted(describe(error, self._config)) from None
                raise

    async def _post(self, url: str, body: dict[str, Any], reply: Reply) -> None:
        sending = post(self._client, url, body)
        reply.sample.requests += 1
        reply.is_served = True
        try:
            async with limit_idle_time(self._config) as deadline, sending as response:
                if response.is_success and "event-stream" in response.headers.get("content-type", ""):
                    await self._read_events(response, reply, deadline)
                else:
                    _read(json.loads(await body_of(response)), reply, is_whole=True)
        except Refusal, httpx2.ConnectError, httpx2.ConnectTimeout:
            reply.is_served = False
            raise
        except json.JSONDecodeError, AttributeError, KeyError, TypeError:
            raise HermesError(f"{address(self._config)} did not reply with a chat completion") from None
        if not reply.is_finished:
            if reply.chunks:
                raise StreamInterrupted(f"{address(self._config)} broke off its reply")
            raise HermesError(f"{address(self._config)} sent a reply with no choices")

    async def _read_events(self, response: httpx2.Response, reply: Reply, deadline: asyncio.Timeout) -> None:
        """Only text, thinking and the end of the reply move `deadline`. Keep-alives and empty deltas do not."""
        timeout, get_time = get_timeout(self._config), asyncio.get_running_loop().time
        async with aclosing(events_of(response)) as events:
            async for event in events:
                chunk_count, was_finished = reply.chunks, reply.is_finished
                if event is None:
                    if reply.chunks and not was_finished:
                        reply.finish("stop")
                    break
                _read(event, reply, is_whole=False)
                if reply.is_finished and not was_finished:
                    deadline.reschedule(get_time() + min(timeout or USAGE_TIMEOUT, USAGE_TIMEOUT))
                elif timeout and reply.chunks > chunk_count:
                    deadline.reschedule(get_time() + timeout)
            # A connection can be reused only after the end of its response.
            with suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_TIMEOUT):
                    async for _ in events:
                        pass


def _read(event: dict[str, Any], reply: Reply, is_whole: bool) -> None:
    if event.get("error"):
        raise ValueError(json.dumps(event["error"]))
    choices = event.get("choices")
    if choices:
        choice = choices[0]
        message = choice.get("delta") or choice.get("message") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        if reason := choice.get("finish_reason") or ("stop" if is_whole else None):
            reply.finish(reason)
        reply.add(content, dialects.thinking_of(message), dialects.logprobs_of(choice.get("logprobs")))
    usage = event.get("usage")
    if usage and usage.get("completion_tokens") is not None:
        prompt_tokens, completion_tokens = int(usage.get("prompt_tokens") or 0), int(usage["completion_tokens"])
        total_tokens = usage.get("total_tokens")
        reply.count(prompt_tokens, dialects.count_completion_tokens(prompt_tokens, completion_tokens, total_tokens))
