"""Readings of `=` and `≈` in which a decimal stands for a longer value."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.terms import (
    ONE,
    PI,
    ZERO,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    fold,
    literal,
    numeral,
    operator_of,
    operators,
    rewrite,
    subterms,
    variables,
)
from hermes_agent.claims.values import value_or_none

MAX_DOUBTFUL = 8

_INEXACT = frozenset({"/", "^", "root", "π", "e", "log", "common log", "sin", "cos"})
_LOOKS_CUT = pattern(r"\.\d*(33|66?7|66)$")


class Leeway(NamedTuple):
    approximate: bool  # the relation is ≈
    announced: bool  # the prose speaks of rounding
    rounded: set[Number]


def rounded_readings(
    left: Term, right: Term, leeway: Leeway, plain: Callable[[Term], Term], loose: bool
) -> Iterator[Term]:
    """The reasonable readings with rounding, or the loose ones."""
    if _written(right) is None and _written(left) is not None:
        left, right = right, left
    exact, written = plain(left), _written(right)
    if written is not None:
        fine = written.places > 0 or operators(right) & {"percent", "scale"}
        inexact = bool(operators(left) & _INEXACT or variables(left)) or written.places > 1
        if leeway.approximate or (fine and (inexact or leeway.announced or loose)):
            yield _window(exact, right, written, plain)
        if leeway.approximate and not fine and written.digits >= 100 and written.digits % 100 == 0 and not loose:
            zeros = min(_final_zeros(written), len(str(written.digits)) - 2)
            yield _near(exact, plain(right), Fraction(10**zeros, 2))
    if loose:
        yield from _loose(left, right, written, leeway, plain)


def _loose(
    left: Term, right: Term, written: Number | None, leeway: Leeway, plain: Callable[[Term], Term]
) -> Iterator[Term]:
    exact, stated = plain(left), plain(right)
    gap = apply("-", exact, stated)
    distance = apply("abs", gap)

    def scaled(numeral: Term) -> Term:
        return apply("abs", plain(_with_numeral(right, numeral)))

    if written and not written.places:
        if leeway.approximate or leeway.announced or operator_of(right) == "unit":
            yield apply("<", distance, scaled(ONE))
        if (leeway.approximate or leeway.announced) and written.digits:
            yield apply("≤", distance, scaled(Number(5 * 10 ** _final_zeros(written), 1)))
        if written.digits >= 100:
            yield apply("≤", distance, scaled(Number(5, 1)))
    if leeway.approximate and (written is None or (written.places and written.digits >= 1000)):
        yield apply("≤", distance, apply("/", apply("abs", exact), Number(1000 if written else 10)))
    decimals = {part for side in (left, right) for part in subterms(side) if isinstance(part, Number) and part.places}
    if decimals or leeway.approximate or PI in subterms(exact):
        for estimate in _with_rough_constants(exact):
            yield _window(estimate, right, written, plain) if written else apply("=", estimate, stated)
    # A decimal that was itself rounded passes its error on.
    cut = {part.args[0] for part in subterms(left) if isinstance(part, Apply) and part.op == "repeating"}
    fresh = set(subterms(right)) - set(subterms(left)) if written is None and operators(left) & _INEXACT else set()
    doubtful = [
        number
        for number in decimals - {written}
        if number in leeway.rounded
        or number.places > 3
        or number in fresh | cut
        or (number.places > 1 and (leeway.approximate or _LOOKS_CUT.search(numeral(number))))
    ]
    if doubtful:
        own = scaled(Number(1, written.places)) if written and (written.places or leeway.approximate) else ZERO
        yield apply("≤", distance, apply("+", own, sway(gap, doubtful)))


def sway(term: Term, decimals: list[Number]) -> Term:
    """How far the term moves if each of the decimals is out by one in its last place."""
    moved = (_replaced(term, number, Number(number.digits + 1, number.places)) for number in decimals[:MAX_DOUBTFUL])
    return fold("+", [apply("abs", apply("-", other, term)) for other in moved])


def _final_zeros(number: Number) -> int:
    return len(str(number.digits)) - len(str(number.digits).rstrip("0"))


def _written(term: Term) -> Number | None:
    """The numeral whose last place sets the precision of a stated result."""
    match term:
        case Number():
            return term
        case Apply("unit" | "scale" | "percent" | "degrees" | "repeating" | "neg" | "exclaimed", (inside, *_)):
            return _written(inside)
        case Apply("*", (Number() as mantissa, Apply("^", (Number(10, 0), _)))):
            return mantissa
    return None


def _replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    return Apply(term.op, tuple(_replaced(part, old, new) for part in term.args)) if isinstance(term, Apply) else term


def _window(exact: Term, stated: Term, written: Number, plain: Callable[[Term], Term]) -> Term:
    """`exact` gives the stated numeral when it is rounded or cut at the numeral's last place."""
    low: Term = Number(abs(10 * written.digits - 5), written.places + 1)
    near = plain(_with_numeral(stated, low if written.digits else apply("neg", low)))
    far = plain(_with_numeral(stated, Number(written.digits + 1, written.places)))
    if operator_of(stated) == "neg" or operator_of((*arguments(stated), ONE)[0]) == "neg":
        return apply("and", apply("<", far, exact), apply("≤", exact, near))
    return apply("and", apply("≤", near, exact), apply("<", exact, far))


def _with_numeral(stated: Term, number: Term) -> Term:
    """The stated result with another number in place of its numeral."""
    if not isinstance(stated, Apply):
        return number
    return apply(stated.op, _with_numeral(stated.args[0], number), *stated.args[1:])


def _near(exact: Term, stated: Term, distance: Fraction) -> Term:
    return apply(
        "and",
        apply("≤", apply("-", stated, literal(distance)), exact),
        apply("≤", exact, apply("+", stated, literal(distance))),
    )


def _with_rough_constants(term: Term) -> Iterator[Term]:
    """The term as it comes out with π as 3.14 or 22/7, and with roots and the like taken from a short table."""
    if not operators(term) & (_INEXACT - {"/", "^"}):
        return
    yield _replaced(term, PI, apply("/", Number(22), Number(7)))
    for places in (1, 2, 3, 4):

        def rough(node: Apply, places: int = places) -> Term:
            number = value_or_none(node) if node.op in _INEXACT - {"/", "^"} and node != term else None
            return literal(round(Fraction(number), places)) if isinstance(number, float) else node

        if places > 1 or "π" not in operators(term):
            yield rewrite(term, rough)
