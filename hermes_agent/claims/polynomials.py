"""Terms as quotients of polynomials, for guessing solutions and finding certificates."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from hermes_agent.claims.terms import FIELD_OPERATIONS, ONE, ZERO, Apply, Number, Term, Variable, apply, fold, literal
from hermes_agent.claims.values import MAX_DEGREE, NoValue, is_exact, value, value_or_none

# python-flint's fmpq_mpoly and fmpq. It is slow to import, and plain arithmetic does without it.
Polynomial = Any
Rational = Any

MAX_MONOMIALS = 2_000


def fraction(number: Rational) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def rational(number: int | Fraction) -> Rational:
    from flint import fmpq

    return fmpq(*number.as_integer_ratio())


def whole_exponent(term: Apply) -> int | None:
    if isinstance(exponent := term.args[1], Number) and not exponent.places:
        return exponent.digits
    return int(value(term.args[1])) if value_or_none(apply("integer", term.args[1])) else None


def _is_operation(term: Apply) -> bool:
    return term.op in FIELD_OPERATIONS and (term.op != "^" or whole_exponent(term) is not None)


@lru_cache(maxsize=2048)
def atoms(term: Term) -> tuple[Term, ...]:
    """The largest parts of a term that are neither rational numbers nor built by field operations."""
    found, pending = list[Term](), [term]
    while pending:
        part = pending.pop()
        if isinstance(part, Apply) and _is_operation(part):
            pending += part.args[:1] if part.op == "^" else part.args[::-1]
        elif isinstance(part, Variable) or (isinstance(part, Apply) and not is_exact(value_or_none(part))):
            found.append(part)
    return tuple(dict.fromkeys(found))


class Ring:
    """Polynomials whose generators are the atoms of some terms."""

    def __init__(self, terms: Iterable[Term]) -> None:
        from flint import fmpq_mpoly_ctx

        self.atoms = list(dict.fromkeys(atom for term in terms for atom in atoms(term)))
        self.context = fmpq_mpoly_ctx.get(("x", max(len(self.atoms), 1)), "deglex")
        self.one = self.context.constant(1)
        self.generators = dict(zip(self.atoms, self.context.gens(), strict=False))

    def quotient(self, term: Term) -> tuple[Polynomial, Polynomial]:
        """The numerator and denominator, in lowest terms."""
        top, bottom = self._quotient(term)
        if bottom.is_zero():
            raise NoValue("it divides by zero")
        common = bottom if bottom.is_constant() else top.gcd(bottom)
        return top / common, bottom / common

    def _quotient(self, term: Term) -> tuple[Polynomial, Polynomial]:
        one = self.one
        if isinstance(term, Number) and not term.places:
            return one * term.digits, one
        if not isinstance(term, Apply) or not _is_operation(term):
            return self.generators[term] if term in self.generators else one * rational(value(term)), one
        a, b = self._quotient(term.args[0])
        if term.op == "neg":
            return -a, b
        if term.op == "^":
            n = whole_exponent(term) or 0
            if a.is_constant() and b.is_constant():
                return one * rational(value(term)), one
            _limit(abs(n) * max(a.total_degree(), b.total_degree(), 1), 0)
            _limit(0, math.comb(max(len(a), len(b)) + abs(n) - 1, abs(n)))
            return (a**n, one if b is one else b**n) if n >= 0 else (b**-n, a**-n)
        c, d = self._quotient(term.args[1])
        if term.op == "/":
            c, d = d, c
        elif b is one and d is one and term.op != "*":  # the usual case, which no limit need guard
            return a + c if term.op == "+" else a - c, one
        top = a * c if term.op in "*/" else a * d + c * b if term.op == "+" else a * d - c * b
        bottom = one if b is one and d is one else b * d
        _limit(max(top.total_degree(), bottom.total_degree()), max(len(top), len(bottom)))
        return top, bottom

    def term(self, polynomial: Polynomial, stand_ins: Mapping[Term, Term] | None = None) -> Term:
        generators = [(stand_ins or {}).get(atom, atom) for atom in self.atoms]
        total: Term = ZERO
        for exponents, coefficient in polynomial.terms():
            factors = [
                atom if exponent == 1 else apply("^", atom, Number(int(exponent)))
                for atom, exponent in zip(generators, exponents, strict=False)
                if exponent
            ]
            first = total is ZERO
            size = literal(fraction(coefficient if first else abs(coefficient)))
            monomial = fold("*", factors if factors and size == ONE else [size, *factors])
            total = monomial if first else apply("+" if coefficient > 0 else "-", total, monomial)
        return total

    def coefficients(self, polynomial: Polynomial, index: int) -> list[Polynomial]:
        """The coefficients of one generator's powers, lowest first."""
        parts: list[dict[tuple[int, ...], Rational]] = [{} for _ in range(polynomial.degrees()[index] + 1)]
        for exponents, coefficient in polynomial.terms():
            parts[exponents[index]][(*exponents[:index], 0, *exponents[index + 1 :])] = coefficient
        return [self.context.from_dict(part) for part in parts]


def _limit(degree: int, monomials: int) -> None:
    if degree > MAX_DEGREE or monomials > MAX_MONOMIALS:
        raise NoValue("a polynomial is too large")


def simplified(term: Term) -> Term:
    """The term multiplied out and collected."""
    ring = Ring([term])
    top, bottom = ring.quotient(term)
    return ring.term(top) if bottom.is_one() else apply("/", ring.term(top), ring.term(bottom))
