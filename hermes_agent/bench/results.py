"""What a benchmark finds: a row for each problem and algorithm, and a summary for each algorithm."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

from hermes_agent.bench.intervals import Difference, accuracy_interval, paired_difference

FORMAT = 2
ROLES = ("generator", "scorer", "checker", "judge")  # the checker is the translator and the prover


class Price(NamedTuple):
    """For a million tokens."""

    prompt: float
    completion: float


@dataclass(frozen=True, slots=True)
class Row:
    id: Any
    index: int  # the problem's place in the run, since ids may repeat
    algorithm: str
    reference: str | None  # None for a program, which is graded by tests
    answer: str | None = None
    correct: bool = False
    judged: bool = False  # a model said whether it is correct
    error: str | None = None  # why the search or its grading failed. A wrong or missing answer is no failure.
    detail: str = ""  # the test that a program did not pass
    confidence: float = 0.0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    scorer_prompt_tokens: int = 0
    scorer_completion_tokens: int = 0
    checker_prompt_tokens: int = 0
    checker_completion_tokens: int = 0
    judge_prompt_tokens: int = 0
    judge_completion_tokens: int = 0
    tokens_are_estimated: bool = False
    cost: float | None = None
    wall_time_seconds: float = 0.0
    stopped_by: str | None = None
    notes: tuple[str, ...] = ()
    solution: str = ""
    model: str = ""
    budget: int = 1
    format: int = FORMAT

    def tokens(self, role: str) -> tuple[int, int]:
        """The role's prompt and completion tokens."""
        prefix = "" if role == "generator" else f"{role}_"
        return getattr(self, f"{prefix}prompt_tokens"), getattr(self, f"{prefix}completion_tokens")

    def cost_at(self, prices: Mapping[str, Price]) -> float | None:
        spent = [count * rate for role in prices for count, rate in zip(self.tokens(role), prices[role], strict=True)]
        return sum(spent) / 1e6 if prices else None


@dataclass(frozen=True, slots=True)
class Summary:
    """The tokens, the cost and the seconds are means over the problems that did not fail."""

    problems: int
    correct: int
    wrong: int
    unanswered: int
    failed: int
    judged: int  # of the correct ones, on a judge's word
    interval: tuple[float, float]  # of the accuracy
    difference: Difference | None  # None for the baseline
    tokens: dict[str, tuple[float, float]]  # each role's prompt and completion tokens
    tokens_are_estimated: bool
    cost: float | None
    wall_time_seconds: float
    budget: int

    @property
    def accuracy(self) -> float:
        """The share of all the problems, so a failure counts against it."""
        return self.correct / self.problems

    @property
    def prompt_tokens(self) -> float:
        return self.tokens["generator"][0]

    @property
    def completion_tokens(self) -> float:
        return self.tokens["generator"][1]

    @classmethod
    def of(cls, rows: Sequence[Row], baseline: Sequence[Row] | None = None) -> Self:
        """`baseline` has rows for the same problems, in the same order."""
        solved, right = [row for row in rows if row.error is None], [row.correct for row in rows]
        unanswered = sum(row.answer is None for row in solved)
        costs = [row.cost for row in solved if row.cost is not None]

        def mean_tokens(role: str, side: int) -> float:
            return fmean([row.tokens(role)[side] for row in solved] or [0])

        return cls(
            problems=len(rows),
            correct=sum(right),
            wrong=len(solved) - sum(right) - unanswered,
            unanswered=unanswered,
            failed=len(rows) - len(solved),
            judged=sum(row.correct and row.judged for row in solved),
            interval=accuracy_interval(sum(right), len(rows)),
            difference=paired_difference(right, [row.correct for row in baseline]) if baseline else None,
            tokens={role: (mean_tokens(role, 0), mean_tokens(role, 1)) for role in ROLES},
            tokens_are_estimated=any(row.tokens_are_estimated for row in solved),
            cost=fmean(costs) if costs else None,
            wall_time_seconds=fmean([row.wall_time_seconds for row in solved] or [0]),
            budget=rows[0].budget,
        )


@dataclass(frozen=True)
class Benchmark:
    rows: list[Row]  # by algorithm, and then by problem
    earlier_results: Path | None = None  # where the results that the folder held before are now
    settings: dict[str, Any] = field(default_factory=dict)
    resumed: int = 0  # rows that an earlier run had made

    @cached_property
    def by_algorithm(self) -> dict[str, list[Row]]:
        rows = defaultdict[str, list[Row]](list)
        for row in self.rows:
            rows[row.algorithm].append(row)
        return dict(rows)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """The first algorithm is the baseline."""
        baseline = next(iter(self.by_algorithm.values()), None)
        return {
            name: Summary.of(rows, None if rows is baseline else baseline) for name, rows in self.by_algorithm.items()
        }
