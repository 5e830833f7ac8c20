"""Terms and formulas: the one tree that reading produces and proving consumes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import NamedTuple


class Number(NamedTuple):
    """A numeral as it was written: 2.50 has the digits 250 and two places."""

    digits: int
    places: int = 0


class Variable(NamedTuple):
    name: str


class Apply(NamedTuple):
    op: str
    args: tuple["Term", ...] = ()


Term = Number | Variable | Apply

ZERO, ONE, TWO = Number(0), Number(1), Number(2)
PI, EULER, IMAGINARY = Apply("π"), Apply("e"), Apply("i")

FIELD_OPERATIONS = frozenset({"+", "-", "*", "/", "^", "neg"})
ORDERINGS = frozenset({"<", "≤", ">", "≥"})
COMPARISONS = ORDERINGS | {"=", "≠"}
CONNECTIVES = frozenset({"and", "or", "not"})
# Their first argument is a variable, which is bound in the second.
BINDERS = frozenset({"sum", "product", "derivative", "integral"})


def apply(op: str, *args: Term) -> Apply:
    return Apply(op, args)


def fold(op: str, terms: Sequence[Term]) -> Term:
    return reduce(lambda left, right: Apply(op, (left, right)), terms)


def literal(value: int | Fraction) -> Term:
    size: Term = Number(abs(value.numerator))
    if value < 0:
        size = apply("neg", size)
    return size if value.denominator == 1 else apply("/", size, Number(value.denominator))


def positional(digits: list[int], base: int) -> Term:
    places = enumerate(digits[::-1])
    return apply(
        "numeral",
        fold(
            "+", [apply("*", Number(digit), apply("^", Number(base), Number(power))) for power, digit in places][::-1]
        ),
    )


def operator_of(term: Term) -> str:
    return term.op if isinstance(term, Apply) else ""


def arguments(term: Term) -> tuple[Term, ...]:
    return term.args if isinstance(term, Apply) else ()


def operands(op: str, term: Term) -> list[Term]:
    """The parts that a run of one operator joins."""
    return [part for side in arguments(term) for part in operands(op, side)] if operator_of(term) == op else [term]


def addends(term: Term) -> list[Term]:
    """The parts that are added or subtracted, without their signs."""
    return [part for side in arguments(term) for part in addends(side)] if operator_of(term) in ("+", "-") else [term]


def conjuncts(formula: Term) -> list[Term]:
    return operands("and", formula)


def disjuncts(formula: Term) -> list[Term]:
    return operands("or", formula)


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        if isinstance(term, Apply):
            pending += term.args[::-1]


def is_larger_than(term: Term, size: int) -> bool:
    return next(islice(subterms(term), size, None), None) is not None


def operators(*terms: Term) -> set[str]:
    found = set()
    pending = list(terms)
    for term in pending:
        if type(term) is Apply:
            found.add(term.op)
            pending += term.args
    return found


def variables(*terms: Term) -> set[str]:
    """The names that are free in any of the terms."""
    names: set[str] = set()
    pending = list(terms)
    for term in pending:
        if type(term) is Variable:
            names.add(term.name)
        elif type(term) is Apply:
            if term.op in BINDERS:
                names |= variables(term.args[1]) - variables(term.args[0])
            pending += term.args[2:] if term.op in BINDERS else term.args
    return names


def rewrite(term: Term, rule: Callable[[Apply], Term]) -> Term:
    """Applies `rule` to every application, innermost first."""
    if not isinstance(term, Apply):
        return term
    return rule(Apply(term.op, tuple([rewrite(argument, rule) for argument in term.args])))


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    if isinstance(term, Variable):
        return values.get(term.name, term)
    if isinstance(term, Number):
        return term
    if term.op not in BINDERS:
        return Apply(term.op, tuple([substitute(argument, values) for argument in term.args]))
    bound, body, *outside = term.args
    assert isinstance(bound, Variable)
    inner = {name: values[name] for name in variables(body) - {bound.name} if name in values}
    if bound.name in variables(*inner.values()):
        inner[bound.name] = bound = Variable(bound.name + "'")
    return apply(term.op, bound, substitute(body, inner), *(substitute(part, values) for part in outside))


def numeral(number: Number) -> str:
    if not number.places:
        return str(number.digits)
    digits = str(number.digits).zfill(number.places + 1)
    return f"{digits[: -number.places]}.{digits[-number.places :]}"


PRECEDENCE = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5, "neg": 6, "^": 7}
TIGHTEST = 8


_NOTATION = {
    "abs": "|{}|",
    "floor": "⌊{}⌋",
    "ceil": "⌈{}⌉",
    "factorial": "{}!",
    "mod": "{} mod {}",
    "not": "not {}",
    "prime": "{} is prime",
    "divides": "{} divides {}",
    "congruent": "{} ≡ {} (mod {})",
    "sum": "Σ[{0} = {2}..{3}] {1}",
    "derivative": "d/d{0} {1} at {2}",
}


def infix(term: Apply, outer: int, write: Callable[[Term, int], str], symbol: str) -> str:
    """Writes an operator with the brackets that its place under precedence `outer` needs."""
    level = PRECEDENCE[term.op]
    if term.op == "neg":
        text = "-" + write(term.args[0], level + 1)
    else:
        left, right = term.args
        text = write(left, level + (term.op in ("^", "and", "or"))) + symbol + write(right, level + 1)
    return f"({text})" if level < outer else text


def show(term: Term, outer: int = 0) -> str:
    """The term as plain text for people."""
    if isinstance(term, Number):
        return numeral(term)
    if isinstance(term, Variable):
        return term.name
    if term.op in _NOTATION:
        loose = term.op in ("abs", "floor", "ceil")
        text = _NOTATION[term.op].format(*(show(part, 0 if loose else TIGHTEST) for part in term.args))
        return f"({text})" if outer and " " in _NOTATION[term.op] else text
    if term.op in PRECEDENCE:
        return infix(term, outer, show, term.op if term.op in "^/" else f" {term.op} ")
    if term.op == "root" and term.args[0] == TWO:
        return "√" + show(term.args[1], TIGHTEST)
    return f"{term.op}({', '.join(map(show, term.args))})" if term.args else term.op
