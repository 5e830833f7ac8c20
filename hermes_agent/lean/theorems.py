"""The theorems that settle a claim: all of them must be accepted for it to have a verdict."""

from hermes_agent.claims import Fails, Holds
from hermes_agent.claims.inference import binding
from hermes_agent.claims.integers import prime_factors
from hermes_agent.claims.terms import (
    CONNECTIVES,
    IMAGINARY,
    TWO,
    ZERO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    fold,
    literal,
    operator_of,
    operators,
    rewrite,
    substitute,
    variables,
)
from hermes_agent.claims.values import (
    NoValue,
    Point,
    antiderivative,
    is_long_polynomial_sum,
    value,
    value_or_none,
    whole,
)
from hermes_agent.lean.calculations import calculation
from hermes_agent.lean.consequences import consequence, long_sum
from hermes_agent.lean.exact import as_fraction, exact_term
from hermes_agent.lean.logic import guards, negation
from hermes_agent.lean.syntax import ON_NATURALS, Unstatable, is_rational
from hermes_agent.lean.theorem import Theorem

MAX_WRITTEN_OUT = 12  # terms of a sum that Lean cannot compute, such as one of roots
MAX_COUNTED = 500  # terms of a sum of factorials or binomials, each of which the kernel computes afresh
_ROUNDABOUT = frozenset({"integral", "abs", "floor", "ceil", "sum", "product"})


def theorems(claim: Holds | Fails) -> list[Theorem]:
    try:
        return _refutation(claim) if isinstance(claim, Fails) else _confirmation(claim)
    except NoValue, RecursionError:
        raise Unstatable from None


def _confirmation(claim: Holds) -> list[Theorem]:
    if not claim.example:
        return _calculations([claim.conclusion])
    values = dict(pair for premise in claim.premises if (pair := binding(premise)))
    premises = _substituted(claim.premises, values)
    conclusion = substitute(claim.conclusion, values)
    if not variables(conclusion, *premises):
        return _calculations([conclusion, *premises])
    # The example shows that the premises can hold, so the conclusion does not rest on a contradiction.
    satisfiable = [*_substituted(claim.premises, claim.example), *guards(substitute(claim.conclusion, claim.example))]
    general = consequence(claim._replace(conclusion=conclusion, premises=tuple(premises)))
    return [general, *(_calculations(satisfiable) if satisfiable else [])]


def _substituted(premises: tuple[Term, ...], point: Point) -> list[Term]:
    """Without those that only give a name the value which it has at the point."""
    kept = (premise for premise in premises if not ((pair := binding(premise)) and point.get(pair[0]) == pair[1]))
    return [substitute(premise, point) for premise in kept]


def _refutation(claim: Fails) -> list[Theorem]:
    readings = [substitute(reading, claim.point) for reading in claim.readings] if claim.point else claim.readings
    values = [apply("=", side, exact) for side, exact in correction(claim)]
    return _calculations([*_substituted(claim.premises, claim.point), *values, *map(negation, readings)])


def refuted_relation(claim: Fails) -> Apply:
    """The part of the claim's usual reading that is false at its point."""
    relation = substitute(claim.readings[0], claim.point) if claim.point else claim.readings[0]
    while operator_of(relation) == "and":
        relation = next(part for part in arguments(relation) if not value(part))
    assert isinstance(relation, Apply)
    return relation


def correction(claim: Fails) -> list[tuple[Term, Term]]:
    """Each computed side of the refuted relation with its right value, where that is a short exact number."""
    relation: Term = refuted_relation(claim)
    if operator_of(relation) == "not":
        relation = arguments(relation)[0]
    op, sides = operator_of(relation), arguments(relation)
    if op == "prime" and value(sides[0]) > 1 and not value(relation):
        return [(apply("mod", sides[0], Number(min(prime_factors(int(value(sides[0])))))), ZERO)]
    if op in ("divides", "congruent"):
        sides = (apply("mod", sides[1], sides[0]),) if op == "divides" else (apply("mod", sides[0], sides[2]),)
    pairs = [
        (side, exact_term(value_or_none(side))) for side in sides if op not in CONNECTIVES and isinstance(side, Apply)
    ]
    return [
        (side, exact)
        for side, exact in pairs
        if exact is not None and side != exact and _is_statable(apply("=", side, exact))
    ]


def _is_statable(formula: Term) -> bool:
    try:
        return is_rational(formula) or bool(_calculations([formula]))
    except Unstatable:
        return False


def _calculations(formulas: list[Term]) -> list[Theorem]:
    """A calculation, after the theorems that justify how its integrals and moduli are put."""
    lemmas: list[Theorem] = []

    def directly(term: Apply) -> Term:
        match term.op, term.args:
            case "integral", (Variable(name) as variable, body, first, last):
                primitive = antiderivative(body, variable)
                lemmas.append(
                    consequence(Holds((0, 0), apply("=", apply("derivative", variable, primitive, variable), body)))
                )
                return apply("-", substitute(primitive, {name: last}), substitute(primitive, {name: first}))
            case "abs", (number,) if "i" in operators(number):
                norm = as_fraction(abs(value(number)) ** 2)
                if norm is None:
                    raise Unstatable
                conjugate = rewrite(number, lambda node: apply("neg", node) if node == IMAGINARY else node)
                lemmas.append(calculation([apply("=", apply("*", number, conjugate), literal(norm))]))
                return apply("root", TWO, literal(norm))
            case "floor", (number,) if not is_rational(number):
                return apply("real floor", number)
            case "ceil", (number,) if not is_rational(number):
                return apply("neg", apply("real floor", apply("neg", number)))
            case "sum" | "product", (Variable(name), body, first, last) if not variables(term) and not is_rational(
                body
            ):
                indices = range(whole(value(first)), whole(value(last)) + 1)
                if not 0 < len(indices) <= MAX_WRITTEN_OUT:
                    raise Unstatable
                return fold("+" if term.op == "sum" else "*", [substitute(body, {name: literal(k)}) for k in indices])
            case "sum", _ if not variables(term) and is_long_polynomial_sum(term):
                lemma, result = long_sum(term)
                lemmas.append(lemma)
                return result
            case "sum" | "product", (_, body, first, last) if operators(body) & ON_NATURALS:
                if (value_or_none(apply("-", last, first)) or 0) >= MAX_COUNTED:
                    raise Unstatable
        return term

    if operators(*formulas) & _ROUNDABOUT:
        formulas = [rewrite(formula, directly) for formula in formulas]
    return [*dict.fromkeys(lemmas), calculation(formulas)]
