"""Prepares formulas so that a theorem means what a mathematician means."""

from collections.abc import Iterator

from hermes_agent.claims.terms import (
    BINDERS,
    ONE,
    ZERO,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    operator_of,
    subterms,
    variables,
)
from hermes_agent.claims.values import value_or_none
from hermes_agent.lean.syntax import ON_NATURALS, is_natural

_OPPOSITES = {"=": "≠", "≠": "=", "<": "≥", "≥": "<", ">": "≤", "≤": ">"}
_ON_INTEGERS = ON_NATURALS | {"mod", "gcd", "lcm", "divides", "congruent"}


def negation(formula: Term) -> Term:
    op, args = operator_of(formula), arguments(formula)
    if op in ("and", "or"):
        return apply("or" if op == "and" else "and", *map(negation, args))
    return args[0] if op == "not" else Apply(_OPPOSITES[op], args) if op in _OPPOSITES else apply("not", formula)


def conjunction(formulas: list[Term]) -> Term:
    first, *rest = dict.fromkeys(formulas)
    return apply("and", first, conjunction(rest)) if rest else first


def guards(*terms: Term) -> list[Term]:
    """The conditions under which the terms are defined. Lean's own `x / 0 = 0` must never carry a theorem."""
    return list(dict.fromkeys(guard for term in terms for guard in _guards(term) if not _is_evident(guard)))


def _is_evident(guard: Apply) -> bool:
    return all(isinstance(part, Number) for part in guard.args) and bool(value_or_none(guard))


def divisor_factors(*terms: Term) -> Iterator[Term]:
    """The terms divide by no zero if none of these is one."""
    quotients = (part for term in terms for part in subterms(term) if operator_of(part) == "/")
    return (factor for part in quotients for factor in _factors(arguments(part)[1]))


def _factors(term: Term) -> Iterator[Term]:
    op, args = operator_of(term), arguments(term)
    if op in ("*", "/", "neg") or (op == "^" and is_natural(args[1])):
        for factor in args if op == "*" else args[:1]:
            yield from _factors(factor)
    else:
        yield term


def _guards(term: Term) -> Iterator[Apply]:
    if not isinstance(term, Apply):
        return
    op, args = term.op, term.args
    # The body of a sum was evaluated at each index, or is guarded in the induction step.
    for argument in args[2:] if op in BINDERS else args:
        yield from _guards(argument)
    if op == "/":
        for factor in _factors(args[1]):
            yield apply("≠", arguments(factor)[0], ONE) if operator_of(factor) == "log" else apply("≠", factor, ZERO)
    elif op == "log":
        yield apply(">", args[0], ZERO)
    elif op == "root" and not value_or_none(apply("=", apply("mod", args[0], Number(2)), ONE)):
        yield apply("≥", args[1], ZERO)
    elif op == "^" and not is_natural(args[1]) and not variables(args[1]):
        if value_or_none(apply("<", args[1], ZERO)):
            yield apply("≠", args[0], ZERO)
        if value_or_none(apply("integer", args[1])) and operator_of(args[1]) != "neg":
            yield apply("integer", args[1])
    elif op in ("sum", "product") and variables(*args[2:]):
        yield from (apply("integer", limit) for limit in args[2:])
        yield apply("≥", args[3], args[2])
    elif op in _ON_INTEGERS:
        yield from (apply("integer", part) for part in args)
        yield from (apply("≥", part, ZERO) for part in args if op in ON_NATURALS)
