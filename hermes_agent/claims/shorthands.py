"""Loose readings in which `=` is shorthand: for a conversion, a share, a congruence or a running total."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from hermes_agent.claims.marks import bare, is_fraction, plain
from hermes_agent.claims.measures import is_conversion, labels, sizes_in, unstated_factors
from hermes_agent.claims.terms import (
    ONE,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    literal,
    operator_of,
    operators,
    subterms,
)
from hermes_agent.claims.values import value_or_none

_TRUE = apply("=", ONE, ONE)
_BASES = (*range(2, 10), 12, 16)


@dataclass(slots=True)
class Setting:
    """What the surrounding text allows a relation to mean."""

    moduli: set[int] = field(default_factory=set)
    radices: set[int] = field(default_factory=set)  # 60, where 1.45 may be an hour and 45 minutes
    other_bases: bool = False
    other_algebra: bool = False  # such as Boolean algebra
    may_not_commute: bool = False
    new_star: bool = False  # the text gives * a meaning of its own
    rounded: set[Number] = field(default_factory=set)  # decimals that earlier stood for longer values


def shorthands(left: Term, right: Term, setting: Setting, goes_on: bool) -> Iterator[Term]:
    """`goes_on` says that another `=` follows."""
    a, b = plain(left), plain(right)
    for modulus in map(Number, setting.moduli):
        is_reduced = apply("and", apply("≤", apply("abs", b), modulus), apply("congruent", a, b, modulus))
        yield is_reduced if isinstance(bare(b), Number) else apply("congruent", a, b, modulus)
    if "degrees" in operators(left) and operator_of(right) == "degrees":
        yield apply("congruent", a, b, Number(360))
    for base in _BASES if setting.other_bases and "^" not in operators(a, b) else ():
        rebased = partial(_in_base, base)
        yield from (apply("=", x, y) for x in (a, _renumbered(a, rebased)) for y in (b, _renumbered(b, rebased)))
    for radix in setting.radices if operator_of(left) in ("+", "-") else ():
        yield _renumbered(apply("=", a, b), partial(_in_parts, radix))
    if operator_of(left) == "+" and all(operator_of(part) == "percent" for part in arguments(left)):
        yield from (apply("=", apply(op, a, apply("*", *arguments(a))), b) for op in "+-")  # 10% + 10% = 21%
    has_several_signs = any(sum(operator_of(part) == "±" for part in subterms(side)) > 1 for side in (left, right))
    if setting.other_algebra or is_conversion(left, right) or _is_share_of_something(left, right) or has_several_signs:
        yield _TRUE
    for factor in map(literal, unstated_factors(left, right)):
        yield from (apply("=", apply("*", a, factor), b), apply("=", a, apply("*", b, factor)))
    for size in map(literal, sizes_in(right) if not labels(left) else ()):
        yield apply("=", apply("*", a, size), plain(right, "converted"))  # 90 / 60 = 1 hour 30 minutes
    while goes_on and operator_of(b) in ("+", "-", "*", "/"):
        b = arguments(b)[0]
        if isinstance(b, Number) and not isinstance(a, Number):
            yield apply("=", a, b)  # 3 + 4 = 7 × 2 = 14


def _renumbered(term: Term, meaning: Callable[[Number], int]) -> Term:
    if isinstance(term, Number):
        return Number(meaning(term))
    return Apply(term.op, tuple(_renumbered(part, meaning) for part in term.args)) if isinstance(term, Apply) else term


def _in_base(base: int, number: Number) -> int:
    return sum(int(digit) * base**place for place, digit in enumerate(str(number.digits)[:64][::-1]))


def _in_parts(radix: int, number: Number) -> int:
    """With a radix of 60, both 13.45 and 1345 are so many minutes after midnight."""
    wholes, parts = divmod(number.digits, int(10 ** (number.places or 2)))
    return wholes * radix + parts


def _is_share_of_something(left: Term, right: Term) -> bool:
    """As in "20% = 50" or "1/4 = 12 students", and not in "35% = 3.5", where only the point has moved."""
    if (
        not (is_fraction(left) or operator_of(left) == "percent")
        or operator_of(right) == "percent"
        or not isinstance(bare(right), Number)
    ):
        return False
    share, count = plain(left), plain(right)
    is_shifted = any(value_or_none(apply("=", apply("*", share, Number(10**places)), count)) for places in (1, 2, 3))
    return bool(
        value_or_none(apply("≤", share, ONE))
        and (labels(right) or (value_or_none(apply(">", count, ONE)) and not is_shifted))
    )


def agrees_in_part(left: Term, right: Term) -> bool:
    """As in "24 × 50% = 12 out of 60", where the result is only part of a side."""
    pairs = ((part, whole) for side, whole in ((left, right), (right, left)) for part in arguments(side))
    return any(
        value_or_none(apply("=", plain(part, style), plain(whole, style)))
        for part, whole in pairs
        for style in ("", "points")
    )


def is_a_size(left: Term, right: Term) -> bool:
    """As in "he lost 20 - 35 = 15", where the result is the size of a difference."""
    return operator_of(left) == "-" and bool(value_or_none(apply("=", apply("abs", plain(left)), plain(right))))
