"""Verifies, checks and solves within a server's limits, for every route."""

import asyncio
import itertools
import threading
from collections.abc import AsyncGenerator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Any

from hermes_agent.scoring import score_solutions
from hermes_agent.search import Event, HermesEngine, SearchConfig, SearchResult
from hermes_agent.search.results import Listener
from hermes_agent.serve.batching import Batcher
from hermes_agent.serve.bodies import CheckBody, SolveBody, VerifyBody
from hermes_agent.serve.gate import Gate
from hermes_agent.serve.limits import Limits, Refusal
from hermes_agent.verify.results import StepResult
from hermes_agent.verify.solutions import SolutionResult, check_solutions
from hermes_agent.verify.tool import HermesReasoner

STEPS_AT_ONCE = 256
CHECKS_AT_ONCE = 4


class Service:
    def __init__(self, engine: HermesEngine, verifier: HermesReasoner, config: SearchConfig, limits: Limits) -> None:
        self.engine, self.verifier, self.defaults = engine, verifier, config
        self.max_budget = max(limits.budget, config.budget)
        self._batcher = Batcher(verifier)
        # Long checks share the searches' workers, and leave those of single steps free.
        self._checker = engine.prm.verifier if isinstance(engine.prm.verifier, HermesReasoner) else verifier
        self._prm = engine.prm.model_copy(update={"verifier": self._checker})
        self._threads = ThreadPoolExecutor(CHECKS_AT_ONCE, "hermes-check")
        self._steps = Gate("steps", STEPS_AT_ONCE, limits.queue)
        self._checks = Gate("checks", CHECKS_AT_ONCE, limits.queue)
        self._searches = Gate("searches", limits.searches, limits.queue)

    async def verify(self, body: VerifyBody) -> StepResult:
        async with self._steps.enter():
            return await self._batcher.check(body.as_step())

    async def check(self, rows: Sequence[CheckBody]) -> list[SolutionResult]:
        """Cancelling it stops it after the batches in flight."""
        is_over = threading.Event()
        wanted = itertools.takewhile(lambda _: not is_over.is_set(), enumerate(rows))
        solutions = (row.as_solution(index) for index, row in wanted)
        results: Iterator[SolutionResult] = (
            score_solutions(solutions, self._prm) if self._prm.scorer else check_solutions(solutions, self._checker)
        )
        async with self._checks.enter():
            try:
                return await asyncio.wrap_future(self._threads.submit(lambda: list(results)))
            finally:
                is_over.set()

    def config(self, body: SolveBody) -> SearchConfig:
        """The server's settings with the request's on top."""
        settings = dict(self.defaults) | body.settings
        if body.max_tokens and self.defaults.max_tokens:
            settings["max_tokens"] = min(body.max_tokens, self.defaults.max_tokens)
        if body.budget is None and body.effort:
            settings["budget"] = min(SearchConfig(effort=body.effort).budget, self.max_budget)
        if settings["budget"] > self.max_budget:
            raise Refusal(422, f"budget: this server allows at most {self.max_budget}")
        return SearchConfig.of(settings)

    def admit(self, body: SolveBody) -> None:
        """Refuses now what a search would refuse, since a stream has no status once it has begun."""
        self.config(body)
        self._searches.refuse_if_full()

    async def solve(self, body: SolveBody, listener: Listener | None = None) -> SearchResult:
        config = self.config(body)
        async with self._searches.enter():
            return await self.engine.solve(body.problem, config, listener)

    async def stream(self, body: SolveBody) -> AsyncGenerator[Event]:
        async with self._searches.enter(), aclosing(self.engine.stream(body.problem, self.config(body))) as events:
            async for event in events:
                yield event

    def close(self) -> None:
        self._batcher.close()
        self._threads.shutdown(wait=False, cancel_futures=True)


def result_json(result: SearchResult, body: SolveBody) -> dict[str, Any]:
    return result.model_dump(exclude=None if body.return_all_chains else {"all_chains", "tree"})
