"""Guesses what follows from what, by trying a formula on the solutions of its premises."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hermes_agent.claims.solutions import probes, solutions
from hermes_agent.claims.terms import Term, Variable, arguments, conjuncts, disjuncts, operator_of, operators, variables
from hermes_agent.claims.values import NoValue, Point, is_exact, value, value_or_none

MAX_PREMISES = 7
MAX_INEQUALITIES = 2


class Fact(NamedTuple):
    formula: Term
    names: frozenset[str]


class Trial(NamedTuple):
    passes: list[Point]
    failures: list[Point]


@lru_cache(maxsize=1024)
def trial(
    premises: tuple[Term, ...], formula: Term, integers: bool = False, to_first_failure: bool = False
) -> Trial | None:
    """How the formula fares on solutions of the premises. None where those are beyond the solver."""
    outcome = Trial([], [])
    try:
        for point in probes(premises, formula):
            truth = value_or_none(formula, point)
            if truth is not None and (not integers or is_integral(point)):
                (outcome.passes if truth else outcome.failures).append(point)
            if to_first_failure and outcome.failures:
                break
    except NoValue:
        return None
    return outcome


@lru_cache(maxsize=4096)
def example(premises: tuple[Term, ...], formula: Term, integers: bool = False) -> Point | None:
    """A plain solution of the premises, if the formula holds on all of them."""
    outcome = trial(premises, formula, integers, to_first_failure=True)
    return min(outcome.passes, key=plainness) if outcome and outcome.passes and not outcome.failures else None


@lru_cache(maxsize=1024)
def consistent(conditions: tuple[Term, ...]) -> bool | None:
    """None where the conditions are beyond the solver."""
    try:
        return any(True for _ in probes(conditions, conditions[-1]))
    except NoValue:
        return None


def is_integral(point: Point, least: float = float("-inf")) -> bool:
    return all(
        is_exact(number := value(term)) and number.denominator == 1 and number >= least for term in point.values()
    )


def plainness(point: Point) -> tuple[bool, ...]:
    """Orders points by how readily a person would accept them as an example, and Lean can check them."""
    used = operators(*point.values())
    return "about" in used, not is_integral(point, 1), not is_integral(point), bool(used - {"neg", "/"})


def is_equation(formula: Term) -> bool:
    return all(operator_of(part) == "=" for option in disjuncts(formula) for part in conjuncts(option))


def binding(formula: Term) -> tuple[str, Term] | None:
    """The name and value, where the formula is `name = value`."""
    if operator_of(formula) == "=":
        left, right = arguments(formula)
        if isinstance(left, Variable) and not variables(right):
            return left.name, right
    return None


def growing(facts: Sequence[Fact], names: frozenset[str], start: tuple[Term, ...] = ()) -> Iterator[tuple[Term, ...]]:
    """Ever larger consistent sets of the facts that bear on `names`. Newer facts shadow older ones."""
    chosen, left = start, [fact for fact in facts if fact.formula not in start]
    names |= variables(*start)

    def bears(fact: Fact) -> bool:
        has_room = sum(not is_equation(premise) for premise in chosen) < MAX_INEQUALITIES
        return bool(fact.names & names) if is_equation(fact.formula) else has_room and fact.names <= names

    while len(chosen) < MAX_PREMISES and (fact := next(filter(bears, left), None)):
        left.remove(fact)
        if _narrows(fact, chosen):
            chosen, names = (*chosen, fact.formula), names | fact.names
            yield chosen


@lru_cache(maxsize=4096)
def _narrows(fact: Fact, chosen: tuple[Term, ...]) -> bool:
    """Whether the fact is new, and does not contradict those chosen."""
    if chosen and fact.names <= variables(*chosen) and example(chosen, fact.formula) is not None:
        return False
    conditions = (*chosen, fact.formula)
    if not any(map(is_equation, conditions)):
        return bool(consistent(conditions))
    try:  # quicker than `consistent`, which also looks along boundaries
        return any(True for _ in solutions(conditions, frozenset()))
    except NoValue:
        return False
