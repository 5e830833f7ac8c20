"""Finds points that satisfy a set of conditions: the examples and counterexamples that Lean then checks."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from hermes_agent.claims.systems import MAX_BRANCHES, SAMPLES, Branch, System, sample
from hermes_agent.claims.terms import (
    ORDERINGS,
    Term,
    apply,
    arguments,
    conjuncts,
    disjuncts,
    literal,
    operator_of,
    operators,
    subterms,
    variables,
)
from hermes_agent.claims.values import NoValue, Point, value_or_none

MAX_BOUNDARIES = 3

_BOUNDED = ORDERINGS | {"≠"}
_ON_INTEGERS = frozenset({"divides", "congruent", "prime", "mod", "gcd"})


def solutions(conditions: tuple[Term, ...], names: frozenset[str]) -> Iterator[Point]:
    """Real points, with a value for each of `names`, on every branch of the conditions' solutions.

    Raises NoValue where the equations are beyond it, so no points means that there seem to be none.
    """
    parts = [part for condition in conditions for part in conjuncts(condition)]
    equations = tuple(part for part in parts if _alternatives(part))
    filters = [part for part in parts if part not in equations]
    unconstrained = sorted((names | variables(*filters)) - variables(*equations))
    if (branches := _branches(equations)) is None:
        raise NoValue("the equations are beyond the solver")
    seen: list[Point] = []
    for row, branch in itertools.product(range(len(SAMPLES)), branches):
        for solution in branch.points(row):
            point = {**solution, **{name: sample(name, row) for name in unconstrained}}
            if point not in seen and all(value_or_none(part, point) for part in filters):
                seen.append(point)
                yield point


@lru_cache(maxsize=4096)
def _branches(equations: tuple[Term, ...]) -> list[Branch] | None:
    choices = itertools.islice(itertools.product(*map(_alternatives, equations)), MAX_BRANCHES)
    try:
        return [branch for differences in choices for branch in System(differences, equations).branches()]
    except NoValue:
        return None


def probes(conditions: tuple[Term, ...], formula: Term) -> Iterator[Point]:
    """Solutions of the conditions: general ones first, then those around the points where inequalities turn."""
    names = frozenset(variables(formula, *conditions))
    has_general = False
    for point in solutions(conditions, names):
        has_general = True
        yield point
    relations = [part for whole in (formula, *conditions) for part in subterms(whole) if operator_of(part) in _BOUNDED]
    if len(names) == 1 and operators(formula, *conditions) & _ON_INTEGERS:
        yield from _satisfying(conditions, ({min(names): literal(n)} for n in range(-12, 61)))
    if has_general and not operators(formula) & _BOUNDED:
        return
    boundaries = [apply("-", *arguments(relation)) for relation in relations[:MAX_BOUNDARIES]]
    groups = [*itertools.combinations(boundaries, 1), *itertools.combinations(boundaries, 2 if len(names) > 1 else 9)]
    for group in groups:
        for size in (0, 1, Fraction(1, 100)):
            for offsets in itertools.product({size, -size}, repeat=len(group)):
                near = (apply("=", edge, literal(offset)) for edge, offset in zip(group, offsets, strict=True))
                points = list(solutions((*conditions, *near), names))
                yield from points
                yield from _satisfying(conditions, _integers_beside(points))


def _satisfying(conditions: tuple[Term, ...], points: Iterable[Point]) -> Iterator[Point]:
    return (point for point in points if all(value_or_none(condition, point) for condition in conditions))


def _integers_beside(points: list[Point]) -> Iterator[Point]:
    """For variables that may have been meant as integers."""
    for point in points[:4]:
        floors = {name: value_or_none(apply("floor", term)) for name, term in point.items()}
        for shift in (0, 1) if None not in floors.values() else ():
            yield {name: literal((number or 0) + shift) for name, number in floors.items()}


def _alternatives(condition: Term) -> list[Term]:
    """The equations of which one must hold, each as a difference. There are none for any other condition."""
    parts = disjuncts(condition)
    return [apply("-", *arguments(part)) for part in parts] if all(operator_of(part) == "=" for part in parts) else []
