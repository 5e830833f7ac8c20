"""Turns one streamed sample into steps."""

import itertools
import time
from collections.abc import Callable, Sequence

from langchain_core.messages import BaseMessage

from hermes_agent.models.sampling import Delta, Sample, Sampler
from hermes_agent.search.results import Event, Listener
from hermes_agent.search.tree import Branch, Tree

TOKENS_BETWEEN_NEWS = 128  # where no step ends, as in thinking
TOKENS_BETWEEN_NEWS_IF_REFUTED = 8


class Writer:
    """Reads the request of one branch, and calls `on_news` when there is something to look at."""

    def __init__(self, tree: Tree, branch: Branch, max_tokens: int | None, on_news: Callable[["Writer"], None]) -> None:
        self.branch, self.max_tokens = branch, max_tokens
        self.sample = Sample()
        self.is_done = False
        self.start_time = self.last_activity_time = time.monotonic()
        self._on_news = on_news
        self._start = branch.tip  # past the branch's start where a refuted single step is read on
        self._is_one_step = branch.draw.is_one_step and branch.tip is branch.start
        self._prefix = self._start.solution
        self._cuts = tree.domain.cuts(tree.problem, self._prefix)
        self._ends: list[int] = []
        self._taken = 0  # steps

    async def run(
        self, sampler: Sampler, messages: Sequence[BaseMessage], temperature: float | None, listener: Listener | None
    ) -> None:
        until = self._cuts.until(self._is_one_step)
        async with sampler.stream(messages, temperature, self.max_tokens, prefix=self._prefix, until=until) as stream:
            self.sample = sample = stream.sample
            steps_told = tokens_told = 0
            async for delta in stream:
                if listener:
                    self._tell(listener, delta)
                if delta.restarts:
                    self._ends, self._taken, self.branch.tip = [], 0, self._start
                if not (self._is_one_step or stream.may_be_thinking):
                    self._ends = self._cuts.of(sample.text)
                self.branch.tokens, self.branch.is_stalled = sample.completion_tokens, False
                self.last_activity_time = time.monotonic()
                interval = TOKENS_BETWEEN_NEWS_IF_REFUTED if self.branch.refutation else TOKENS_BETWEEN_NEWS
                if len(self._ends) != steps_told or sample.completion_tokens >= tokens_told + interval:
                    steps_told, tokens_told = len(self._ends), sample.completion_tokens
                    self._on_news(self)
        self._ends = self._cuts.finish(sample)
        self.is_done = True

    @property
    def unfinished_step(self) -> str:
        """The text after the last step that was taken."""
        return self.sample.text[self._ends[self._taken - 1] if self._taken else 0 :]

    def supply(self, steps: Sequence[str], tokens: int) -> None:
        """Takes these steps as the whole sample, in place of a request."""
        self.sample = Sample("".join(steps), completion_tokens=tokens)
        self._ends, self.is_done = list(itertools.accumulate(map(len, steps))), True
        self._on_news(self)

    def take_steps(self) -> list[tuple[str, int]]:
        """The new steps as they were written, each with the tokens of the solution up to its end."""
        text, steps = self.sample.text, []
        for at in range(self._taken, len(self._ends)):
            start, end = self._ends[at - 1] if at else 0, self._ends[at]
            share = (len(self.sample.thinking) + end) / max(len(self.sample.thinking) + len(text), 1)
            steps.append((text[start:end], self._start.tokens + round(self.sample.completion_tokens * share)))
        self._taken = len(self._ends)
        return [step for step in steps if step[0].strip()]

    def _tell(self, listener: Listener, delta: Delta) -> None:
        if delta.thinking:
            listener(Event(kind="thinking", branch=self.branch.id, text=delta.thinking))
        if delta.text or delta.restarts:
            listener(Event(kind="text", branch=self.branch.id, text=delta.text, restarts=delta.restarts))
