"""Labels from Lean."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.training.formats import is_labelled, labelled_rows, problem_of, steps_of
from hermes_agent.training.rows import Item, Row
from hermes_agent.verify.grammar import Grammar
from hermes_agent.verify.results import Verdict
from hermes_agent.verify.solutions import Solution

if TYPE_CHECKING:
    from hermes_agent.verify.tool import HermesReasoner


def lean_rows(item: Item, verifier: "HermesReasoner | None" = None) -> list[Row]:
    """Corrects the labels that the item has. Without any, a proved step is right and an undecided one neutral, up to
    the first that is refuted."""
    if is_labelled(item):
        return [corrected(row, verdicts(row.prompt, row.completions, verifier)) for row in labelled_rows(item)]
    problem, steps = problem_of(item), steps_of(item)
    found = verdicts(problem, steps, verifier)
    end = found.index(Verdict.INCORRECT) if Verdict.INCORRECT in found else len(steps)
    before = [True if verdict is Verdict.CORRECT else None for verdict in found[:end]]
    return [Row(problem, steps, [*before, *[False] * (len(steps) - end)])]


def corrected(row: Row, found: Sequence[Verdict]) -> Row:
    """A refuted step is wrong. A proof changes no label, since a true calculation may be the wrong one."""
    labels = [False if verdict is Verdict.INCORRECT else old for old, verdict in zip(row.labels, found, strict=True)]
    return Row(row.prompt, row.completions, labels)


def verdicts(problem: str, steps: Sequence[str], verifier: "HermesReasoner | None" = None) -> list[Verdict]:
    results = (verifier or Grammar(shared_scheduler())).check(Solution(steps, problem).as_steps())
    return [result.verdict for result in results]


@functools.cache
def shared_scheduler() -> Lean4ServerScheduler:
    """One for each process, so that the work on an item can be pickled without Lean's workers."""
    return Lean4ServerScheduler()
