"""Proofs by `lean/Hermes/Algebra.lean`: Python finds the multipliers, and the kernel multiplies out."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from hermes_agent.claims.polynomials import Polynomial, Ring
from hermes_agent.claims.terms import (
    ONE,
    ZERO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    disjuncts,
    fold,
    operator_of,
    subterms,
    variables,
)
from hermes_agent.lean.logic import divisor_factors
from hermes_agent.lean.multipliers import multipliers
from hermes_agent.lean.syntax import Sort, Unstatable, is_natural, typed

# So many products of monomials, of which the kernel does about one in a millisecond.
QUICK, PATIENT = 150, 800
MAX_EXPONENT = 30
MAX_GUARD_POWER = 3

_CONSTRUCTORS = {"+": "Term.add", "-": "Term.sub", "*": "Term.mul", "/": "Term.div", "neg": "Term.neg"}
_CONSTRUCTORS |= {"=": "Formula.eq", "or": "Formula.or"}


class Derivation(NamedTuple):
    claim: Term  # each operator is a constructor in Lean
    atoms: tuple[Term, ...]  # what the claim's variables stand for
    used: tuple[Term, ...]  # the premises that it takes, in order

    @property
    def words(self) -> str:
        """For the worker's fast path, which proves it for any values of the atoms."""
        return " ".join(operator_of(part) or _source(part) for part in subterms(self.claim))

    def proof(self, proofs: Mapping[Term, str]) -> str:
        """`proofs` has that of each premise."""
        atoms = ", ".join(typed(atom, Sort.REAL) for atom in self.atoms)
        checked = f"Algebra.sound {_source(self.claim)} (by decide +kernel) (Algebra.table (R := ℝ) [{atoms}])"
        return " ".join([checked, *(proofs[premise] for premise in self.used)])


def derivation(premises: Sequence[Term], conclusion: Term, effort: int = QUICK) -> Derivation | None:
    """It uses the premises that are equations or say that a term is not zero. Roots and the like are mere atoms."""
    nonzero = [premise for premise in premises if operator_of(premise) == "≠" and arguments(premise)[1] == ZERO]
    equations = list(filter(_is_equations, premises))
    if not _is_equations(conclusion):
        return None
    atoms: dict[Term, Variable] = {}
    goal, *given = (_abstracted(formula, atoms) for formula in (conclusion, *equations))
    divisors = [_abstracted(arguments(premise)[0], atoms) for premise in nonzero]
    if any(variables(factor) and factor not in divisors for factor in divisor_factors(goal, *given)):
        return None
    try:
        found = _Expansion(Ring(atoms.values()), effort).multipliers(goal, given, divisors)
    except Unstatable:
        return None
    claim = apply("Claim.goal", _constructed(goal), _constructed(found[0]))
    for equation, multiplier in reversed([*zip(given, found[1:], strict=True)]):
        claim = apply("Claim.given", _constructed(equation), _constructed(multiplier), claim)
    for divisor in reversed(divisors):
        claim = apply("Claim.nonzero", _constructed(divisor), claim)
    return Derivation(claim, tuple(atoms), (*nonzero, *equations))


def _is_equations(formula: Term) -> bool:
    return all(operator_of(option) == "=" for option in disjuncts(formula))


def _abstracted(term: Term, atoms: dict[Term, Variable]) -> Term:
    """The term with a numbered variable for each part that the four operations and small powers do not make."""
    match term:
        case Number():
            return term
        case Apply("^", (base, Number(n) as exponent)) if is_natural(exponent) and n <= MAX_EXPONENT:
            return apply("^", _abstracted(base, atoms), exponent)
        case Apply(op, args) if op in _CONSTRUCTORS:
            return apply(op, *(_abstracted(part, atoms) for part in args))
    return atoms.setdefault(term, Variable(str(len(atoms))))


class _Expansion:
    """Multiplies out as the kernel will, and gives up where that would take it too long."""

    def __init__(self, ring: Ring, effort: int) -> None:
        self.ring, self.effort = ring, effort

    def multipliers(self, goal: Term, given: list[Term], divisors: list[Term]) -> list[Term]:
        """That of the goal, and then those of the given equations, with whole coefficients."""
        guard = fold("*", divisors or [ONE])
        top, tops = self.quotient(goal)[0], [self.quotient(equation)[0] for equation in given]
        goals = [top]
        if given and divisors:
            factor = self.quotient(guard)[0]
            goals += [top * factor**power for power in range(1, MAX_GUARD_POWER + 1)]
        if (found := multipliers(goals, tops)) is None:
            raise Unstatable
        power, parts = found
        self.spend(sum(len(part) * len(other) for part, other in zip(parts, tops, strict=True)) + len(goals[power]))
        scale = math.lcm(*(int(coefficient.q) for part in parts for coefficient in part.coeffs()))
        own = apply("*", Number(scale), apply("^", guard, Number(power))) if power else Number(scale)
        return [own, *(self.ring.term(part * scale) for part in parts)]

    def quotient(self, term: Term) -> tuple[Polynomial, Polynomial]:
        """As `Term.quotient` has it, with nothing cancelled. That of a formula is that of its `gap`."""
        one = self.ring.one
        if isinstance(term, Number):
            return one * term.digits, one * 10**term.places
        if isinstance(term, Variable):
            return self.ring.generators[term], one
        a, b = self.quotient(term.args[0])
        match term:
            case Apply("neg"):
                return -a, b
            case Apply("^", (_, Number(n))):
                return reduce(self.times, [a] * n, one), reduce(self.times, [b] * n, one)
        c, d = self.quotient(term.args[1])[:: -1 if term.op == "/" else 1]
        if term.op in ("+", "-", "="):
            return self.times(a, d) + self.times(c if term.op == "+" else -c, b), self.times(b, d)
        return self.times(a, c), self.times(b, d)

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.spend(0 if a.is_one() or b.is_one() else len(a) * len(b))
        return a * b

    def spend(self, products: int) -> None:
        self.effort -= products
        if self.effort < 0:
            raise Unstatable


def _constructed(term: Term) -> Term:
    match term:
        case Number(digits, places):
            return apply("Term.decimal", Number(digits), Number(places)) if places else apply("Term.nat", term)
        case Variable(index):
            return apply("Term.var", Number(int(index)))
        case Apply("^", (base, exponent)):
            return apply("Term.pow", _constructed(base), exponent)
    return apply(_CONSTRUCTORS[operator_of(term)], *map(_constructed, arguments(term)))


def _source(node: Term) -> str:
    if isinstance(node, Number):
        return str(node.digits)
    return f"(.{operator_of(node).partition('.')[2]} {' '.join(map(_source, arguments(node)))})"
