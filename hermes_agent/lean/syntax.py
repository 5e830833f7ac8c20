"""Writes terms as Lean. Only the shape of a term reaches the source: no text from a step ever does."""

import re
from collections.abc import Callable
from enum import StrEnum

from hermes_agent.claims.terms import (
    COMPARISONS,
    FIELD_OPERATIONS,
    PRECEDENCE,
    TIGHTEST,
    TWO,
    Apply,
    Number,
    Term,
    Variable,
    arguments,
    infix,
    numeral,
    operator_of,
    operators,
    show,
    variables,
)
from hermes_agent.claims.values import value_or_none


class Unstatable(Exception):
    """The claim cannot be put to Lean, or no proof is known for it."""


class Sort(StrEnum):
    INTEGER = "Int"
    RATIONAL = "Rat"
    REAL = "ℝ"
    COMPLEX = "ℂ"


# What the library defines on rationals alone.
ON_NATURALS = frozenset({"factorial", "choose", "permutations", "totient", "divisorCount"})
COUNTING = ON_NATURALS | {"mod", "gcd", "lcm", "sum", "product", "floor", "ceil"}
PREDICATES = {"integer": "IsInteger", "prime": "Prime", "divides": "Divides", "congruent": "Congruent"}
IRRATIONAL = frozenset({"root", "π", "e", "log", "sin", "cos", "real floor"})
_LOGIC = {"and": " ∧ ", "or": " ∨ "}


def is_natural(term: Term) -> bool:
    return isinstance(term, Number) and not term.places


def is_rational(*terms: Term) -> bool:
    """Whether Lean can compute the terms, given rational values for their variables."""
    for term in terms:
        op, args = operator_of(term), arguments(term)
        if op in IRRATIONAL or op == "i" or not is_rational(*args):
            return False
        if op == "^" and not variables(args[1]) and not value_or_none(Apply("integer", args[1:])):
            return False
    return True


def identifier(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z](_[A-Za-z0-9]+)?", name) else "«" + re.sub(r"[«»\n\r]", "", name) + "»"


def typed(term: Term, sort: Sort) -> str:
    return f"({expression(term, sort)} : {sort})"


def atom(formula: Apply, sort: Sort) -> str:
    """A formula without connectives."""
    if formula.op in COMPARISONS:
        left, right = formula.args
        return f"{typed(left, sort)} {formula.op} {expression(right, sort)}"
    if sort is Sort.INTEGER and formula.op in ("divides", "congruent"):
        modulus, number = formula.args if formula.op == "divides" else (formula.args[2], Apply("-", formula.args[:2]))
        return f"{typed(number, sort)} % {expression(modulus, sort, TIGHTEST)} = 0"
    if sort is not Sort.RATIONAL or formula.op not in PREDICATES:
        raise Unstatable
    return " ".join([PREDICATES[formula.op], *(expression(part, sort, TIGHTEST) for part in formula.args)])


def proposition(formula: Term, write_atom: Callable[[Apply], str], outer: int = 0) -> str:
    if not isinstance(formula, Apply):
        raise Unstatable
    if formula.op == "not":
        return "¬(" + proposition(formula.args[0], write_atom) + ")"
    if formula.op not in _LOGIC:
        return write_atom(formula)
    left, right = formula.args
    level = PRECEDENCE[formula.op]
    text = proposition(left, write_atom, level + 1) + _LOGIC[formula.op] + proposition(right, write_atom, level)
    return f"({text})" if level < outer else text


def expression(term: Term, sort: Sort, outer: int = 0) -> str:
    if isinstance(term, Number):
        if term.places and sort is Sort.INTEGER:
            raise Unstatable
        return f"({term.digits} / {10**term.places})" if term.places and sort is Sort.COMPLEX else numeral(term)
    if isinstance(term, Variable):
        return identifier(term.name)
    if term.op in FIELD_OPERATIONS and (term.op != "^" or is_natural(term.args[1])):
        if term.op == "/" and sort is Sort.INTEGER:
            raise Unstatable
        return infix(term, outer, lambda part, level: expression(part, sort, level), f" {term.op} ")
    text = _application(term, sort)
    return f"({text})" if " " in text and outer >= PRECEDENCE["^"] else text


def _argument(term: Term, sort: Sort) -> str:
    """Lean cannot tell the type of a power from the function that takes it."""
    return typed(term, sort) if "^" in operators(term) else expression(term, sort, TIGHTEST)


def is_square_root(term: Term) -> bool:
    """Of a numeral. Among complex numbers it is a variable with a defining equation."""
    return operator_of(term) == "root" and arguments(term)[0] == TWO and is_natural(arguments(term)[1])


def _application(term: Apply, sort: Sort) -> str:
    op, args = term.op, term.args

    def call(name: str, *parts: Term) -> str:
        return " ".join([name, *(_argument(part, sort) for part in parts)])

    if sort is Sort.COMPLEX and op == "i":
        return "i"
    if sort is Sort.COMPLEX and is_square_root(term):
        return identifier(show(term))
    if sort in (Sort.INTEGER, Sort.COMPLEX):
        raise Unstatable
    if op in ("abs", "max", "min"):
        return call(f"Hermes.{op}", *args)
    if op == "derivative":
        return call(f"{polynomial(Apply(op, (*args[:2], args[0])), args[0], sort)}.at", args[2])
    if sort is Sort.RATIONAL:
        if op == "^":
            return f"({typed(args[0], sort)} ^ {typed(args[1], sort)}.num)"
        if op in ("sum", "product"):
            return f"{call(op, *args[2:])} (fun {expression(args[0], sort)} => {expression(args[1], sort)})"
        if op in COUNTING:
            return call(op, *args)
    elif op in COUNTING and is_rational(term):
        return f"ofRat {typed(term, Sort.RATIONAL)}"
    elif op == "^" and is_rational(args[1]):
        return f"{call('power', args[0])} {typed(args[1], Sort.RATIONAL)}"
    elif op == "root" and is_natural(args[0]):
        return "√" + _argument(args[1], sort) if args[0] == TWO else call(f"root {expression(args[0], sort)}", args[1])
    elif op in ("log", "sin", "cos", "π"):
        return call(op, *args)
    elif op in ("e", "real floor"):
        return call(f"Reals.{op.removeprefix('real ')}", *args)
    raise Unstatable


def polynomial(term: Term, variable: Term, sort: Sort) -> str:
    """The term as a `Polynomial`, in brackets."""

    def write(part: Term, outer: int) -> str:
        match part:
            case _ if part == variable:
                return "Polynomial.X"
            case _ if not variables(part) & variables(variable):
                return f"const {expression(part, sort, TIGHTEST)}"
            case Apply("derivative", (bound, body, at)) if bound == at == variable:
                return f"{polynomial(body, variable, sort)}.derivative"
            case Apply("neg", (inside,)):
                return f"(const 0 - {write(inside, TIGHTEST)})"
            case Apply("/", (top, bottom)):
                return write(Apply("*", (top, Apply("/", (Number(1), bottom)))), outer)
            case Apply("^", (base, Number(n, 0))):
                return f"({write(base, TIGHTEST)} ^ {n})"
            case Apply("+" | "-" | "*"):
                return infix(part, outer, write, f" {part.op} ")
        raise Unstatable

    return f"({write(term, 0)} : Polynomial {sort})"


_PREFIX = {
    "≠": "!=",
    "≤": "<=",
    "≥": "<=",
    ">": "<",
    **{op: op for op in ("+", "-", "*", "/", "neg", "=", "<", "and", "or")},
}


def prefix(formula: Term) -> str | None:
    """The formula as the worker's fast path reads it, or None where it is more than arithmetic."""
    words: list[str] = []
    pending: list[Term | str] = [formula]
    while pending:
        match pending.pop():
            case str(word):
                words.append(word)
            case Number(digits, places):
                words.append(f". #{digits} #{places}" if places else str(digits))
            case Apply(op, args) if op in _PREFIX:
                words.append(_PREFIX[op])
                pending += args if op in ">≥" else args[::-1]
            case Apply("^", (base, Number(exponent, 0))):
                words.append("^")
                pending += (f"#{exponent}", base)
            case _:
                return None
    return " ".join(words)
