"""Evaluates terms in Python. The result is only ever a guess that tells Lean what to check."""

import cmath
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from hermes_agent.claims.integers import divisor_count, is_prime, root_below, totient
from hermes_agent.claims.terms import (
    BINDERS,
    ONE,
    ZERO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    fold,
    is_larger_than,
    literal,
    operator_of,
    substitute,
    subterms,
    variables,
)

# Ints and fractions are exact. Floats and complex numbers stand for irrational values.
Value = Any
Point = Mapping[str, Term]

MAX_BITS = 200_000
MAX_TERMS = 3_000
LONG_SUM = 100
MAX_DERIVATIVE_SIZE = 3_000
MAX_DEGREE = 60
MAX_FACTORED = 10**30
NOWHERE: Point = MappingProxyType({})


class NoValue(Exception):
    """The term is undefined, too large, or of a kind that cannot be evaluated. The message says which."""


def is_exact(number: Value) -> bool:
    return type(number) is int or type(number) is Fraction


def bits(number: Value) -> int:
    if type(number) is int:
        return number.bit_length() + 1
    return number.numerator.bit_length() + number.denominator.bit_length() if type(number) is Fraction else 0


def whole(number: Value, least: float = -math.inf, most: float = math.inf) -> int:
    if not is_exact(number) or number.denominator != 1 or number < least:
        raise NoValue("it is undefined")
    if number > most:
        raise NoValue("a number is too large")
    return int(number)


def divide(top: Value, bottom: Value) -> Value:
    if not is_exact(top) or not is_exact(bottom):
        return top / (0 if abs(bottom) < 1e-14 else bottom)
    return top // bottom if top % bottom == 0 else Fraction(top, bottom)


def root(index: Value, radicand: Value) -> Value:
    index = whole(index, 1, 100)
    if radicand < 0:
        if index % 2 == 0:
            raise NoValue("it takes an even root of a negative number")
        return -root(index, -radicand)
    if is_exact(radicand):
        guess = Fraction(*(root_below(index, part) for part in radicand.as_integer_ratio()))
        if guess**index == radicand:
            return guess
    return radicand ** (1 / index)


def power(base: Value, exponent: Value) -> Value:
    if base == 0 and exponent == 0:
        raise NoValue("0^0 depends on convention")
    if not is_exact(exponent):
        return math.pow(base, exponent)
    if exponent.denominator != 1:
        base, exponent = root(exponent.denominator, base), exponent.numerator
    if (max(bits(base), 3) - 2) * abs(exponent) > MAX_BITS:
        raise NoValue("a number is too large")
    return base ** int(exponent) if exponent >= 0 else divide(1, base ** int(-exponent))


def _factor_count(n: Value, k: Value) -> int:
    return whole(k, 0, min(MAX_TERMS, MAX_BITS // bits(n)))


def close(left: Value, right: Value) -> bool:
    if is_exact(left) and is_exact(right):
        return bool(left == right)
    return cmath.isclose(left, right, rel_tol=1e-11, abs_tol=1e-12)


def floor(number: Value) -> int:
    nearest = round(number)
    return int(nearest if close(number, nearest) else math.floor(number))


OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: _bounded(a * b),
    "/": lambda a, b: _bounded(divide(a, b)),
    "^": power,
    "neg": operator.neg,
    "root": root,
    "abs": abs,
    "max": max,
    "min": min,
    "floor": floor,
    "real floor": floor,
    "ceil": lambda x: -floor(-x),
    "mod": lambda x, m: whole(x) % whole(m, 1),
    "gcd": lambda a, b: math.gcd(whole(a), whole(b)),
    "lcm": lambda a, b: math.lcm(whole(a), whole(b)),
    "factorial": lambda n: math.factorial(whole(n, 0, MAX_TERMS)),
    "choose": lambda n, k: math.comb(whole(n, 0), _factor_count(n, k)),
    "permutations": lambda n, k: math.perm(whole(n, 0), _factor_count(n, k)),
    "totient": lambda n: totient(whole(n, 1, 10 * MAX_TERMS)),
    "divisorCount": lambda n: divisor_count(whole(n, 1, 10 * MAX_TERMS)),
    "log": math.log,
    "sin": math.sin,
    "cos": math.cos,
    "π": lambda: math.pi,
    "e": lambda: math.e,
    "i": lambda: 1j,
    "about": float,
    "=": close,
    "≠": lambda a, b: not close(a, b),
    "<": lambda a, b: a < b and not close(a, b),
    ">": lambda a, b: a > b and not close(a, b),
    "≤": lambda a, b: a < b or close(a, b),
    "≥": lambda a, b: a > b or close(a, b),
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
    "integer": lambda x: is_exact(x) and x.denominator == 1,
    "prime": lambda n: is_prime(whole(n, most=MAX_FACTORED)),
    "divides": lambda d, n: whole(n) % whole(d) == 0,
    "congruent": lambda a, b, m: (whole(a) - whole(b)) % whole(m, 1) == 0,
}


def value(term: Term, point: Point = NOWHERE) -> Value:
    """The term's value, or a formula's truth, with its variables at `point`."""
    try:
        return _value(term, point)
    except ZeroDivisionError:
        raise NoValue("it divides by zero") from None
    except OverflowError:
        raise NoValue("a number is too large") from None
    except ValueError, TypeError:
        raise NoValue("it is undefined") from None
    except KeyError as missing:
        raise NoValue(f"{missing.args[0]} has no known value") from None


def value_or_none(term: Term, point: Point = NOWHERE) -> Value | None:
    try:
        return value(term, point)
    except NoValue:
        return None


def _value(term: Term, point: Point) -> Value:
    if isinstance(term, Number):
        return Fraction(term.digits, 10**term.places) if term.places else term.digits
    if isinstance(term, Variable):
        return _coordinate(point[term.name])
    op, args = term
    if len(args) == 2:  # most are, and a list of arguments is slow to make
        return OPERATIONS[op](_value(args[0], point), _value(args[1], point))
    if op in BINDERS:
        return _bound_value(term, point)
    return OPERATIONS[op](*[_value(argument, point) for argument in args])


@lru_cache(maxsize=8192)
def _coordinate(term: Term) -> Value:
    return _value(term, NOWHERE)


def _bounded(number: Value) -> Value:
    if bits(number) > MAX_BITS:
        raise NoValue("a number is too large")
    return number


def _bound_value(term: Apply, point: Point) -> Value:
    bound, body, *limits = term.args
    assert isinstance(bound, Variable)
    if term.op == "derivative":
        return _value(substitute(differentiate(body, bound), {bound.name: limits[0]}), point)
    if term.op == "integral":
        primitive = antiderivative(body, bound)
        return _value(apply("-", *(substitute(primitive, {bound.name: limit}) for limit in limits[::-1])), point)
    if not point and is_long_polynomial_sum(term):
        return _value(substitute(antidifference(body, bound, limits[0]), {bound.name: limits[1]}), point)
    first, last = (whole(_value(limit, point)) for limit in limits)
    # Nested sums share the limit, so that their product stays within it.
    inner = sum(operator_of(part) in BINDERS for part in subterms(body))
    if (last - first + 1) ** (inner + 1) > MAX_TERMS:
        raise NoValue("it has too many terms")
    if last < first - 1:
        raise NoValue("it is undefined")
    combine, total = (operator.add, 0) if term.op == "sum" else (operator.mul, 1)
    for index in range(first, last + 1):
        total = _bounded(combine(total, _value(substitute(body, {bound.name: literal(index)}), point)))
    return total


def is_long_polynomial_sum(term: Apply) -> bool:
    index, body, first, last = term.args
    assert isinstance(index, Variable)
    try:
        return (
            term.op == "sum"
            and whole(value(last)) - whole(value(first)) > LONG_SUM
            and as_polynomial(body, index) is not None
        )
    except NoValue:
        return False


def differentiate(polynomial: Term, variable: Variable) -> Term:
    def slope(term: Term) -> Term:
        match term:
            case _ if variable.name not in variables(term):
                return ZERO
            case Variable():
                return ONE
            case Apply("+" | "-" | "neg" as op, args):
                return apply(op, *map(slope, args))
            case Apply("*", (a, b)):
                return apply("+", apply("*", slope(a), b), apply("*", a, slope(b)))
            case Apply("/", (a, b)) if variable.name not in variables(b):
                return apply("/", slope(a), b)
            case Apply("^", (a, Number(1, 0))):
                return slope(a)
            case Apply("^", (a, Number(n, 0))) if n > 1:
                return apply("*", apply("*", Number(n), apply("^", a, Number(n - 1))), slope(a))
            case Apply("derivative", (bound, body, at)) if bound == at == variable:
                return slope(differentiate(body, variable))
        raise NoValue("only polynomials are differentiated")

    if is_larger_than(result := slope(polynomial), MAX_DERIVATIVE_SIZE):
        raise NoValue("a derivative is too large")
    return result


def as_polynomial(term: Term, variable: Variable) -> Any:
    """A polynomial in one variable, with rational coefficients."""
    from flint import fmpq, fmpq_poly

    match term:
        case _ if term == variable:
            return fmpq_poly([0, 1])
        case _ if not variables(term) and is_exact(constant := value(term)):
            return fmpq_poly([fmpq(*constant.as_integer_ratio())])
        case Apply("+" | "-" | "*" | "neg" as op, args):
            return OPERATIONS[op](*(as_polynomial(part, variable) for part in args))
        case Apply("/", (top, bottom)) if not variables(bottom):
            return as_polynomial(top, variable) * as_polynomial(apply("/", ONE, bottom), variable)
        case Apply("^", (base, Number(n, 0))) if (inner := as_polynomial(base, variable)).degree() * n <= MAX_DEGREE:
            return inner**n
    raise NoValue("it is not a polynomial with rational coefficients")


def antiderivative(polynomial: Term, variable: Variable) -> Term:
    return _as_term(as_polynomial(polynomial, variable).integral(), variable)


def antidifference(polynomial: Term, index: Variable, first: Term) -> Term:
    """The sum of a polynomial from `first` up to the index, by Bernoulli polynomials."""
    from flint import fmpq_poly

    total = fmpq_poly([])
    for degree, coefficient in enumerate(as_polynomial(polynomial, index).coeffs()):
        total += fmpq_poly.bernoulli_poly(degree + 1) * coefficient / (degree + 1)
    return _as_term(total(fmpq_poly([1, 1])) - total(whole(value(first))), index)


def _as_term(polynomial: Any, variable: Variable) -> Term:
    coefficients = enumerate(Fraction(int(c.p), int(c.q)) for c in polynomial.coeffs())
    monomials: list[Term] = [apply("*", literal(c), apply("^", variable, Number(n))) for n, c in coefficients if c]
    return fold("+", monomials or [ZERO])
