"""The ways to read one relation: with its units, percentages, angles and rounding taken as people mean them."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from hermes_agent.claims.marks import DRESSING, HUNDRED, plain
from hermes_agent.claims.measures import adds_measures, changes_unit, labels, mixes_units
from hermes_agent.claims.rounding import Leeway, rounded_readings
from hermes_agent.claims.shorthands import Setting, shorthands
from hermes_agent.claims.terms import (
    ONE,
    ZERO,
    Apply,
    Term,
    apply,
    arguments,
    fold,
    operands,
    operator_of,
    operators,
    rewrite,
    subterms,
    variables,
)
from hermes_agent.claims.values import value_or_none
from hermes_agent.claims.words import ALSO_THINGS, WORTHS

_MARKS = DRESSING | {"either", "numeral", "common log", "sin", "cos", "π", "remainder", "inverse", "±"}
_NEGATED = {"≢": "≡", "∤": "∣"}


class Readings(NamedTuple):
    reasonable: tuple[Term, ...]  # the claim is right if one of these holds, and wrong only if none does
    excuses: Iterator[Term]  # loose readings: where one holds, the claim gets no verdict


def readings(
    left: Term,
    relation: str,
    right: Term,
    setting: Setting,
    rounds: bool = False,
    goes_on: bool = False,
    modulus: Term | None = None,
) -> Readings:
    """`rounds` says that the prose speaks of rounding, and `goes_on` that another `=` follows."""
    marks = operators(left, right) & _MARKS
    styles, loose_styles = _styles(left, right, marks) if marks else ([""], [])
    leeway = Leeway(relation == "≈", rounds, setting.rounded)
    is_equation = relation in ("=", "≈") and modulus is None

    def stated(style: str) -> Term:
        return (
            _formula(plain(left, style), relation, plain(right, style), modulus)
            if marks
            else _formula(left, relation, right, modulus)
        )

    def excuses() -> Iterator[Term]:
        yield from map(stated, loose_styles)
        if is_equation:
            for style in (*styles, *loose_styles):
                yield from rounded_readings(left, right, leeway, partial(plain, style=style), loose=True)
            yield from shorthands(left, right, setting, goes_on)

    reasonable = [stated(style) for style in styles]
    for style in styles if is_equation and not value_or_none(reasonable[0]) else ():
        reasonable += rounded_readings(left, right, leeway, partial(plain, style=style), loose=False)
    return Readings(tuple(reasonable), excuses())


def _formula(left: Term, relation: str, right: Term, modulus: Term | None) -> Term:
    if relation == "holds":
        return right
    if relation in _NEGATED or (relation == "≠" and modulus):
        return apply("not", _formula(left, _NEGATED.get(relation, "≡"), right, modulus))
    if relation in "=≡" and modulus:
        return apply("congruent", left, right, plain(modulus))
    if relation == "=" and "±" in operators(left, right):
        return _equal_sets(_members(left), _members(right))
    match left, right:
        case Apply("/", (dividend, divisor)), Apply("remainder", (quotient, rest)):
            whole = apply("+", apply("*", divisor, quotient), rest)
            return apply("and", apply("=", dividend, whole), apply("<", rest, divisor))
        case Apply("factorisation", (number,)), _ if right == number:
            return apply("=", number, right)
        case Apply("factorisation", (number,)), _:
            bases = [arguments(part)[0] if operator_of(part) == "^" else part for part in operands("*", right)]
            return fold("and", [apply("=", number, right), *(apply("prime", base) for base in bases)])
        case Apply("inverse", (number, base)), _:
            return apply("congruent", apply("*", number, right), ONE, base)
        case Apply("tuple", first), Apply("tuple", second) if relation == "=" and len(first) == len(second):
            return fold("and", [apply("=", a, b) for a, b in zip(first, second, strict=True)])
    return apply({"≈": "=", "∣": "divides"}.get(relation, relation), left, right)


def _members(term: Term) -> list[Term]:
    if "±" not in operators(term):
        return [term]
    return [rewrite(term, partial(_signed, sign)) for sign in "+-"]


def _signed(sign: str, node: Apply) -> Term:
    if node.op != "±":
        return node
    if node.args[0] == ZERO:
        return node.args[1] if sign == "+" else apply("neg", node.args[1])
    return apply(sign, *node.args)


def _equal_sets(left: list[Term], right: list[Term]) -> Term:
    if len(left) == len(right) == 2:
        return fold(
            "or",
            [
                fold("and", [apply("=", a, b) for a, b in zip(left, order, strict=True)])
                for order in (right, right[::-1])
            ],
        )
    return fold("or", [apply("=", a, b) for a in left for b in right])


def _styles(left: Term, right: Term, marks: set[str]) -> tuple[list[str], list[str]]:
    """The reasonable styles for a relation with these marks, and the loose ones."""
    styles, loose = [""], ["other"] * ("either" in marks)
    units = labels(left, right) if "unit" in marks else set()
    if units and mixes_units(left, right):
        if adds_measures(left) and adds_measures(right):
            styles = ["converted"]
        elif changes_unit(left, right):
            styles, loose = ["converted"], ["", *loose]
        else:
            styles.append("converted")
    elif any(WORTHS.get(unit, 1) != 1 for unit in units):
        if len(units) > 1 and units <= WORTHS.keys():  # bare counts do not add up: 1 half + 1 third = 2 fifths
            styles, loose = ["worth"], ["", *loose]
        else:
            (loose if len(units) > 1 or units <= ALSO_THINGS else styles).append("worth")
    if "percent" in marks:
        scaled_up = operator_of(right) == "percent" and "percent" not in operators(left) and HUNDRED in subterms(left)
        (styles if scaled_up else loose).append("points")
        loose.append("relative")
    if "scale" in marks:
        loose.append("unscaled")
    if "exclaimed" in marks:
        styles.append("exclamation")
    if "common log" in marks:
        styles.append("natural log")
        loose.append("binary log")
    if marks & {"sin", "cos"}:
        (loose if variables(left, right) else styles).append("degrees")
    if "degrees" in marks:
        (styles if "π" in marks else loose).append("radians")
    return styles, loose
