"""Solves problems with a generator, a scorer and Lean."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from types import EllipsisType

from langchain_core.language_models import BaseChatModel

from hermes_agent.blocking import run_to_end
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model, as_config
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.sampling import Sampler, sampler
from hermes_agent.scoring import ProcessRewardTool, Scorer, load_scorer
from hermes_agent.search.advisor import Advice, advise
from hermes_agent.search.config import SearchAlgorithm, SearchConfig
from hermes_agent.search.graph import SearchGraph, search_graph
from hermes_agent.search.results import Event, Listener, SearchResult
from hermes_agent.search.run import Run
from hermes_agent.tasks.domain import Domain, Verifier, load_domain
from hermes_agent.verify.tool import HermesReasoner

Outcome = SearchResult | HermesError


class HermesEngine:
    """`generator` is a config, a model's name or a LangChain chat model. `verifier=None` turns Lean off."""

    def __init__(
        self,
        generator: Model = None,
        scorer: Scorer | ProcessRewardTool | str | os.PathLike[str] | None = None,
        verifier: Verifier | EllipsisType | None = ...,
        domain: Domain | str = "math",
    ) -> None:
        self.domain = load_domain(domain)
        # A tool brings Lean as its verifier, which is of no use outside mathematics.
        if verifier is ... and not (isinstance(scorer, ProcessRewardTool) and self.domain.is_mathematics):
            verifier = self.domain.verifier()
        self.generator = generator if isinstance(generator, BaseChatModel) else as_config(generator)
        if isinstance(scorer, ProcessRewardTool):
            self.prm = scorer if verifier is ... else scorer.model_copy(update={"verifier": verifier})
        else:
            if isinstance(scorer, str | os.PathLike):
                scorer = load_scorer(scorer, self.generator, self.domain)
            self.prm = ProcessRewardTool(scorer=scorer, verifier=verifier)
        self._graphs: dict[SearchAlgorithm | type, SearchGraph] = {}

    def graph(self, algorithm: SearchAlgorithm | type) -> SearchGraph:
        """The search as a LangGraph graph, from `problem` and `config` to `result`."""
        if algorithm not in self._graphs:
            self._graphs[algorithm] = search_graph(algorithm, self._open_run)
        return self._graphs[algorithm]

    def advise(self, problem: str, tokens: int | None = None) -> Advice:
        """A config for this problem that spends at most so many completion tokens, with the reason for it."""
        return advise(problem, tokens, self.generator, self.prm)

    async def solve(
        self, problem: str, config: SearchConfig | None = None, listener: Listener | None = None
    ) -> SearchResult:
        """`listener` is called with each event. Cancelling stops the requests in flight."""
        config = SearchConfig.of(config)
        async with self._open_generator(config) as generator:
            return await self._solve(problem, config, generator, listener)

    def solve_sync(self, problem: str, config: SearchConfig | None = None) -> SearchResult:
        """`solve` for code that is not async. It also works where a loop is running, as in a notebook."""
        return run_to_end(self.solve(problem, config))

    async def stream(self, problem: str, config: SearchConfig | None = None) -> AsyncGenerator[Event]:
        """The events of a search, of which the last has the result. Closing the stream stops the search."""
        events = asyncio.Queue[Event | None]()
        search = asyncio.create_task(self.solve(problem, config, events.put_nowait))
        search.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield Event(kind="result", result=search.result())
        finally:
            await _cancel([search])

    async def solve_batch(
        self, problems: Iterable[str], config: SearchConfig | None = None, problems_at_once: int | None = None
    ) -> list[Outcome]:
        """The results in order. A problem that fails has its error in its place, and loses no other."""
        async with aclosing(self.solve_each(problems, config, problems_at_once)) as solved:
            outcomes = {index: outcome async for index, outcome in solved}
        return [outcomes[index] for index in range(len(outcomes))]

    async def solve_each(
        self, problems: Iterable[str], config: SearchConfig | None = None, problems_at_once: int | None = None
    ) -> AsyncGenerator[tuple[int, Outcome]]:
        """Each problem's index and result, as soon as it is solved. `concurrency` holds for all of them together."""
        config = SearchConfig.of(config)
        at_once = max(config.concurrency // 2, 1) if problems_at_once is None else problems_at_once
        if isinstance(problems, str) or at_once < 1:
            raise HermesError("a batch takes a list of problems, and at least one of them at once")
        waiting, running = enumerate(problems), set[asyncio.Task[tuple[int, Outcome]]]()

        async def solve(index: int, problem: str) -> tuple[int, Outcome]:
            try:
                return index, await self._solve(problem, config, generator, None)
            except HermesError as error:
                return index, error

        async with self._open_generator(config) as generator:
            try:
                while True:
                    while len(running) < at_once and (numbered := next(waiting, None)):
                        running.add(asyncio.create_task(solve(*numbered)))
                    if not running:
                        return
                    done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in done:
                        yield task.result()
            finally:
                await _cancel(running)

    async def _solve(
        self, problem: str, config: SearchConfig, generator: Sampler, listener: Listener | None
    ) -> SearchResult:
        async with aclosing(Run(problem, config, generator, self.prm, self.domain, listener)) as run:
            state = await self.graph(config.algorithm).ainvoke({"problem": problem, "config": config}, context=run)
        result: SearchResult = state["result"]
        return result

    @asynccontextmanager
    async def _open_run(self, problem: str, config: SearchConfig, listener: Listener | None) -> AsyncIterator[Run]:
        async with (
            self._open_generator(config) as generator,
            aclosing(Run(problem, config, generator, self.prm, self.domain, listener)) as run,
        ):
            yield run

    @asynccontextmanager
    async def _open_generator(self, config: SearchConfig) -> AsyncIterator[Sampler]:
        if isinstance(self.prm.verifier, HermesReasoner):
            # It loads while the model writes, and if it cannot start, no token has been spent.
            await asyncio.to_thread(self.prm.verifier.scheduler.start)
        model = self.generator
        # Under a limit on calls, the search sends each retry itself, and counts it first.
        if config.call_limit and isinstance(model, ModelConfig) and model.url:
            model = model.model_copy(update={"model_args": model.model_args | {"max_retries": 0}})
        async with sampler(model, config.concurrency) as opened:
            yield opened


async def _cancel(tasks: Iterable[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
