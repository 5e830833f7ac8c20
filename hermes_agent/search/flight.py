"""The requests of one search: it starts them within the limits, and counts what they cost."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from langchain_core.messages import HumanMessage, SystemMessage

from hermes_agent import paths
from hermes_agent.models.allowance import ROOM_TO_FINISH, Allowance
from hermes_agent.models.dialects import is_too_long
from hermes_agent.models.sampling import Sampler
from hermes_agent.scoring.scorer import ScoringUsage
from hermes_agent.search.config import SearchConfig
from hermes_agent.search.results import Limit, Listener, Stats
from hermes_agent.search.tree import Branch, Tree
from hermes_agent.search.writer import Writer

FAILURES_IN_A_ROW = 6
# A request has stalled once it has been silent for this multiple of the slowest finished one, or for the minimum.
STALL_FACTOR = 3
MIN_STALL_SECONDS = 5
STALL_POLL_SECONDS = 0.5


class Flight:
    def __init__(
        self, tree: Tree, config: SearchConfig, sampler: Sampler, scoring: ScoringUsage, listener: Listener | None
    ) -> None:
        self.stats = Stats()
        self.writers: dict[Branch, Writer] = {}  # started, and not yet released
        self.held_by: Limit | None = None  # why the next request cannot start
        self.failures_in_a_row = 0
        self.allowance = Allowance(config.token_limit, config.call_limit)
        self._largest_share = config.token_limit or 0
        self._config, self._sampler, self._scoring, self._listener = config, sampler, scoring, listener
        self._tree = tree
        self._messages = [
            SystemMessage(config.system_prompt or paths.prompt(tree.domain.prompt)),
            HumanMessage(tree.problem),
        ]
        self._queue = deque[Branch]()
        self._tasks: dict[Writer, asyncio.Task[None]] = {}
        self._news: dict[Writer, None] = {}
        self._has_news = asyncio.Event()
        self._crash: BaseException | None = None
        self._longest_duration = 0.0  # of a request that finished

    def ask(self, branch: Branch, is_urgent: bool = False) -> None:
        (self._queue.appendleft if is_urgent else self._queue.append)(branch)

    def supply(self, branch: Branch, steps: Sequence[str], tokens: int) -> None:
        self.writers[branch] = Writer(self._tree, branch, None, self._note)
        self.writers[branch].supply(steps, tokens)

    def release(self, branch: Branch) -> None:
        """Drops the branch's request, if it is still running."""
        writer = self.writers.pop(branch, None)
        if writer in self._tasks:
            self._tasks[writer].cancel()

    def count_failure(self, writer: Writer) -> None:
        self.stats.failed_samples += 1
        cap = writer.max_tokens or 0
        if self._config.token_limit and cap > ROOM_TO_FINISH and is_too_long(writer.sample.fault):
            self._largest_share = min(self._largest_share, max(cap // 2, ROOM_TO_FINISH))  # it overran the context
        elif writer.sample.is_outage and not self.stats.completion_tokens:
            self.failures_in_a_row += FAILURES_IN_A_ROW // 2  # nothing suggests that it will come back
        else:
            self.failures_in_a_row += 1

    async def advance(self) -> bool:
        """Starts what it can, and waits for news. False if none can come."""
        self._start_queued()
        if not (self._tasks or self._news):
            return False
        while not (self._has_news.is_set() or self._mark_stalled()):
            with suppress(TimeoutError):
                async with asyncio.timeout(STALL_POLL_SECONDS):
                    await self._has_news.wait()
        return True

    def _mark_stalled(self) -> bool:
        """Return whether a request that was sent has newly stalled."""
        if not self._longest_duration:
            return False
        deadline = time.monotonic() - max(STALL_FACTOR * self._longest_duration, MIN_STALL_SECONDS)
        silent = [writer for writer in self._tasks if writer.sample.requests and writer.last_activity_time < deadline]
        stalled = [writer.branch for writer in silent if not writer.branch.is_stalled]
        for branch in stalled:
            branch.is_stalled = True
        return bool(stalled)

    def take_news(self) -> list[Writer]:
        if self._crash:
            raise self._crash
        news, self._news = self._news, {}
        self._has_news.clear()
        return [writer for writer in news if writer.branch in self.writers]

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks.values())

    def _start_queued(self) -> None:
        stats, scoring = self.stats, self._scoring
        tokens, calls = stats.completion_tokens + scoring.completion_tokens, stats.requests + scoring.requests
        self.allowance.count_at_least(tokens, calls + len(self._tasks))
        self.held_by = None
        while self._queue and len(self._tasks) < self._config.concurrency:
            branch = self._queue[0]
            if branch.ending is None:
                self.held_by = self._try_to_start(branch)
                if self.held_by:
                    return
            self._queue.popleft()

    def _try_to_start(self, branch: Branch) -> Limit | None:
        if not self.allowance.has_calls:
            return "calls"
        if self.failures_in_a_row >= FAILURES_IN_A_ROW:
            return "faults"
        cap = self._config.max_tokens or self._sampler.max_tokens
        cap = cap and max(cap - branch.tip.tokens, 1)
        if self.allowance.limits_tokens:
            starting = min(len(self._queue), self._config.concurrency - len(self._tasks))
            cap = self.allowance.hold(min(cap or self._largest_share, self._largest_share), starting)
            if not cap:
                return "tokens"
        self.allowance.take_call()
        self._start(Writer(self._tree, branch, cap, self._note))
        return None

    def _start(self, writer: Writer) -> None:
        # At a draw's own temperature of 0, a resumed sample would repeat its slip.
        temperature = None if writer.branch.earlier else writer.branch.draw.temperature
        temperature = self._config.temperature if temperature is None else temperature
        task = asyncio.create_task(writer.run(self._sampler, self._messages, temperature, self._listener))
        task.add_done_callback(lambda _: self._settle(writer))
        self.writers[writer.branch], self._tasks[writer] = writer, task

    def _settle(self, writer: Writer) -> None:
        task, sample, stats = self._tasks.pop(writer), writer.sample, self.stats
        self._crash = self._crash or (None if task.cancelled() else task.exception())
        writer.branch.tokens = sample.completion_tokens
        if writer.is_done and not sample.fault:
            self._longest_duration = max(self._longest_duration, time.monotonic() - writer.start_time)
        self.allowance.settle(writer.max_tokens or 0, sample.completion_tokens)
        stats.requests += sample.requests
        stats.prompt_tokens += sample.prompt_tokens
        stats.completion_tokens += sample.completion_tokens
        stats.tokens_are_estimated |= sample.is_estimate
        self._note(writer)

    def _note(self, writer: Writer) -> None:
        self._news[writer] = None
        self._has_news.set()
