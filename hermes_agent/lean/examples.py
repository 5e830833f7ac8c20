"""Guesses points where a statement's hypotheses hold, for Lean to check."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from hermes_agent.claims.inference import is_integral, plainness
from hermes_agent.claims.solutions import probes
from hermes_agent.claims.terms import ONE, ZERO, Term, apply, literal, operators, variables
from hermes_agent.claims.values import NoValue, Point, value_or_none
from hermes_agent.lean.survey import INTEGERS, NATURALS, NUMBERS, REALS, Survey

MAX_POINTS = 2_000
MAX_KEPT = 50


class Examples(NamedTuple):
    passes: list[Point]  # the conclusion looks true there
    failures: list[Point]
    others: list[Point]  # Python cannot tell
    is_sure: bool  # it could evaluate every hypothesis

    @property
    def all(self) -> list[Point]:
        return [*self.passes, *self.failures, *self.others]


def examples(survey: Survey) -> Examples:
    kinds = {name: kind for name, kind in survey.variables.items() if kind in NUMBERS}
    conditions = tuple(part.term for part in survey.hypotheses if part.term and variables(part.term) <= kinds.keys())
    conclusion = survey.conclusion.term
    found: dict[bool | None, list[Point]] = {True: [], False: [], None: []}
    for point in itertools.chain(_solved(conditions, conclusion, kinds), grid(kinds)):
        if all(_fits(point[name], kind) for name, kind in kinds.items()) and all(
            value_or_none(condition, point) for condition in conditions
        ):
            found[value_or_none(conclusion, point) if conclusion else None].append(point)
    passes, failures, others = (_plainest(found[truth]) for truth in (True, False, None))
    return Examples(passes, failures, others, len(conditions) == len(survey.hypotheses))


def _plainest(points: list[Point]) -> list[Point]:
    distinct = {tuple(point.values()): point for point in points}
    return sorted(distinct.values(), key=plainness)[:MAX_KEPT]


def _solved(conditions: tuple[Term, ...], conclusion: Term | None, kinds: dict[str, str]) -> Iterator[Point]:
    is_usable = conclusion is not None and variables(conclusion) <= kinds.keys()
    with suppress(NoValue):
        for point in probes(conditions, conclusion if conclusion and is_usable else apply("=", ZERO, ZERO)):
            yield {name: point.get(name, ONE) for name in kinds}


def grid(kinds: dict[str, str]) -> Iterator[Point]:
    side = min(max(int(MAX_POINTS ** (1 / max(len(kinds), 1))), 2), 200)
    axes = [[literal(number) for number in itertools.islice(_small(kind), side)] for kind in kinds.values()]
    for values in itertools.islice(itertools.product(*axes), MAX_POINTS):
        yield dict(zip(kinds, values, strict=True))


def _small(kind: str) -> Iterator[int | Fraction]:
    for n in itertools.count(1):
        yield n
        if kind not in NATURALS or n == 2:
            yield 0 if kind in NATURALS else 1 - n
        if kind not in NATURALS | INTEGERS:
            yield Fraction(1, n + 1)


def _fits(number: Term, kind: str) -> bool:
    if kind in NATURALS | INTEGERS:
        return is_integral({"": number}, 0 if kind in NATURALS else float("-inf"))
    return operators(number) <= {"+", "-", "*", "/", "neg", *["root"] * (kind in REALS)}
