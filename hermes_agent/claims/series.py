"""Turns a sum or product written with dots, `1 + 3 + … + 49`, into one over an index."""

from collections.abc import Callable

from hermes_agent.claims.cursor import Unreadable
from hermes_agent.claims.terms import (
    ONE,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    literal,
    operator_of,
    substitute,
    variables,
)

DOTS = Apply("…")
INDEX = Variable("index")

Fit = tuple[Term, Term]  # the term at the index, and the number of terms


def close_series(term: Apply) -> Term:
    """`term` ends in the operand that follows the dots."""
    if term.op not in ("+", "*"):
        raise Unreadable
    head: list[Term] = []
    rest, last = arguments(term.args[0])[0], term.args[1]
    while operator_of(rest) == term.op:
        rest, operand = arguments(rest)
        head.insert(0, operand)
    head.insert(0, rest)
    if len(head) < 2:
        raise Unreadable
    # "2 + 4 + … + 64" fits two patterns, so it has none.
    fits = [fit for progression in (_arithmetic, _geometric) if (fit := _fitted(head, last, progression))]
    if len(fits) != 1:
        raise Unreadable
    body, count = fits[0]
    return apply("sum" if term.op == "+" else "product", INDEX, body, ONE, count)


def _fitted(head: list[Term], last: Term, progression: Callable[[list[int], Term], Fit]) -> Fit | None:
    """Terms of one shape, in which each numeral that changes follows the progression."""
    counts: set[Term] = set()

    def general(parts: list[Term], end: Term) -> Term:
        first = parts[0]
        if all(part == end for part in parts):
            return end
        numbers = [part.digits for part in parts if isinstance(part, Number) and not part.places]
        if len(numbers) == len(parts):
            body, count = progression(numbers, end)
            counts.add(count)
            return body
        if not isinstance(first, Apply) or any(
            operator_of(p) != first.op or len(arguments(p)) != len(first.args) for p in (*parts, end)
        ):
            raise Unreadable
        columns = zip(*map(arguments, parts), arguments(end), strict=True)
        return apply(first.op, *(general(list(column[:-1]), column[-1]) for column in columns))

    try:
        body = general(head, last)
    except Unreadable:
        return None
    return (body, counts.pop()) if len(counts) == 1 else None


def _arithmetic(numbers: list[int], end: Term) -> Fit:
    step = numbers[1] - numbers[0]
    if not step or numbers != [numbers[0] + step * k for k in range(len(numbers))]:
        raise Unreadable
    offset = numbers[0] - step
    scaled = INDEX if step == 1 else apply("*", literal(step), INDEX)
    body = apply("+" if offset > 0 else "-", scaled, Number(abs(offset))) if offset else scaled
    if isinstance(end, Number):
        count, rest = divmod(end.digits - offset, step)
        if not end.places and not rest and count > len(numbers):
            return body, Number(count)
    # As in 1 + 3 + … + (2n - 1), the last term is the general one.
    for name in map(Variable, variables(end)):
        if substitute(body, {INDEX.name: name}) in (end, *arguments(end)[: operator_of(end) == "group"]):
            return body, name
    raise Unreadable


def _geometric(numbers: list[int], end: Term) -> Fit:
    if not isinstance(end, Number) or end.places or not 0 < numbers[0] < numbers[1] or numbers[1] % numbers[0]:
        raise Unreadable
    ratio, series = numbers[1] // numbers[0], numbers[:1]
    while series[-1] < end.digits:
        series.append(series[-1] * ratio)
    if series[: len(numbers)] != numbers or series[-1] != end.digits:
        raise Unreadable
    return apply("*", Number(numbers[0]), apply("^", Number(ratio), apply("-", INDEX, ONE))), Number(len(series))
