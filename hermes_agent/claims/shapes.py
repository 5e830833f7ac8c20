"""How alike two expressions are. A slip in a rewrite leaves a likeness that the sides of an equation lack."""

from collections import Counter
from functools import lru_cache

from hermes_agent.claims.polynomials import Polynomial, Ring
from hermes_agent.claims.terms import (
    COMPARISONS,
    CONNECTIVES,
    FIELD_OPERATIONS,
    Apply,
    Term,
    Variable,
    addends,
    apply,
    arguments,
    operands,
    operator_of,
    operators,
    show,
    subterms,
    variables,
)
from hermes_agent.claims.values import NoValue

MAX_CONDITION_DEGREE = 3
ALGEBRAIC = FIELD_OPERATIONS | COMPARISONS | CONNECTIVES | {"abs", "root"}


def generalised(term: Term, known: frozenset[str] = ALGEBRAIC) -> Term:
    """Puts a new variable for each part that is not made by known operations, such as 2^n or log x."""
    if not isinstance(term, Apply) or not variables(term):
        return term
    is_logarithm = term.op == "/" and all(operator_of(part) == "log" for part in term.args)
    has_open_order = term.op in ("^", "root") and variables(term.args[term.op == "^"])
    if term.op not in known or is_logarithm or has_open_order:
        return Variable(show(term))
    return Apply(term.op, tuple(generalised(part, known) for part in term.args))


def is_expanded(term: Term) -> bool:
    """Whether the term is a plain sum of monomials, with no brackets to multiply out."""
    for part in subterms(term):
        op, args = operator_of(part), arguments(part)
        if op in ("*", "^", "neg") and any(operator_of(arg) in ("+", "-") and variables(arg) for arg in args):
            return False
        if (op == "^" and operator_of(args[0]) == "*") or (op == "-" and operator_of(args[1]) in ("+", "-")):
            return False
        if op == "/" and (variables(args[1]) or operators(args[0]) & {"+", "-"}):
            return False
    return True


@lru_cache(maxsize=256)
def _cross_multiplied(left: Term, right: Term) -> tuple[Polynomial, Polynomial] | None:
    try:
        ring = Ring([left, right])
        (a, b), (c, d) = ring.quotient(left), ring.quotient(right)
    except NoValue:
        return None
    return a * d, c * b


def same_degree(left: Term, right: Term) -> bool:
    pair = _cross_multiplied(left, right)
    return pair is not None and pair[0].total_degree() == pair[1].total_degree()


def same_leading_terms(left: Term, right: Term) -> bool:
    pair = _cross_multiplied(left, right)
    return pair is not None and next(iter(pair[0].terms()), None) == next(iter(pair[1].terms()), None)


def share_a_factor(left: Term, right: Term) -> bool | None:
    """Whether their numerators do. None where they are too large to tell."""
    try:
        ring = Ring([left, right])
        return not ring.quotient(left)[0].gcd(ring.quotient(right)[0]).is_constant()
    except NoValue:
        return None


def has_arithmetic_left(term: Term) -> bool:
    """Whether the term can plainly be simplified."""
    numeric = (part for part in subterms(term) if operator_of(part) in ("+", "-", "*", "^") and not variables(part))
    return (
        not is_expanded(term) or _has_like_terms(term) or any(operators(part) <= FIELD_OPERATIONS for part in numeric)
    )


def collects_like_terms(left: Term, right: Term) -> bool:
    """As in 2x + 3x = 6x: one kind of term, written several times and then once."""
    pair = _cross_multiplied(left, right)
    return bool(pair and _has_like_terms(left) and len(pair[0]) == 1 and pair[0].monoms() == pair[1].monoms())


def _has_like_terms(relation: Term) -> bool:
    for side in arguments(relation) if operator_of(relation) in COMPARISONS else (relation,):
        pair = _cross_multiplied(side, side)
        if pair and len(pair[0]) < len(addends(side)) and variables(side):
            return True
    return False


def are_parallel(first: Term, second: Term) -> bool:
    """Whether they differ only in their numerals and names, as the lines of a system or a table do."""
    return [*map(operator_of, subterms(first))] == [*map(operator_of, subterms(second))]


def isolates(first: Term, second: Term) -> bool:
    """Whether the second equation has just one of the terms that the first has on its left: 7x + 2 = 30, 7x = 28."""
    if not operator_of(first) == operator_of(second) == "=":
        return False
    terms = addends(arguments(first)[0])
    return len(terms) > 1 and arguments(second)[0] in terms


def is_near_miss(first: Term, second: Term) -> bool:
    """Whether two equations, brought to one scale, agree in most of their terms, and in at least three."""
    pairs = (
        [_cross_multiplied(apply("-", *arguments(first)), apply("-", *arguments(second)))]
        if operator_of(first) == operator_of(second) == "="
        else []
    )
    for a, b in (map(dict, (p.terms() for p in pair)) for pair in pairs if pair):
        ratios = Counter(str(a[monomial] / b[monomial]) for monomial in a.keys() & b.keys())
        agreeing = max(ratios.values(), default=0)
        return agreeing >= 3 and 2 * agreeing > len(a.keys() | b.keys())
    return False


def is_rational_rewrite(left: Term, right: Term) -> bool:
    """Whether algebra alone could turn one into the other, with no fact about a sine or a high power."""
    return _cross_multiplied(left, right) is not None and variables(generalised(left)) == variables(generalised(right))


def keeps_degree(first: Term, second: Term) -> bool:
    """Whether both are polynomial equations of one degree, at least 2."""
    if not operator_of(first) == operator_of(second) == "=" or not operators(first, second) <= FIELD_OPERATIONS | {"="}:
        return False
    differences = [apply("-", *arguments(equation)) for equation in (first, second)]
    try:
        ring = Ring(differences)
        (a, b), (c, d) = map(ring.quotient, differences)
    except NoValue:
        return False
    is_polynomial = b.is_constant() and d.is_constant() and all(isinstance(atom, Variable) for atom in ring.atoms)
    return bool(is_polynomial and a.total_degree() == c.total_degree() > 1)


def is_linear(formula: Term) -> bool:
    relations = (arguments(part) for part in subterms(formula) if operator_of(part) in COMPARISONS)
    pairs = (_cross_multiplied(left, right) for left, right in relations)
    has_roots = any(operator_of(part) in ("root", "abs") and variables(part) for part in subterms(formula))
    return not has_roots and all(pair and (pair[0] - pair[1]).total_degree() <= 1 for pair in pairs)


def looks_rewritten(left: Term, right: Term) -> bool:
    """Whether `right` may be `left` after a slip, where two descriptions of one quantity are as hard as each other."""
    if not (pair := _cross_multiplied(left, right)):
        return False
    before, after = (dict(side.terms()) for side in pair)
    if len(before) == len(after) == 1:
        is_worked_out = has_arithmetic_left(left) and not has_arithmetic_left(right)
        keeps_a_root = any(operator_of(part) == "root" and part in subterms(right) for part in subterms(left))
        return is_worked_out or keeps_a_root or len(operands("*", left)) > len(operands("*", right))
    if not has_arithmetic_left(left):
        return not is_expanded(right) and same_leading_terms(left, right)
    if is_expanded(right):
        return before.keys() == after.keys() or any(after.get(monomial) == size for monomial, size in before.items())
    is_alike = operator_of(left) == operator_of(right) and pair[0].total_degree() <= MAX_CONDITION_DEGREE
    return not is_alike or _brackets(right) < _brackets(left)


def _brackets(term: Term) -> int:
    inner = (side for part in subterms(term) if operator_of(part) != "+" for side in arguments(part))
    return sum(operator_of(side) in ("+", "-") for side in inner)


def instance_of(general: Term, particular: Term) -> dict[str, Term] | None:
    """What to put for the variables of `general` so that it becomes `particular`, if anything does."""
    values: dict[str, Term] = {}

    def matches(pattern: Term, term: Term) -> bool:
        if isinstance(pattern, Variable):
            return values.setdefault(pattern.name, term) == term
        if isinstance(pattern, Apply) and isinstance(term, Apply):
            is_alike = pattern.op == term.op and len(pattern.args) == len(term.args)
            return is_alike and all(map(matches, pattern.args, term.args, strict=True))
        return pattern == term

    return values if matches(general, particular) else None


def has_a_period(formula: Term) -> bool:
    """Whether it holds a power such as (-1)^n or i^n, whose value hangs on what kind of number n is."""
    powers = (arguments(part) for part in subterms(formula) if operator_of(part) == "^")
    return any(variables(exponent) and operators(base) & {"neg", "i"} for base, exponent in powers)
