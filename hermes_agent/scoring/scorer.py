"""What a scorer is."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Protocol, runtime_checkable

from hermes_agent.blocking import run_to_end
from hermes_agent.errors import HermesError

CALIBRATED_THRESHOLD = 0.65
Rating = float | Exception | None  # a score, why there is none, or no opinion


@runtime_checkable
class Scorer(Protocol):
    """It may also have a `threshold`, under which a step counts as wrong, `scores_outcomes` and `is_calibrated`."""

    def score(self, problem: str, steps: Sequence[str]) -> Sequence[float | None]:
        """For each step, the chance that it is right, or None where the scorer cannot tell."""
        ...


@dataclass(frozen=True, slots=True)
class Job:
    problem: str
    steps: Sequence[str]
    start: int = 0  # the steps before this one are only context


@dataclass(slots=True)
class ScoringUsage:
    calls: int = 0  # solutions that had a step not seen before
    steps: int = 0
    failures: int = 0  # steps that the scorer's fault left unscored
    fault: str = ""  # the latest
    requests: int = 0  # to a judge, an endpoint, a translator or a prover
    prompt_tokens: int = 0
    completion_tokens: int = 0
    is_estimate: bool = False
    checker_prompt_tokens: int = 0  # the translator's and the prover's part of the tokens above
    checker_completion_tokens: int = 0

    def spend(self, requests: int, prompt_tokens: int, completion_tokens: int) -> None:
        self.requests += requests
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens

    def add(self, other: "ScoringUsage") -> None:
        """Counts are summed, and of the other fields the later that is set is kept."""
        for name in (field.name for field in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            setattr(self, name, mine + theirs if type(mine) is int else theirs or mine)


class BatchScorer(ABC):
    """A scorer that takes many solutions at once, skips the steps that it has scored, and can be cancelled."""

    threshold: float | None = None
    scores_outcomes = False  # it scores only a whole solution, at the last step
    is_calibrated = False  # its scores are probabilities, so `auto` weights votes by them

    @abstractmethod
    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> Sequence[Sequence[Rating]]:
        """For each job, a rating of each step from its `start`."""

    def score(self, problem: str, steps: Sequence[str]) -> list[float | None]:
        start = len(steps) - 1 if self.scores_outcomes else 0
        ratings = run_to_end(self.rate([Job(problem, steps, start)], ScoringUsage()))[0] if steps else []
        return [*[None] * start, *(None if isinstance(rating, Exception) else rating for rating in ratings)]


class PlainScorer(BatchScorer):
    """Runs a scorer that has only `score`. It gets the earlier steps too, but only the new steps' scores are kept."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.scores_outcomes = getattr(scorer, "scores_outcomes", False)
        self._thread = ThreadPoolExecutor(1, "hermes-scorer")  # the scorer need not be safe across threads

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[Sequence[Rating]]:
        return [await asyncio.wrap_future(self._thread.submit(self._rate, job)) for job in jobs]

    def _rate(self, job: Job) -> Sequence[Rating]:
        try:
            scores = [None if score is None else float(score) for score in self._scorer.score(job.problem, job.steps)]
            if len(scores) != len(job.steps):
                raise HermesError(f"the scorer gave {len(scores)} scores for {len(job.steps)} steps")
        except Exception as error:
            return failed(job, error)
        return scores[job.start :]


def failed(job: Job, error: Exception) -> list[Rating]:
    return [error] * (len(job.steps) - job.start)
