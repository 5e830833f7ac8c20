"""Builds one sample from what a model sends."""

import codecs
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from hermes_agent.models.habits import Habits, rough_tokens
from hermes_agent.models.request import Request, Sample
from hermes_agent.models.thinking import Splitter

Until = Callable[[str], int | None]

MAX_REPLY_CHARACTERS = 4_000_000

_LENGTH = frozenset({"length", "max_tokens", "max_output_tokens"})
_BROKEN = frozenset({"insufficient_system_resource", "aborted", "abort", "error", "content_filter"})


class Enough(Exception):
    """Raised through a source, to make it drop its request."""


class Source(Protocol):
    """An endpoint, a LangChain model, or a model in this process."""

    habits: Habits
    max_tokens: int | None  # its own cap on a reply, where that is known

    async def run(self, request: Request, reply: "Reply") -> None:
        """Writes into `reply` until the model stops. Cancelling it drops the request."""


class Reply:
    def __init__(self, request: Request, habits: Habits, until: Until | None, changed: Callable[[], None]) -> None:
        self.sample = Sample()
        self.splitter = Splitter()
        self.is_served = False  # the model has taken the request, so its prompt is paid for
        self.is_finished = False
        self.request = request
        self._habits, self._until, self._changed = habits, until, changed
        self._reasoning = ""  # thinking that came in a field of its own
        self._echo: str | None = "" if request.prefix else None  # the reply so far, while it repeats the prefix
        # Read once, since another reply may change the habit while this one is streaming.
        self._reasoning_is_text = bool(request.prefix) and habits.continues_as_reasoning
        self._usage: tuple[int, int] | None = None
        self._pieces = self.chunks = 0
        self._utf16_decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._first_at = self._last_at = 0.0

    @property
    def may_be_thinking(self) -> bool:
        is_settled = self.is_finished or self.request.prefix or self._reasoning or self.splitter.has_tag
        return self._habits.opens_thinking is not False and not (is_settled or self.splitter.is_inside)

    def begin(self) -> None:
        self.splitter.is_inside = bool(self._habits.opens_thinking) and not self.request.prefix

    def add(self, text: str, thinking: str = "", logprobs: Sequence[float] = ()) -> None:
        sample = self.sample
        sample.logprobs += logprobs
        if not (text or thinking):
            return
        self._last_at = time.monotonic()
        self._first_at = self._first_at or self._last_at
        self.chunks += 1
        self._usage = None  # a count from before this chunk is out of date
        text, thinking = self._join_surrogates(text), self._join_surrogates(thinking)
        if self._reasoning_is_text:
            text, thinking = thinking + text, ""
        if thinking:
            self._reasoning += thinking
            self.splitter.is_inside &= self.splitter.has_tag
        if self._echo is not None:
            text = self._without_echo(text)
        self._pieces += rough_tokens(thinking + text)
        self.splitter.feed(text)
        sample.completion_tokens, sample.is_estimate = round(self._tokens_seen()), True
        is_enough = self._publish() and not self.may_be_thinking
        if self.is_finished:
            return  # its usage is about to come
        if is_enough:
            raise Enough
        # Some models ignore the cap. A chunk holds at least a token, unless the model streams single letters.
        cap, length = self.request.max_tokens, len(sample.text) + len(sample.thinking)
        if (cap and min(self.chunks, self._pieces) > cap) or length > MAX_REPLY_CHARACTERS:
            sample.is_cut_off = True
            raise Enough

    def count(self, prompt_tokens: int, completion_tokens: int) -> None:
        self._usage = prompt_tokens, completion_tokens

    def finish(self, reason: str) -> None:
        if reason in _BROKEN:
            self.sample.fault = f"the model broke off its reply: {reason}"
        self.is_finished, self.sample.is_cut_off = True, reason.lower() in _LENGTH

    def close(self) -> None:
        sample, splitter = self.sample, self.splitter
        sample.is_cut_off |= bool(sample.fault and self.chunks)
        is_whole = self.is_finished and not sample.is_cut_off
        if is_whole and self.request.prefix and self._reasoning.strip() and not splitter.text.strip():
            # vLLM's deepseek_r1 parser does this where the prompt has no </think>.
            self._habits.continues_as_reasoning = True
            text, self._reasoning = self._reasoning, ""
            splitter.feed(text if self._echo is None else self._without_echo(text))
        if self._echo and is_whole:
            splitter.feed(self._echo)
        splitter.end(is_whole)
        sample.is_dropped = not (self.is_finished or sample.is_cut_off or sample.fault)
        if self.chunks and not self.request.prefix:
            if is_whole or splitter.has_tag or self._reasoning:
                self._habits.opens_thinking = splitter.began_inside
            elif sample.is_cut_off:
                self._habits.learn_cut_off()
        if self._publish():
            sample.is_dropped, sample.is_cut_off = True, False
        if self.is_served or self.chunks:
            self._settle_tokens()

    def _publish(self) -> bool:
        """Brings the sample up to date, and says whether the caller has all that it wants."""
        text = self.splitter.text if self.request.prefix else self.splitter.text.lstrip()
        end = self._until(text) if self._until and text else None
        self.sample.text, self.sample.thinking = text[:end], self._reasoning + self.splitter.thinking
        self._changed()
        return end is not None

    def _join_surrogates(self, text: str) -> str:
        """Join a surrogate pair that was split over two chunks, and replace a lone surrogate with U+FFFD."""
        return self._utf16_decoder.decode(text.encode("utf-16-le", "surrogatepass"))

    def _without_echo(self, text: str) -> str:
        """Some builds of llama.cpp repeat the prefix before they continue it."""
        prefix, heard = self.request.prefix, f"{self._echo}{text}"
        self._echo = heard if prefix.startswith(heard) and heard != prefix else None
        return "" if self._echo else heard.removeprefix(prefix)

    def _tokens_seen(self) -> float:
        if self.sample.logprobs and not self._reasoning:
            return len(self.sample.logprobs)
        return self._habits.completion_tokens(self._pieces, self.chunks)

    def _settle_tokens(self) -> None:
        sample, habits, request = self.sample, self._habits, self.request
        prompt = "\n".join([*(str(message.text) for message in request.messages), request.prefix])
        sample.is_estimate = self._usage is None
        if self._usage:
            sample.prompt_tokens, sample.completion_tokens = self._usage
            habits.learn_prompt(prompt, sample.prompt_tokens)
            habits.learn_completion(self._pieces, self.chunks, sample.completion_tokens)
            return
        tokens = self._tokens_seen()
        if not self.is_finished and self._last_at > self._first_at:
            # The server was part of the way through its next chunk, and has finished all but one token of it.
            pause = (self._last_at - self._first_at) / (self.chunks - 1)
            tokens += max(tokens / self.chunks - 1, 0) * min((time.monotonic() - self._last_at) / pause, 1)
        sample.prompt_tokens = habits.prompt_tokens(prompt)
        sample.completion_tokens = min(round(tokens), request.max_tokens or round(tokens))
