"""Solves polynomial equations over the reals, by resultants and back-substitution."""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from hermes_agent.claims.polynomials import Polynomial, Ring, atoms, fraction, rational, simplified
from hermes_agent.claims.terms import (
    TWO,
    Apply,
    Number,
    Term,
    apply,
    is_larger_than,
    literal,
    show,
    variables,
)
from hermes_agent.claims.values import NoValue, Point, close, is_exact, value, value_or_none

# A free variable takes a value from each row in turn. Small positive integers come first: they make the
# plainest counterexamples, and are legal whatever the writer meant the variable to range over.
SAMPLES: tuple[tuple[int | Fraction, ...], ...] = (
    (2, 3, 4, 5, 6, 7, 8),
    (9, 10, 11, 12, 13, 14, 15, 17, 19, 22, 23),
    (-7, -5, -4, -3, -2, -14, -15, -6, -9, -11, -13, -8, -10),
    tuple(Fraction(n, 23) for n in range(2, 19)),
)
MAX_ELIMINATION_DEGREE = 24
MAX_ELIMINATION_SIZE = 120
MAX_BRANCHES = 12
MAX_POINTS = 8
MAX_VALUE_SIZE = 80

_SAMPLE_TERMS = [[literal(number) for number in row] for row in SAMPLES]

# The unknowns in order of elimination, each with the polynomial that fixes it.
Triangle = list[tuple[int, Polynomial]]


def sample(name: str, row: int) -> Term:
    place = ord(name) if len(name) == 1 else zlib.crc32(name.encode())
    return _SAMPLE_TERMS[row][place % len(SAMPLES[row])]


class System:
    """The differences are zero. They are one choice among the alternatives of the equations."""

    def __init__(self, differences: Iterable[Term], equations: tuple[Term, ...]) -> None:
        # A root or an absolute value of an unknown is one more unknown, with an equation that defines it.
        pending, defined = list(differences), set()
        for difference in pending:
            for atom in atoms(difference):
                if isinstance(atom, Apply) and variables(atom) and atom not in defined:
                    defined.add(atom)
                    pending.append(_definition(atom))
        self.equations, self.names = equations, sorted(variables(*equations))
        self.ring = Ring(pending)
        self.unknowns = {index: show(atom) for index, atom in enumerate(self.ring.atoms) if variables(atom)}
        quotients = [self.ring.quotient(difference) for difference in pending]
        self.polynomials = [top for top, _ in quotients]
        # Only there can elimination bring in no false solutions.
        self.is_linear = (
            len(self.unknowns) == len(self.ring.atoms)
            and all(top.total_degree() <= 1 and bottom.is_constant() for top, bottom in quotients)
            and not defined
        )

    def branches(self) -> list["Branch"]:
        return [
            Branch(self, triangle) for triangle in itertools.islice(self._triangular(self.polynomials), MAX_BRANCHES)
        ]

    def _triangular(self, polynomials: list[Polynomial]) -> Iterator[Triangle]:
        if any(p.is_constant() and not p.is_zero() for p in polynomials):
            return
        live = sorted((p for p in polynomials if self._unknowns_of(p)), key=lambda p: (p.total_degree(), len(p)))
        if not live:
            yield []
            return
        first, *rest = live
        factors = [first] if first.total_degree() == 1 else [factor for factor, _ in first.factor()[1]]
        for factor in factors:
            if unknowns := self._unknowns_of(factor):
                index = min(unknowns, key=lambda i: (factor.degrees()[i], factor.derivative(i).total_degree()))
                for chain in self._triangular([_eliminate(factor, other, index) for other in rest]):
                    yield [(index, factor), *chain]

    def _unknowns_of(self, polynomial: Polynomial) -> list[int]:
        degrees = polynomial.degrees()
        return [index for index in self.unknowns if degrees[index] > 0]

    def roots(self, polynomial: Polynomial, index: int, point: Point, row: int) -> list[Term]:
        """The values of one unknown, given those of the others."""
        others = {other: point[self.unknowns[other]] for other in self._unknowns_of(polynomial) if other != index}
        numbers = {other: value(term) for other, term in others.items()}
        exact = {other: rational(number) for other, number in numbers.items() if is_exact(number)}
        polynomial = polynomial.subs(exact) if exact else polynomial
        degrees = polynomial.degrees()
        if degrees[index] == sum(degrees) == 1:
            slope, *constant = polynomial.coeffs()
            return [literal(-fraction(sum(constant) / slope))]
        stand_ins = {self.ring.atoms[other]: term for other, term in others.items()}
        parts = self.ring.coefficients(polynomial, index)
        coefficients = [_tidy(self.ring.term(part, stand_ins)) for part in parts]
        while coefficients and close(value(coefficients[-1]), 0):
            coefficients.pop()
        if not coefficients:
            return [sample(self.unknowns[index], row)]
        return _real_roots(tuple(coefficients))


class Branch:
    """One part of a system's solutions. Its points are found on demand, since the first often settles a claim."""

    def __init__(self, system: System, triangle: Triangle) -> None:
        self._system, self._triangle = system, triangle
        self._free = {*system.names, *system.unknowns.values()} - {system.unknowns[index] for index, _ in triangle}
        self._found: dict[int, list[Point]] = {}

    def points(self, row: int) -> list[Point]:
        """Those where each free variable has its sample from the row."""
        row = row if self._free else 0
        if row not in self._found:
            self._found[row] = self._solved(row)
        return self._found[row]

    def _solved(self, row: int) -> list[Point]:
        system = self._system
        points: list[Point] = [{name: sample(name, row) for name in self._free}]
        for index, polynomial in reversed(self._triangle):
            found = ((point, root) for point in points for root in system.roots(polynomial, index, point, row))
            points = [{**point, system.unknowns[index]: root} for point, root in itertools.islice(found, MAX_POINTS)]
        return [
            {name: point[name] for name in system.names}
            for point in points
            if system.is_linear or all(value_or_none(equation, point) for equation in system.equations)
        ]


def _definition(atom: Apply) -> Term:
    match atom:
        case Apply("root", (index, radicand)) if not variables(index):
            return apply("-", apply("^", atom, index), radicand)
        case Apply("abs", (inside,)):
            return apply("-", apply("^", atom, TWO), apply("^", inside, TWO))
    raise NoValue("the equation is not algebraic")


def _eliminate(pivot: Polynomial, other: Polynomial, index: int) -> Polynomial:
    if other.degrees()[index] == 0:
        return other
    if pivot.total_degree() * other.total_degree() > MAX_ELIMINATION_DEGREE or len(other) > MAX_ELIMINATION_SIZE:
        raise NoValue("the system is too large")
    return pivot.resultant(other, index)


@lru_cache(maxsize=1024)
def _tidy(term: Term) -> Term:
    number = value(term)
    if is_exact(number):
        return literal(number)
    if is_larger_than(term, MAX_VALUE_SIZE):
        raise NoValue("a solution is too long")
    return simplified(term)


@lru_cache(maxsize=1024)
def _real_roots(coefficients: tuple[Term, ...]) -> list[Term]:
    from flint import fmpq_poly

    numbers = [value(coefficient) for coefficient in coefficients]
    if len(coefficients) <= 3:
        return _by_formula(list(coefficients))
    if not all(map(is_exact, numbers)):
        raise NoValue("the equation's degree is too high")
    roots: list[Term] = []
    for factor, _ in fmpq_poly([*map(rational, numbers)]).factor()[1]:
        # Moved so that its roots add up to zero, it may be linear or quadratic in a power, as (x + 1)⁵ - 2 is.
        middle = -factor[factor.degree() - 1] / factor[factor.degree()] / factor.degree()
        inner, order = (factor, 1) if factor.degree() <= 2 else factor(fmpq_poly([middle, 1])).deflation()
        if inner.degree() <= 2:
            powers = _by_formula([literal(fraction(coefficient)) for coefficient in inner.coeffs()])
            moved = (
                apply("+", root, literal(fraction(middle))) for power in powers for root in _nth_roots(order, power)
            )
            roots += powers if order == 1 else map(_tidy, moved)
        else:
            counted: list[Any] = factor.complex_roots()
            real = [float(root.real) for root, _ in counted if root.imag == 0]
            roots += [apply("about", literal(Fraction(root))) for root in real]
    return roots


def _nth_roots(order: int, power: Term) -> list[Term]:
    is_negative = value(power) < 0
    size = apply("root", Number(order), _tidy(apply("neg", power)) if is_negative else power)
    if order % 2:
        return [apply("neg", size) if is_negative else size]
    return [] if is_negative else [size, apply("neg", size)]


def _by_formula(coefficients: list[Term]) -> list[Term]:
    match coefficients:
        case [b, a]:
            return [_tidy(apply("/", apply("neg", b), a))]
        case [c, b, a]:
            middle = _tidy(apply("/", apply("neg", b), apply("*", TWO, a)))
            spread = _tidy(apply("-", apply("^", middle, TWO), apply("/", c, a)))
            if isinstance(value(spread), complex) or value(spread) < 0:
                return []
            return [_tidy(apply(sign, middle, apply("root", TWO, spread))) for sign in "+-"]
    return []
