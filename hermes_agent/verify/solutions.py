"""Checks whole solutions, as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from hermes_agent.errors import HermesError
from hermes_agent.lean import build
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.parallel import in_batches, map_in_processes, map_in_threads
from hermes_agent.verify.grammar import Grammar
from hermes_agent.verify.results import StepResult, Verdict
from hermes_agent.verify.steps import Step

if TYPE_CHECKING:
    from hermes_agent.verify.tool import HermesReasoner


CHARACTERS_IN_A_BATCH = 10_000


@dataclass(slots=True)
class Solution:
    steps: Sequence[str]
    problem: str = ""
    id: Any = None
    label: int | None = None  # the first wrong step, where it is known; -1 for none

    def as_steps(self) -> list[Step]:
        return [Step(text, self.problem, continues=at > 0, thorough=False) for at, text in enumerate(self.steps)]


@dataclass(slots=True)
class SolutionResult:
    solution: Solution
    steps: list[StepResult]

    @property
    def first_error(self) -> int:
        """The first refuted step, from 0, or -1 for none."""
        return next((at for at, step in enumerate(self.steps) if step.verdict is Verdict.INCORRECT), -1)

    @property
    def prm_scores(self) -> list[float | None]:
        return [None] * len(self.steps)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.solution.id,
            "first_error": self.first_error,
            "steps": [step.to_json() for step in self.steps],
        }


def check_solutions(
    solutions: Iterable[Solution], verifier: "HermesReasoner | Grammar | None" = None, processes: int = 1
) -> Iterator[SolutionResult]:
    """Yields the results in order. With no verifier, the grammar can read in several forked `processes`."""
    if verifier is None:
        yield from grammar_map(lambda result: result, solutions, processes)
        return
    if processes != 1:
        raise HermesError("a verifier stays in its own process, so leave out either it or `processes`")
    # One more than Lean has workers, so that Python reads a batch while Lean checks the others.
    threads = verifier.scheduler.max_concurrent_requests + 1
    for results in map_in_threads(partial(_check, verifier), _batches(solutions), threads):
        yield from results


def grammar_map[T](view: Callable[[SolutionResult], T], solutions: Iterable[Solution], processes: int) -> Iterator[T]:
    """A view of each result. It is made where the solution was checked, since whole results are slow to send."""
    if not isinstance(processes, int) or processes < 1:
        raise HermesError(f"processes must be a whole number from 1, not {processes!r}")

    rest = _batches(solutions)
    first = list(islice(rest, processes))

    def start() -> Callable[[list[Solution]], list[T]]:
        grammar = Grammar(Lean4ServerScheduler(max_concurrent_requests=processes // len(first)))
        grammar.scheduler.start()
        return lambda batch: list(map(view, _check(grammar, batch)))

    if len(first) > 1:
        build.ensure()  # once, and where its messages are seen
        yield from chain.from_iterable(map_in_processes(start, chain(first, rest), len(first)))
    elif first:
        with Lean4ServerScheduler() as scheduler:
            yield from map(view, check_solutions(chain.from_iterable(chain(first, rest)), Grammar(scheduler)))


def _batches(solutions: Iterable[Solution]) -> Iterator[list[Solution]]:
    return in_batches(solutions, lambda one: 1 + len(one.problem) + sum(map(len, one.steps)), CHARACTERS_IN_A_BATCH)


def _check(verifier: "HermesReasoner | Grammar", batch: list[Solution]) -> list[SolutionResult]:
    results = iter(verifier.check([step for solution in batch for step in solution.as_steps()]))
    return [SolutionResult(solution, [next(results) for _ in solution.steps]) for solution in batch]
