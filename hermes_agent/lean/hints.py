"""Facts about signs that let `grind`, whose ordering is only linear, finish nonlinear goals. Lean proves each."""

from collections.abc import Iterator

from hermes_agent.claims.polynomials import Polynomial, Ring
from hermes_agent.claims.terms import COMPARISONS, Term, apply, arguments, operator_of, subterms
from hermes_agent.claims.values import NoValue
from hermes_agent.lean.syntax import Sort, typed

MAX_FACTORS = 6


def sign_hints(formulas: list[Term]) -> list[str]:
    hints: list[str] = []
    for relation in (part for formula in formulas for part in subterms(formula) if operator_of(part) in COMPARISONS):
        try:
            hints += _hints(apply("-", *arguments(relation)))
        except NoValue:
            continue
    return list(dict.fromkeys(hints))


def _hints(difference: Term) -> Iterator[str]:
    ring = Ring([difference])
    top, bottom = ring.quotient(difference)
    if top.total_degree() <= 1 and bottom.is_constant():
        return

    def written(polynomial: Polynomial) -> str:
        return typed(ring.term(polynomial), Sort.REAL)

    whole = written(top)
    for polynomial in (top, bottom):
        constant, factors = polynomial.factor()
        product = ring.context.constant(constant)
        for factor, count in factors[:MAX_FACTORS]:
            yield from (f"have := sq_nonneg {written(root)}" for root in _squares(factor, ring))
            for _ in range(min(count, MAX_FACTORS)):
                if not product.is_constant():
                    parts = " ".join(map(written, (product, factor, product * factor)))
                    yield f"have := sign_of_product {parts} (by grind)"
                product *= factor
    if not bottom.is_constant():
        yield f"have := sign_of_product {typed(difference, Sort.REAL)} {written(bottom)} {whole} (by grind)"


def _squares(quadratic: Polynomial, ring: Ring) -> Iterator[Polynomial]:
    """Completes the square in one generator after another."""
    for index in range(len(ring.atoms)):
        if quadratic.is_zero() or quadratic.degrees()[index] != 2:
            continue
        _, middle, leading = ring.coefficients(quadratic, index)
        if not leading.is_constant():
            return
        root = ring.context.gens()[index] + middle / (2 * leading)
        quadratic -= leading * root**2
        yield root
