"""Checks and scores whole solutions, as a stream."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hermes_agent.blocking import run_to_end
from hermes_agent.scoring.scorer import ScoringUsage
from hermes_agent.scoring.session import ScoringSession, StepScore
from hermes_agent.scoring.tool import ProcessRewardTool
from hermes_agent.tasks.domain import Verifier
from hermes_agent.verify.results import StepResult
from hermes_agent.verify.solutions import Solution, SolutionResult, check_solutions
from hermes_agent.verify.tool import HermesReasoner

SOLUTIONS_IN_A_BATCH = 16


@dataclass(slots=True)
class ScoredSolution(SolutionResult):
    scores: list[StepScore]
    threshold: float | None

    @property
    def first_error(self) -> int:
        """The first step that is refuted or under the threshold, from 0, or -1 for none."""
        return next((at for at, score in enumerate(self.scores) if score.is_wrong(self.threshold)), -1)

    @property
    def prm_scores(self) -> list[float | None]:
        return [score.prm_score for score in self.scores]

    def to_json(self) -> dict[str, Any]:
        row = SolutionResult.to_json(self)
        for step, score in zip(row["steps"], self.scores, strict=True):
            step |= {"prm_score": score.prm_score} | ({"scorer_fault": score.fault} if score.fault else {})
        return row


def score_solutions(
    solutions: Iterable[Solution], prm: ProcessRewardTool, usage: ScoringUsage | None = None
) -> Iterator[ScoredSolution]:
    """Yields the results in order, and adds what the scorer spends to `usage`. Lean works a few batches ahead."""
    if isinstance(prm.verifier, HermesReasoner):
        results = check_solutions(solutions, prm.verifier)
    else:
        results = (_checked(solution, prm.verifier) for solution in solutions)
    while batch := list(itertools.islice(results, SOLUTIONS_IN_A_BATCH)):
        session = ScoringSession(prm.batch_scorer, None, usage)
        for result, scores in zip(batch, run_to_end(session.score([each.solution for each in batch])), strict=True):
            joined = list(map(StepScore.joined, scores, result.steps, strict=True))
            yield ScoredSolution(result.solution, result.steps, joined, prm.threshold)


def _checked(solution: Solution, verifier: Verifier | None) -> SolutionResult:
    if verifier:
        return SolutionResult(solution, run_to_end(verifier.acheck(solution.as_steps())))
    return SolutionResult(solution, [StepResult.of(text, []) for text in solution.steps])
