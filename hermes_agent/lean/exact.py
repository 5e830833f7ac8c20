"""Rewrites the roots, logarithms and sines of known numbers to exact values, each with its proof."""

import math
from fractions import Fraction

from hermes_agent.claims.integers import prime_factors
from hermes_agent.claims.terms import (
    EULER,
    FIELD_OPERATIONS,
    IMAGINARY,
    ONE,
    TWO,
    ZERO,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    fold,
    literal,
    operator_of,
    operators,
    subterms,
    variables,
)
from hermes_agent.claims.values import MAX_FACTORED, bits, close, is_exact, value, value_or_none
from hermes_agent.lean.algebra import PATIENT, derivation
from hermes_agent.lean.logic import divisor_factors
from hermes_agent.lean.syntax import COUNTING, Sort, Unstatable, atom, expression, is_natural, is_rational, typed

REAL, RATIONAL = Sort.REAL, Sort.RATIONAL
MAX_QUARTER_TURNS = 100
MAX_SHOWN_BITS = 400

_ROOT2, _ROOT3, _HALF = apply("root", TWO, TWO), apply("root", TWO, Number(3)), literal(Fraction(1, 2))


def _fifteenths(sign: str) -> Term:
    return apply("/", apply("*", _ROOT2, apply(sign, _ROOT3, ONE)), Number(4))


# The sines of 0°, 15°, … 90°, and the lemma for each angle below 90°.
_SINES = [ZERO, _fifteenths("-"), _HALF, apply("/", _ROOT2, TWO), apply("/", _ROOT3, TWO), _fifteenths("+"), ONE]
_ANGLES = ["zero", "fifteen", "thirty", "fortyFive", "sixty", "seventyFive"]


def as_fraction(number: object) -> Fraction | None:
    """The rational that a value appears to be."""
    if isinstance(number, int | Fraction):
        return Fraction(number)
    if (
        isinstance(number, float)
        and math.isfinite(number)
        and close(guess := Fraction(number).limit_denominator(10**4), number)
    ):
        return guess if guess or not number else None
    return None


def exact_term(number: object) -> Term | None:
    """A value as a short exact term, where it appears to have one."""
    if isinstance(number, complex):
        real, imaginary = exact_term(round(number.real, 13)), exact_term(round(abs(number.imag), 13))
        if real is None or imaginary is None or imaginary == ZERO:
            return real if imaginary == ZERO else None
        return apply("+" if number.imag > 0 else "-", real, apply("*", imaginary, IMAGINARY))
    fraction = as_fraction(number)
    if (
        fraction is None
        or bits(fraction) > MAX_SHOWN_BITS
        or (isinstance(number, float) and abs(number) * fraction.denominator**2 > 1e8)
    ):
        return None
    places = next((places for places in range(1, 7) if (fraction * 10**places).denominator == 1), 0)
    if fraction.denominator == 1 or not places or (fraction.denominator < 20 and abs(fraction) < 1):
        return literal(fraction)
    size = Number(int(abs(fraction) * 10**places), places)
    return apply("neg", size) if fraction < 0 else size


def _exponents(number: Fraction) -> dict[int, int] | None:
    if not number > 0 or max(number.numerator, number.denominator) > MAX_FACTORED:
        return None
    parts = ((number.numerator, 1), (number.denominator, -1))
    return {prime: sign * count for part, sign in parts for prime, count in prime_factors(part).items()}


class Rewriter:
    """Collects the tactics that bring a goal to a form which `grind` or `estimate` can finish."""

    def __init__(self, terms: list[Term], for_algebra: bool) -> None:
        self.tactics: list[str] = []
        self._for_algebra = for_algebra  # estimates need no normal form for roots
        self._done: dict[Term, Term] = {}
        self._said: set[str] = set()
        self._laws: dict[Term, str] = {}  # the equation that defines each root, with its proof
        # Roots of all orders are written in powers of the finest, so that they can be compared.
        self._order = math.lcm(*(order for term in terms for part in subterms(term) if (order := _order_of(part))))

    def rewritten(self, term: Term) -> Term:
        if not isinstance(term, Apply):
            return term
        if term not in self._done:
            self._done[term] = term
            self._done[term] = self._rewritten(term)
        return self._done[term]

    def by_algebra(self, left: Term, right: Term) -> str | None:
        """A proof that two rewritten terms are equal, if the four operations and the definitions of roots give one."""
        equation = apply("=", left, right)
        divisors = divisor_factors(equation, *self._laws)
        nonzero = [apply("≠", factor, ZERO) for factor in divisors if not operators(factor) <= FIELD_OPERATIONS]
        proofs = {fact: f"(show {atom(fact, REAL)} by estimate)" for fact in nonzero} | self._laws
        found = derivation(list(proofs), equation, PATIENT)
        return found.proof(proofs) if found else None

    def _rewritten(self, term: Apply) -> Term:
        if term.op in COUNTING and is_rational(term):
            return self._exact(term) if self._for_algebra else term
        kept = {"derivative": (0, 1), "^": (1,), "root": (0,)}.get(term.op, ())
        parts = (part if at in kept else self.rewritten(part) for at, part in enumerate(term.args))
        return self._exact(Apply(term.op, tuple(parts)))

    def _rewrite(self, old: Term, new: Term, proof: str) -> Term:
        self.tactics.append(f"try rewrite [show {typed(old, REAL)} = {expression(new, REAL)} from {proof}]")
        return new

    def _know(self, fact: str) -> None:
        if fact not in self._said:
            self._said.add(fact)
            self.tactics.append(f"have := {fact}")

    def _exact(self, term: Apply) -> Term:
        if term.op == "^" and not is_natural(term.args[1]) and not variables(term.args[1]):
            return self._power(term)
        if variables(term) or term.op not in COUNTING | {"real floor", "root", "log", "sin", "cos", "abs"}:
            return term
        number = value(term)
        if term.op in COUNTING and is_rational(term):
            casts = ", ".join(f"ofRat_nat {part}" for part in {abs(number.numerator), number.denominator})
            proof = (
                f"by rewrite [show {typed(term, RATIONAL)} = {expression(literal(number), RATIONAL)} by decide +kernel]"
            )
            return self._rewrite(term, literal(number), f"{proof}; simp only [ofRat_div, ofRat_neg, {casts}]")
        if term.op == "real floor":
            return self._floor(term, number)
        if term.op == "abs" and not close(number, 0):
            inside = term.args[0]
            if value(inside) > 0:
                return self._rewrite(term, inside, "if_pos (by estimate)")
            return self._rewrite(term, apply("neg", inside), "if_neg (Std.not_le.mpr (by estimate))")
        if term.op in ("sin", "cos"):
            return self._angle(term)
        if term.op == "log":
            return self._log(term)
        is_odd = term.op == "root" and number < 0  # which has no bounds
        return self._root(term) if term.op == "root" and (self._for_algebra or is_odd) else term

    def _power(self, term: Apply) -> Term:
        base, exponent = term.args[0], Fraction(value(term.args[1]))
        n, d = abs(exponent.numerator), exponent.denominator
        raised: Term = apply("^", base if d == 1 else apply("root", Number(d), base), Number(n))
        proof = f"power_eq {str(exponent < 0).lower()} {n} {d} (by decide +kernel)"
        return self.rewritten(self._rewrite(term, apply("/", ONE, raised) if exponent < 0 else raised, proof))

    def _floor(self, term: Apply, number: int) -> Term:
        cast = f"simp only [ofRat_neg, ofRat_nat {abs(number)}]"
        is_reached = close(value(term.args[0]), number) and "log" in operators(term.args[0])
        below = f"by {cast}; apply Std.le_of_eq; grind" if is_reached else "by estimate"
        bounded = f"Reals.floor_eq {typed(literal(number), RATIONAL)} (by decide +kernel) ({below}) (by estimate)"
        return self._rewrite(term, literal(number), f"({bounded}).trans (by {cast})")

    def _root(self, term: Apply) -> Term:
        index, radicand = int(value(term.args[0])), term.args[1]
        number = as_fraction(value(radicand))
        exponents = _exponents(abs(number)) if number else None
        if number == 0:
            return self._as_root(term, ZERO)
        if number is None or exponents is None:
            self._know_root(term)
            return term
        whole, factors = Fraction(1), []
        for prime, count in exponents.items():
            outside, inside = divmod(count, index)
            whole *= Fraction(prime) ** outside
            if inside:
                finest = apply("root", Number(self._order), Number(prime))
                self._know_root(finest)
                power = inside * self._order // index
                factors.append(finest if power == 1 else apply("^", finest, Number(power)))
        size = fold("*", factors if factors and whole == 1 else [literal(whole), *factors])
        return term if size == term else self._as_root(term, size if number > 0 else apply("neg", size))

    def _as_root(self, root: Apply, new: Term) -> Term:
        index, radicand = root.args
        is_negative = operator_of(new) == "neg"
        base, power = (apply("neg", part) if is_negative else part for part in (new, radicand))
        equal = self.by_algebra(apply("^", base, index), power) or "by grind"
        lemma = "root_eq_of_odd" if is_negative else "root_eq"
        return self._rewrite(root, new, f"{lemma} (by decide) (by estimate) (by exact {equal})")

    def _know_root(self, root: Apply) -> None:
        index, radicand = expression(root.args[0], REAL), typed(root.args[1], REAL)
        law = apply("=", apply("^", root, root.args[0]), root.args[1])
        if law not in self._laws:
            self._laws[law] = name = f"root{len(self._laws)}"
            proof = f"(Reals.root_spec (n := {index}) (x := {radicand}) (by decide) (by estimate)).2"
            self.tactics.append(f"have {name} := {proof}")

    def _angle(self, term: Apply) -> Term:
        steps = value(term.args[0]) * 12 / math.pi
        if abs(steps) > 6 * MAX_QUARTER_TURNS:
            raise Unstatable
        if not close(steps, round(steps)):
            return term
        quarters, rest = divmod(abs(round(steps)), 6)
        sine, cosine = _SINES[rest], _SINES[6 - rest]
        for _ in range(quarters % 4):
            sine, cosine = cosine, apply("neg", sine)
        if steps < 0:
            sine = apply("neg", sine)
        angle = f"(Angle.{_ANGLES[rest]} (R := ℝ)){'.quarter' * quarters}{'.neg' * (steps < 0)}"
        known = f"Angle {typed(term.args[0], REAL)} {typed(sine, REAL)} {typed(cosine, REAL)}"
        proof = f"(show {known} from {angle}.congr (by grind)).{1 if term.op == 'sin' else 2}"
        return self.rewritten(self._rewrite(term, sine if term.op == "sin" else cosine, proof))

    def _log(self, term: Apply) -> Term:
        inside = term.args[0]
        if operator_of(inside) == "^" and bits(value(inside)) > MAX_SHOWN_BITS and value(arguments(inside)[0]) > 0:
            base, exponent = arguments(inside)
            new = apply("*", exponent, apply("log", base))
            return self.rewritten(self._rewrite(term, new, "log_pow (by estimate) _"))
        factors = self._log_factors(inside)
        if factors is None and not 1e-50 < value(inside) < 1e50:
            raise Unstatable
        if factors is None:
            return term
        power, exponents = factors
        chain, parts = "HasLog.one", list[Term]()
        for base, count in exponents.items():
            known = (
                "(HasLog.euler (by estimate))" if base == EULER else f"(HasLog.self {typed(base, REAL)} (by estimate))"
            )
            chain = f"({chain}.mul ({known}.pow {abs(count)}){'.inv' * (count < 0)})"
            share = literal(Fraction(count, power))
            parts.append(share if base == EULER else apply("*", share, apply("log", base)))
            if base != EULER:
                self._know(f"log_pos (x := {typed(base, REAL)}) (by estimate)")
        if exponents == {inside: 1} and inside != EULER:
            return term
        if EULER in exponents:
            self._know("show (Reals.e : ℝ) ≠ 0 by estimate")
        return self._rewrite(
            term, fold("+", parts or [ZERO]), f"HasLog.of_pow {power} {chain} (by estimate) (by grind) (by grind)"
        )

    def _log_factors(self, inside: Term) -> tuple[int, dict[Term, int]] | None:
        """A power of the number that is a product of powers of primes, or of e."""
        number = value(inside)
        if "e" in operators(inside):
            exponent = as_fraction(math.log(number))
            return None if exponent is None else (exponent.denominator, {EULER: exponent.numerator})
        for power in (1, self._order) if self._for_algebra else (1,):
            rational = as_fraction(number**power) if self._for_algebra or not operators(inside) & {"root"} else None
            if rational and (exponents := _exponents(rational)) is not None:
                return power, {Number(prime): count for prime, count in exponents.items()}
        return None


def _order_of(term: Term) -> int | None:
    op, args = operator_of(term), arguments(term)
    if op in ("sin", "cos"):
        return 2
    number = value_or_none(args[op == "^"]) if op in ("root", "^") else None
    return None if number is None or not is_exact(number) else int(number.denominator if op == "^" else number)
