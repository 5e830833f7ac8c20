"""Solves and grades problems, in this process or as a worker of a cluster."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from typing import NamedTuple

from hermes_agent.bench.grading import Grader
from hermes_agent.bench.methods import Method
from hermes_agent.bench.results import Row
from hermes_agent.models.chat import Model
from hermes_agent.models.request import Outage
from hermes_agent.scoring import Scorer, load_scorer
from hermes_agent.search import HermesEngine, SearchFailed
from hermes_agent.search.engine import Outcome
from hermes_agent.tasks.problems import Problem

ScorerOrName = Scorer | str | os.PathLike[str] | None

PATIENCE = 5  # problems in a row that may find the generator down


class Job(NamedTuple):
    row: Row  # still blank
    problem: Problem


class Solver:
    def __init__(
        self, engine: HermesEngine | Callable[[], HermesEngine], outcome_scorer: ScorerOrName, judge: Model
    ) -> None:
        self.engine = engine if isinstance(engine, HermesEngine) else engine()
        if isinstance(outcome_scorer, str | os.PathLike):
            outcome_scorer = load_scorer(outcome_scorer, self.engine.generator, self.engine.domain)
        self._outcome_scorer, self._grader = outcome_scorer, Grader(self.engine.domain.name, judge)
        self._outages_in_a_row = 0

    async def solve(self, method: Method, jobs: Sequence[Job], record: Callable[[Row], None]) -> None:
        """Grading runs beside the searches, so a slow judge or program holds up no other problem."""
        graders, outage = asyncio.Semaphore(method.config.concurrency), None

        async def grade(job: Job, outcome: Outcome) -> None:
            try:
                record(await self._grader.graded(job.row, job.problem, outcome))
            finally:
                graders.release()

        solved = method.solve_each(self.engine, self._outcome_scorer, [job.problem.text for job in jobs])
        try:
            async with aclosing(solved), asyncio.TaskGroup() as grading:
                try:
                    async for at, outcome in self._while_up(solved):
                        await graders.acquire()
                        grading.create_task(grade(jobs[at], outcome))
                except Outage as error:
                    outage = error  # what has been solved is still graded
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if outage:
            raise outage

    async def _while_up(self, solved: AsyncGenerator[tuple[int, Outcome]]) -> AsyncGenerator[tuple[int, Outcome]]:
        """Raises an `Outage` once the generator is plainly down. Until that is clear, its failures are held back."""
        held = []
        async for at, outcome in solved:
            held.append((at, outcome))
            if isinstance(outcome, SearchFailed) and outcome.is_outage:
                self._outages_in_a_row += 1
                if self._outages_in_a_row >= PATIENCE:
                    raise Outage(str(outcome))
            else:
                self._outages_in_a_row = 0
                while held:
                    yield held.pop(0)
        for failed in held:
            yield failed

    def __call__(self, work: tuple[Method, Job]) -> Row:
        rows: list[Row] = []
        asyncio.run(self.solve(work[0], [work[1]], rows.append))
        return rows[0]
