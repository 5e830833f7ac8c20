"""Scores a growing tree of steps: in batches, and no step twice."""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hermes_agent.errors import HermesError
from hermes_agent.scoring.scorer import BatchScorer, Job, Rating, ScoringUsage, failed
from hermes_agent.sharing import Shared, results_of
from hermes_agent.tasks.domain import Verifier
from hermes_agent.verify.results import ClaimResult, StepResult, Verdict
from hermes_agent.verify.solutions import Solution
from hermes_agent.verify.steps import Step

BATCHES_IN_FLIGHT = 4


class Partial(Solution):
    """A solution that is still being written, so an outcome model has nothing to say about it."""


@dataclass(slots=True)
class StepScore:
    verdict: Verdict
    prm_score: float | None  # None: unscored
    detail: str = ""  # why the step is wrong
    fault: str = ""  # why the scorer failed on it
    refuted_claims: Sequence[ClaimResult] = field(default=(), compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "prm_score": self.prm_score, "detail": self.detail, "fault": self.fault}

    def joined(self, checked: StepResult | None) -> "StepScore":
        """With what Lean found. A refutation scores 0, and a proof leaves the score as it is."""
        if checked and checked.verdict is Verdict.INCORRECT:
            return StepScore(
                checked.verdict, 0.0, checked.refutation, refuted_claims=checked.get_claims(Verdict.INCORRECT)
            )
        return replace(self, verdict=checked.verdict) if checked else self

    def is_wrong(self, threshold: float | None) -> bool:
        if self.verdict is Verdict.INCORRECT:
            return True
        return threshold is not None and self.prm_score is not None and self.prm_score < threshold


@dataclass(slots=True, eq=False)
class _Node:
    """A step, in the place that it has in its solution."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    ending: "_Node | None" = None  # holds the outcome score of the solution that ends here
    batch: "_Batch | None" = None
    checked: StepResult | None = None
    rating: Rating = None

    @property
    def is_refuted(self) -> bool:
        return self.checked is not None and self.checked.verdict is Verdict.INCORRECT


_Work = list[tuple[Job, list[_Node]]]  # each job, with the nodes that take its results


@dataclass(slots=True, eq=False)
class _Batch:
    work: Shared[None] = field(init=False)
    steps: _Work = field(default_factory=list)
    endings: _Work = field(default_factory=list)
    is_done: bool = False


class ScoringSession:
    """The memory of one search, in one event loop. Calls that are made at the same time share a batch."""

    def __init__(
        self, scorer: BatchScorer | None, verifier: Verifier | None, usage: ScoringUsage | None = None
    ) -> None:
        self.usage = usage or ScoringUsage()
        self._scorer, self._verifier = scorer, verifier
        self._scores_outcomes = bool(scorer and scorer.scores_outcomes)
        self._problems: dict[str, _Node] = {}
        self._slots = asyncio.Semaphore(BATCHES_IN_FLIGHT)
        self._filling: _Batch | None = None

    async def score(self, solutions: Sequence[Solution]) -> list[list[StepScore]]:
        """A score for every step. It raises only where Lean cannot run."""
        entered = [self._enter(solution) for solution in solutions]
        batches = {node.batch for path, rated in entered for node in (*path, *rated[-1:]) if node.batch}
        await results_of([batch.work for batch in batches if not batch.is_done])
        return [list(map(_step_score, path, rated, strict=True)) for path, rated in entered]

    def _enter(self, solution: Solution) -> tuple[list[_Node], list[_Node]]:
        """Puts the new steps into a batch. Returns the nodes that hold the verdicts, and those with the ratings."""
        node, path, steps = self._problems.setdefault(solution.problem, _Node()), [], tuple(solution.steps)
        for text in steps:
            node = node.children.get(text) or node.children.setdefault(text, _Node())
            path.append(node)
        end = 0
        for is_new, group in itertools.groupby(path, lambda node: node.batch is None):
            run = list(group)
            end += len(run)
            if is_new and (self._scorer or self._verifier):
                self._claim(run).steps.append((Job(solution.problem, steps[:end], end - len(run)), run))
        if not (self._scores_outcomes and path) or isinstance(solution, Partial):
            return path, path
        node.ending = node.ending or _Node()
        if node.ending.batch is None:
            self._claim([node.ending]).endings.append((Job(solution.problem, steps, end - 1), [node.ending]))
        return path, [*path[:-1], node.ending]

    def _claim(self, nodes: list[_Node]) -> _Batch:
        if self._filling is None:
            self._filling = batch = _Batch()
            batch.work = Shared(self._run(batch), forget=lambda: self._release(batch))
        for node in nodes:
            node.batch = self._filling
        return self._filling

    def _release(self, batch: _Batch) -> None:
        if self._filling is batch:
            self._filling = None
        for _, nodes in (*batch.steps, *batch.endings):
            for node in nodes:
                node.batch = None

    async def _run(self, batch: _Batch) -> None:
        async with self._slots:
            self._filling = None
            await self._check(batch.steps)
            await self._rate(batch.endings if self._scores_outcomes else batch.steps)
            self.usage.calls += len({job.steps for job, _ in (*batch.steps, *batch.endings)})
            self.usage.steps += sum(len(nodes) for _, nodes in batch.steps)
            batch.is_done = True

    async def _check(self, work: _Work) -> None:
        if self._verifier and work:
            steps = [
                Step(text, [job.problem, *job.steps[: job.start]], continues=at > 0, thorough=False)
                for job, _ in work
                for at, text in enumerate(job.steps[job.start :])
            ]
            results = await self._verifier.acheck(steps)
            for node, result in zip((node for _, nodes in work for node in nodes), results, strict=True):
                node.checked = result
                self.usage.spend(result.model_calls, result.prompt_tokens, result.completion_tokens)
                self.usage.checker_prompt_tokens += result.prompt_tokens
                self.usage.checker_completion_tokens += result.completion_tokens

    async def _rate(self, work: _Work) -> None:
        work = [(job, nodes) for job, nodes in work if not all(node.is_refuted for node in nodes)]
        if not (self._scorer and work):
            return
        try:
            ratings = await self._scorer.rate([job for job, _ in work], self.usage)
            if list(map(len, ratings)) != [len(nodes) for _, nodes in work]:
                raise HermesError("the scorer did not give one rating for each new step")
        except Exception as error:
            ratings = [failed(job, error) for job, _ in work]
        for (_, nodes), row in zip(work, ratings, strict=True):
            for node, rating in zip(nodes, row, strict=True):
                is_chance = rating is None or isinstance(rating, Exception) or 0 <= rating <= 1
                node.rating = rating if is_chance else HermesError(f"the scorer gave {rating}, not a score from 0 to 1")
                if isinstance(node.rating, Exception):
                    self.usage.failures += 1
                    self.usage.fault = _cause(node.rating)


def _step_score(step: _Node, rated: _Node) -> StepScore:
    if isinstance(rated.rating, Exception):
        return StepScore(Verdict.UNDECIDED, None, fault=_cause(rated.rating)).joined(step.checked)
    return StepScore(Verdict.UNDECIDED, rated.rating).joined(step.checked)


def _cause(error: Exception) -> str:
    cause = str(error) if isinstance(error, HermesError) else f"the scorer failed: {type(error).__name__}: {error}"
    return cause.partition("\n")[0][:300]
