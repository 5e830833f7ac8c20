"""Writes a polynomial as a sum of multiples of others, by Buchberger's algorithm cut short."""

from collections import deque
from collections.abc import Sequence

from hermes_agent.claims.polynomials import Polynomial

MAX_BASIS = 16
MAX_MONOMIALS = 300

# A polynomial, and then the multiplier of each given one in it.
Row = list[Polynomial]


def multipliers(goals: Sequence[Polynomial], given: Sequence[Polynomial]) -> tuple[int, list[Polynomial]] | None:
    """The place of a goal that is such a sum, and its multipliers."""
    zero = goals[0] * 0
    pending = deque([p, *(zero + int(at == place) for at in range(len(given)))] for place, p in enumerate(given))
    basis: list[Row] = []
    while len(basis) <= MAX_BASIS:
        if len(basis) >= len(given) or not pending:
            for place, goal in enumerate(goals):
                rest, *taken = _reduced([goal, *[zero] * len(given)], basis)
                if rest.is_zero():
                    return place, [-multiplier for multiplier in taken]
        if not pending:
            break
        rows = (_reduced(pending.popleft(), basis) for _ in range(len(pending)))
        if row := next((row for row in rows if not row[0].is_zero()), None):
            if max(map(len, row)) > MAX_MONOMIALS:
                break
            pending += [_without_leading_terms(row, other) for other in basis]
            basis.append(row)
    return None


def _reduced(row: Row, basis: list[Row]) -> Row:
    before = None
    while row[0] != before and len(row[0]) <= MAX_MONOMIALS:
        before = row[0]
        for divisor in basis:
            if not (quotient := row[0] // divisor[0]).is_zero():
                row = [part - quotient * other for part, other in zip(row, divisor, strict=True)]
    return row


def _without_leading_terms(first: Row, second: Row) -> Row:
    a, b = (row[0].context().term(row[0].leading_coefficient(), row[0].monomial(0)) for row in (first, second))
    common = a.gcd(b)
    return [b / common * ours - a / common * theirs for ours, theirs in zip(first, second, strict=True)]
