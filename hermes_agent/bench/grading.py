"""Makes a row from a search: its answer is compared, judged or run against tests."""

import asyncio
import re
from dataclasses import replace

from hermes_agent import paths
from hermes_agent.bench.results import Row
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model
from hermes_agent.scoring.judge import UNSURE, JudgeScorer
from hermes_agent.scoring.scorer import Job, ScoringUsage
from hermes_agent.search.engine import Outcome
from hermes_agent.search.results import SearchFailed, SearchResult, Stats
from hermes_agent.tasks.answers import asame_answer, extract_answer, stated_answer
from hermes_agent.tasks.code import CodeProblem, Sandbox
from hermes_agent.tasks.extraction import MAX_ANSWER_LENGTH, bare
from hermes_agent.tasks.problems import Problem

_NUMERIC_COMMAND = re.compile(r"\\(?:[dt]?frac|sqrt|pi|cdot|times|pm|infty|cup|left|right)(?![a-z])")


class Grader:
    def __init__(self, domain: str, judge: Model = None) -> None:
        self._sandbox = Sandbox() if domain == "code" else None
        self._judge = None if judge is None else JudgeScorer(judge, paths.prompt("judge_answer"))

    async def graded(self, row: Row, problem: Problem, outcome: Outcome) -> Row:
        if isinstance(outcome, HermesError):
            spent = outcome.stats if isinstance(outcome, SearchFailed) else Stats()
            return replace(_with_stats(row, spent), error=str(outcome))
        row = _with_result(_with_stats(row, outcome.stats), outcome)
        try:
            if isinstance(problem.answer, CodeProblem):
                assert self._sandbox
                report = await asyncio.to_thread(problem.answer.grade, row.answer, self._sandbox)
                return replace(row, correct=report.passed, detail=report.detail)
            return await self._compared(row, problem.text, problem.answer)
        except HermesError as error:
            return replace(row, error=str(error))

    async def _compared(self, row: Row, problem: str, reference: str) -> Row:
        if row.answer is None:
            return row
        # The bare answer has lost its unit, and 5 km is not 5 cm.
        answer = (extract_answer(row.solution) == row.answer and stated_answer(row.solution)) or row.answer
        if await asame_answer(answer, reference):
            return replace(row, correct=True)
        if self._judge is None or (_is_numeric(answer) and _is_numeric(reference)):
            return row
        usage = ScoringUsage()
        [[rating]] = await self._judge.rate([Job(problem, [reference, answer], start=1)], usage)
        row = replace(
            row,
            judge_prompt_tokens=usage.prompt_tokens,
            judge_completion_tokens=usage.completion_tokens,
            tokens_are_estimated=row.tokens_are_estimated or usage.is_estimate,
        )
        if isinstance(rating, float):
            return replace(row, correct=rating > UNSURE, judged=True)
        return replace(row, error=str(rating))


def _is_numeric(answer: str) -> bool:
    """It has no variable and no word, so comparing it has settled the matter, and no judge may overrule that."""
    return len(answer) <= MAX_ANSWER_LENGTH and not any(map(str.isalpha, _NUMERIC_COMMAND.sub("", bare(answer))))


def _with_result(row: Row, result: SearchResult) -> Row:
    return replace(
        row,
        answer=result.answer,
        confidence=result.confidence,
        stopped_by=result.stopped_by,
        notes=tuple(result.notes),
        solution="\n\n".join(step.text for step in result.best_chain.steps),
    )


def _with_stats(row: Row, stats: Stats) -> Row:
    return replace(
        row,
        prompt_tokens=stats.prompt_tokens,
        completion_tokens=stats.completion_tokens,
        scorer_prompt_tokens=stats.scorer_prompt_tokens - stats.checker_prompt_tokens,
        scorer_completion_tokens=stats.scorer_completion_tokens - stats.checker_completion_tokens,
        checker_prompt_tokens=stats.checker_prompt_tokens,
        checker_completion_tokens=stats.checker_completion_tokens,
        tokens_are_estimated=stats.tokens_are_estimated,
        wall_time_seconds=stats.wall_time_seconds,
    )
