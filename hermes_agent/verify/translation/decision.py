"""Which theorems settle a statement, and in what order they are sought."""

import asyncio
from typing import NamedTuple

from hermes_agent.claims.terms import arguments, operator_of, show
from hermes_agent.claims.values import Point, bits, is_exact, value_or_none
from hermes_agent.lean.examples import Examples, examples
from hermes_agent.lean.survey import Survey
from hermes_agent.lean.tactics import proofs, proofs_at
from hermes_agent.lean.theorem import Theorem
from hermes_agent.verify.results import Verdict
from hermes_agent.verify.translation import generality, refutability
from hermes_agent.verify.translation.proving import Proved, Prover
from hermes_agent.verify.translation.question import Question

MAX_POINTS_TRIED = 3
MAX_HINT_BITS = 300


class Footing(NamedTuple):
    """A statement that compiles, and what is known about its hypotheses."""

    survey: Survey
    examples: Examples
    consistency: Theorem | None  # they hold somewhere


class Decision(NamedTuple):
    verdict: Verdict
    detail: str
    survey: Survey | None = None
    theorems: tuple[Theorem, ...] = ()

    @classmethod
    def none(cls, reason: str, survey: Survey | None = None) -> "Decision":
        return cls(Verdict.UNDECIDED, reason, survey)


class _Witness(NamedTuple):
    point: Point
    theorem: Theorem

    @property
    def place(self) -> str:
        return "at " + ", ".join(f"{name} = {show(term)}" for name, term in self.point.items())


async def footing(survey: Survey, prover: Prover) -> Footing | None:
    """None where the hypotheses contradict each other."""
    found = await asyncio.to_thread(examples, survey)
    if not survey.may_be_vacuous:
        return Footing(survey, found, None)
    if example := await _at_one_of(found.all or [{}], survey.has_example, survey, prover):
        return Footing(survey, found, example.theorem)
    is_absurd = await prover.by_tactics(survey.is_absurd, proofs(survey, prover.dialect))
    return None if is_absurd else Footing(survey, found, None)


async def decide(footing: Footing, question: Question, prover: Prover) -> Decision:
    """Lean's tactics on the whole statement, then on likely counterexamples, and last the prover model."""
    survey, (passes, failures, others, is_sure) = footing.survey, footing.examples
    doubt = refutability.doubt(survey, question)
    conditions = generality.conditions(survey, question)
    suspects = failures or others
    fair = [] if conditions is None else [point for point in suspects if all(met(point) for met in conditions)]
    if conditions and failures and not fair:
        doubt = doubt or "a hypothesis may be missing or wrong"

    # Python's guesses spare Lean the goals that cannot be proved.
    may_hold, may_never_hold = not (is_sure and failures), not (is_sure and passes)
    for goal, is_possible in (survey.holds, may_hold), (survey.never_holds, may_never_hold):
        if is_possible and (theorem := await prover.by_tactics(goal, proofs(survey, prover.dialect))):
            return await _concluded(Proved(goal, theorem), footing, doubt, prover)

    found = await _at_one_of(fair or suspects, survey.has_counterexample, survey, prover) if survey.variables else None
    if found and fair and not doubt:
        return Decision(Verdict.INCORRECT, f"false {found.place}", survey, (found.theorem,))

    goals = [] if found else [survey.holds]
    # A prover's counterexample cannot be held to the step's conditions, so it counts only where there are none.
    is_unconditional = conditions == []
    if not doubt and (may_never_hold or (failures and is_unconditional)):
        goals.append(survey.has_counterexample if is_unconditional else survey.never_holds)
    if proved := await prover.by_model(goals):
        return await _concluded(proved, footing, doubt, prover)
    if found:
        return Decision.none(f"false {found.place} as translated, but {doubt or 'a hypothesis may be missing'}", survey)
    return Decision.none(f"not proved ({prover.obstacle})" if prover.obstacle else "not proved", survey)


async def _concluded(proved: Proved, footing: Footing, doubt: str, prover: Prover) -> Decision:
    survey, theorems = footing.survey, [proved.theorem]
    holds = proved.goal == survey.holds
    if doubt and not holds:
        return Decision.none(f"false as translated, but {doubt}", survey)
    if survey.may_be_vacuous and proved.goal != survey.has_counterexample:
        if footing.consistency:
            theorems.append(footing.consistency)
        elif example := await prover.by_model([survey.has_example]):
            theorems.append(example.theorem)
        else:
            return Decision.none("its hypotheses were not shown to be consistent", survey)
    if holds:
        return Decision(Verdict.CORRECT, "", survey, tuple(theorems))
    return Decision(Verdict.INCORRECT, _refutation(proved.goal, footing), survey, tuple(theorems))


def _refutation(goal: str, footing: Footing) -> str:
    survey = footing.survey
    if goal != survey.never_holds:
        return "it has a counterexample"
    given = " and ".join(part.text for part in survey.hypotheses)
    detail = f"{survey.conclusion.text} is false" + (f" given {given}" if given else "")
    # Python's arithmetic, so it is offered as a hint and is no part of the theorem.
    conclusion, points = survey.conclusion.term, footing.examples.failures
    if conclusion and operator_of(conclusion) == "=" and len(points) == 1:
        left, right = (value_or_none(side, points[0]) for side in arguments(conclusion))
        if is_exact(left) and is_exact(right) and max(bits(left), bits(right)) < MAX_HINT_BITS:
            return f"{detail}: its sides come to {left} and {right}"
    return detail


async def _at_one_of(points: list[Point], goal: str, survey: Survey, prover: Prover) -> _Witness | None:
    for point in points[:MAX_POINTS_TRIED]:
        if theorem := await prover.by_tactics(goal, proofs_at(point, survey, prover.dialect)):
            return _Witness(point, theorem)
    return None
