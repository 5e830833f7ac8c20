"""Gives names their meaning: defined functions are written out, and unknown ones become variables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hermes_agent.claims.cursor import Unreadable
from hermes_agent.claims.inference import Fact, binding
from hermes_agent.claims.terms import (
    BINDERS,
    EULER,
    IMAGINARY,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    is_larger_than,
    operator_of,
    operators,
    rewrite,
    show,
    substitute,
    subterms,
    variables,
)
from hermes_agent.claims.values import value_or_none

MAX_TERM_SIZE = 2_000
_COUNTING = {("C", 2): "choose", ("P", 2): "permutations", ("φ", 1): "totient"}


class Definition(NamedTuple):
    parameters: tuple[str, ...]
    body: Term


@dataclass(slots=True)
class Names:
    definitions: dict[str, Definition | None] = field(default_factory=dict)  # None: a function with no one definition
    quantities: set[str] = field(default_factory=set)  # names seen as plain variables
    i_is_index: bool = False
    e_is_euler: bool = False

    def resolve(self, term: Term, facts: Sequence[Fact] = ()) -> Term | None:
        """None where the term has no clear meaning."""
        if isinstance(term, Number):
            return term
        if isinstance(term, Apply) and term.op == "call" and isinstance(term.args[-1], Number) and len(term.args) == 2:
            self.quantities.discard(show(term.args[0]))  # standing alone, d(6) is no product
        try:
            term = rewrite(term, lambda node: self._meaning(node, facts))
        except Unreadable:
            return None
        if "beside" in operators(term):
            term = rewrite(term, lambda node: Apply("*", node.args) if node.op == "beside" else node)
        if "e" in (names := variables(term)) and (self.e_is_euler or _suggests_euler(term)):
            self.e_is_euler = True
            term, names = substitute(term, {"e": EULER}), names - {"e"}
        self.quantities |= names
        return substitute(term, {"i": IMAGINARY}) if "i" in names and not self.i_is_index else term

    def _meaning(self, node: Apply, facts: Sequence[Fact]) -> Term:
        match node.op, node.args:
            case "group", (inside,):
                return Apply("*", inside.args) if isinstance(inside, Apply) and inside.op == "beside" else inside
            case "square brackets", (inside,):
                return inside if variables(inside) else apply("either", inside, apply("floor", inside))
            case "modulo", args:
                return apply("mod", *args)
            case "call", (Variable(name), *args):
                return self._call(name, args)
            case "^" | "factorial", (Apply("beside", (factor, bracket)), *exponent):
                return apply("*", factor, apply(node.op, bracket, *exponent))
            case "^", (Variable(name), _) if name in self.definitions:
                raise Unreadable  # an inverse or an iterate
            case "+" | "-", (Apply("tuple", left), Apply("tuple", right)) if len(left) == len(right):
                return apply("tuple", *(apply(node.op, *pair) for pair in zip(left, right, strict=True)))
            case "*", (scalar, Apply("tuple", parts)) if "tuple" not in operators(scalar):
                return apply("tuple", *(apply("*", scalar, part) for part in parts))
            case op, (Variable(bound), body, *_) if op in BINDERS and depends_unseen(body, {bound}):
                return Variable(show(node))
            case "conjugate", (inside,):
                return _conjugate(inside, facts)
        return node

    def _call(self, name: str, args: list[Term]) -> Term:
        plain_name = name.rstrip("'")
        if (definition := self.definitions.get(plain_name)) and len(definition.parameters) == len(args):
            body, parameter = definition.body, Variable(definition.parameters[0])
            for _ in range(len(name) - len(plain_name)):
                body = apply("derivative", parameter, body, parameter)
            written_out = substitute(body, dict(zip(definition.parameters, args, strict=True)))
            if is_larger_than(written_out, MAX_TERM_SIZE):
                raise Unreadable
            return written_out
        counting = _COUNTING.get((name, len(args))) if name not in self.definitions else None
        if counting and all(isinstance(arg, Number) for arg in args) and value_or_none(apply("≥", args[0], args[-1])):
            return apply(counting, *args)
        if len(args) == 1 and self._is_factor(name, args[0]):
            return apply("beside", Variable(name), args[0])
        shown = [show(_evaluated(arg)) for arg in args]
        is_indexed = name.endswith("_") and len(args) == 1 and shown[0].isalnum()
        return Variable(name + shown[0] if is_indexed else f"{name}({', '.join(shown)})")

    def _is_factor(self, name: str, inside: Term) -> bool:
        """Whether `a(…)` is a product, and not a function's value."""
        if name[-1] in "_'" or name in self.definitions or not name[0].isalpha():
            return False
        if name in variables(inside) or (name in self.quantities and name not in "fgh"):
            return True
        return name not in "fghpqEFGHNPQRSTV" and len(name) == 1 and operator_of(inside) in ("+", "-")


def depends_unseen(term: Term, names: set[str]) -> bool:
    """Whether one of the names is hidden in a variable such as `f(k)` or `a_k`, where substitution cannot reach it."""
    hidden = (re.findall(r"[^\W\d_]+", re.sub(r"^[^(_]*", "", name)) for name in variables(term))
    return any(names.intersection(inside) for inside in hidden)


def _suggests_euler(term: Term) -> bool:
    powers = (arguments(part) for part in subterms(term) if operator_of(part) == "^")
    return bool(operators(term) & {"log", "common log"}) or any(
        base == Variable("e") and not isinstance(exponent, Number) for base, exponent in powers
    )


def _conjugate(term: Term, facts: Sequence[Fact]) -> Term:
    values = dict(pair for fact in reversed(facts) if (pair := binding(fact.formula)))
    term = substitute(term, {**values, "i": IMAGINARY})
    if variables(term) or IMAGINARY not in subterms(term):
        raise Unreadable  # it may be a segment, a mean or a string of digits
    return rewrite(term, lambda node: apply("neg", node) if node == IMAGINARY else node)


def _evaluated(term: Term) -> Term:
    number = value_or_none(term)
    return Number(number) if isinstance(number, int) and 0 <= number < 10**9 else term
