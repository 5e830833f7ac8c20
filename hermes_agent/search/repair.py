"""Mends slips of arithmetic, and carries the right values through the rest of a solution.

This is a guess at what the model would have written. Lean then checks the mended steps like any others.
"""

import asyncio
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from hermes_agent.claims import Context, Fails, context_of, read
from hermes_agent.claims.numerals import numbers_in, numerals
from hermes_agent.claims.terms import Apply, Number, arguments, operator_of
from hermes_agent.claims.values import is_exact, value_or_none
from hermes_agent.search.tree import Branch, Node
from hermes_agent.tasks.answers import extract_answer

MAX_MENDS = 12
MAX_PLACES = 6
LARGEST = 10**20
MAX_SLIP_RATIO = 2  # a result that is off by this factor or more may be in another unit, or be misread


class Slip(NamedTuple):
    position: int  # of the wrong result in its step
    wrong: Decimal
    right: Decimal


class Mender:
    """The repairs of one search."""

    def __init__(self, problem: str) -> None:
        self._problem = problem
        self._is_slip: dict[Node, bool] = {}
        self.repairs: dict[Branch, list[str]] = {}

    async def is_slip(self, refuted_step: Node) -> bool:
        if refuted_step not in self._is_slip:
            steps = [node.written for node in refuted_step.path]
            self._is_slip[refuted_step] = bool(await _read_aside(ends_in_a_slip, self._problem, steps))
        return self._is_slip[refuted_step]

    async def repair(self, branch: Branch, refuted_step: Node) -> str | None:
        """Add the finished `branch` to `repairs` if its slip flows into its answer, and return the new answer."""
        if branch.is_repaired or not await self.is_slip(refuted_step):
            return None
        written = [node.written for node in branch.tip.path]
        steps = await _read_aside(mended, self._problem, written, refuted_step.depth - 1)
        if not steps or (answer := extract_answer("".join(steps))) in (None, branch.answer):
            return None
        self.repairs[branch] = steps
        return answer


async def _read_aside[T](reading: Callable[..., T], *arguments: object) -> T | None:
    try:
        return await asyncio.to_thread(reading, *arguments)
    except Exception:  # as in the verifier, a fault in reading one solution must not cost the rest
        return None


def ends_in_a_slip(problem: str, steps: Sequence[str]) -> bool:
    """Whether the last step fails first at a calculation with a slightly wrong result."""
    return isinstance(_first_fault(problem, steps[-1], context_of([problem, *steps[:-1]])), Slip)


def mended(problem: str, steps: Sequence[str], first_wrong: int) -> list[str] | None:
    """None if the solution has a fault of another kind."""
    steps, at, mends = list(steps), first_wrong, 0
    context = context_of([problem, *steps[:at]])
    while at < len(steps):
        fault = _first_fault(problem, steps[at], context, is_first=not mends)
        if fault is None:
            at += 1
            continue
        if not isinstance(fault, Slip) or mends == MAX_MENDS:
            return None
        mends += 1
        before, after = steps[at][: fault.position], steps[at][fault.position :]
        steps[at:] = [before + _carried(after, fault), *(_carried(step, fault) for step in steps[at + 1 :])]
        context = context_of([problem, *steps[:at]])
    return steps


def _first_fault(problem: str, step: str, context: Context, is_first: bool = True) -> Slip | Fails | None:
    fault = next((claim for claim in read(step, context) if isinstance(claim, Fails)), None)
    if fault is None or fault.point or fault.premises or operator_of(fault.readings[0]) != "=":
        return fault
    calculation, result = arguments(fault.readings[0])
    size = value_or_none(calculation) if isinstance(calculation, Apply) else None
    if not isinstance(result, Number) or size is None or not is_exact(size) or not 0 <= size < LARGEST:
        return fault
    wrong = Decimal(result.digits).scaleb(-result.places)
    # Once one slip is repaired, the results that followed from it may be off by any factor.
    if is_first and not size / MAX_SLIP_RATIO < wrong < size * MAX_SLIP_RATIO:
        return fault
    starts = [
        start for number, start, _ in numerals(step) if number == wrong and fault.span[0] <= start < fault.span[1]
    ]
    # Where it is used again, a number that the problem also gives cannot be told from the result.
    if not starts or wrong in numbers_in(problem):
        return fault
    return Slip(starts[-1], wrong, _decimal(Fraction(size), result.places))


def _decimal(size: Fraction, places_written: int) -> Decimal:
    is_short = (size * 10**MAX_PLACES).denominator == 1
    places = MAX_PLACES if is_short else min(max(places_written, 2), MAX_PLACES)
    return Decimal(round(size * 10**places)).scaleb(-places).normalize()


def _carried(text: str, slip: Slip) -> str:
    for number, start, end in reversed(list(numerals(text))):
        if number == slip.wrong:
            text = f"{text[:start]}{slip.right:f}{text[end:]}"
    return text
