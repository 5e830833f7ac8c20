"""The two stages that need no model: read a batch of steps, then prove or refute what they claim."""

from collections.abc import Sequence
from typing import NamedTuple

from hermes_agent.claims import Context, context_of
from hermes_agent.lean.checking import failures
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.verify.candidates import Candidate, candidates
from hermes_agent.verify.results import StepResult
from hermes_agent.verify.steps import Step, as_step


def read_steps(steps: Sequence[str | Step]) -> list[list[Candidate]]:
    batch, context = [], Context()
    for step in map(as_step, steps):
        context = context if step.continues else context_of(step.passages)
        batch.append(candidates(step.text, context, step.thorough))
    return batch


def settle(
    steps: Sequence[str | Step], batch: list[list[Candidate]], scheduler: Lean4ServerScheduler
) -> list[StepResult]:
    failed = failures((theorem for step in batch for claim in step for theorem in claim.theorems), scheduler)
    return [
        StepResult.of(step.text, [claim.settled(failed) for claim in claims])
        for step, claims in zip(map(as_step, steps), batch, strict=True)
    ]


class Grammar(NamedTuple):
    """What the step graph does with no model and no memory. Importing LangGraph takes longer than most checks."""

    scheduler: Lean4ServerScheduler

    def check(self, steps: Sequence[str | Step]) -> list[StepResult]:
        return settle(steps, read_steps(steps), self.scheduler)
