"""Mathematics in words.

In a pattern, $ stands for an expression, $$ for a list such as "2, 3 and 4", and # for a numeral. A bar between
words offers either word, and a bar between spaces either pattern.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

from hermes_agent.claims.cursor import Unreadable
from hermes_agent.claims.marks import HUNDRED
from hermes_agent.claims.series import INDEX
from hermes_agent.claims.terms import (
    ONE,
    TWO,
    ZERO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    fold,
    operator_of,
    substitute,
    variables,
)

Builder = Callable[..., Term]
Phrases = dict[str, list[tuple[list[str], Builder]]]


def indexed(*tables: dict[str, Builder]) -> Phrases:
    """Groups patterns by their first word, longest first."""
    phrases: Phrases = {}
    for patterns, builder in (row for table in tables for row in table.items()):
        for pattern in patterns.split(" | "):
            for words in product(*(word.split("|") for word in pattern.split())):
                phrases.setdefault(words[0], []).append((list(words), builder))
    for options in phrases.values():
        options.sort(key=lambda option: -len(option[0]))
    return phrases


def _over(op: str) -> Builder:
    def combine(terms: list[Term]) -> Term:
        if len(terms) < 2:
            raise Unreadable
        return fold(op, terms)

    return combine


def binary(op: str, swapped: bool = False) -> Builder:
    return lambda a, b: apply(op, b, a) if swapped else apply(op, a, b)


def _raised_to(exponent: Term) -> Builder:
    return lambda x: apply("^", x, exponent)


def _scaled_by(factor: Term) -> Builder:
    return lambda x: apply("*", factor, x)


def _as_percentage(x: Term) -> Term:
    return apply("either", x, apply("*", x, HUNDRED))


def _changed_by(op: str) -> Builder:
    return lambda a, b: apply(op, a, apply("*", a, b) if operator_of(b) == "percent" else b)


def _difference(a: Term, b: Term) -> Term:
    return apply("either", apply("-", a, b), apply("-", b, a))


def _derivative(polynomial: Term) -> Term:
    if len(names := variables(polynomial)) != 1:
        raise Unreadable
    variable = Variable(names.pop())
    return apply("derivative", variable, polynomial, variable)


def _evaluated(body: Term, name: Term, value: Term) -> Term:
    if not isinstance(name, Variable) or variables(body, value) != {name.name} or variables(value):
        raise Unreadable
    return substitute(body, {name.name: apply("group", value)})


def _substituted(name: Term, value: Term, body: Term) -> Term:
    return _evaluated(body, name, value)


def _named_factorisation(name: Term, number: Term) -> Term:
    if not isinstance(name, Variable):
        raise Unreadable
    return apply("factorisation", number)


def _digit_sum(number: Term) -> Term:
    if not isinstance(number, Number) or number.places:
        raise Unreadable
    return apply("+", ZERO, number) if number.digits < 10 else fold("+", [Number(int(d)) for d in str(number.digits)])


def _sum_up_to(count: Term) -> Term:
    return apply("sum", INDEX, INDEX, ONE, count)


def _rounded(step: Term) -> Builder:
    half = apply("/", ONE, TWO)

    def nearest(x: Term) -> Term:
        up = apply("*", apply("floor", apply("+", apply("/", x, step), half)), step)
        down = apply("*", apply("ceil", apply("-", apply("/", x, step), half)), step)
        return apply("either", up, down)

    return nearest


def _rounded_to(x: Term, step: Term) -> Term:
    return _rounded(step)(x)


def _places(x: Term, count: Term) -> Term:
    if not isinstance(count, Number) or count.places or count.digits > 20:
        raise Unreadable
    return _rounded(Number(1, count.digits))(x)


_STEPS = {"integer": ONE, "whole number": ONE, "dollar": ONE, "cent": Number(1, 2)}
_STEPS |= {"tenth": Number(1, 1), "hundredth": Number(1, 2), "thousandth": Number(1, 3)}
_STEPS |= {"hundred": Number(100), "thousand": Number(1000), "million": Number(10**6)}


def _to_the_nearest(start: str) -> dict[str, Builder]:
    return {f"{start} to the nearest {name}": _rounded(step) for name, step in _STEPS.items()}


OPERANDS = indexed(
    {
        "sum of $$": _over("+"),
        "sum of the digits of|in $ | sum of digits of $ | digit sum of $": _digit_sum,
        "sum of the integers|numbers from 1 to $": _sum_up_to,
        "value of $ at|for|when $ = $": _evaluated,
        "number of divisors of $ | number of positive divisors|factors of $": lambda n: apply("divisorCount", n),
        "product of $$": _over("*"),
        "average of $$ | mean of $$": lambda terms: apply("/", _over("+")(terms), Number(len(terms))),
        "difference between $ and $ | difference of $ and $": _difference,
        "quotient of $ and $": binary("/"),
        "greatest|highest common divisor|factor of $$ | gcd|gcf|hcf of $$"
        " | greatest common divisor|factor ( gcd|gcf ) of $$": _over("gcd"),
        "least|lowest common multiple of $$ | least common multiple ( lcm ) of $$ | lcm of $$": _over("lcm"),
        "remainder when $ is divided by $ | remainder of $ divided by $": binary("mod"),
        "remainder of $ when divided by $": binary("mod"),
        "last|units|ones digit of $": lambda n: apply("mod", n, Number(10)),
        "inverse of $ modulo|mod $": binary("inverse"),
        "prime factorization|factorisation of $ = #": _named_factorisation,
        "prime factorization|factorisation of $": lambda n: apply("factorisation", n),
        "divisors|factors of $ | positive|proper divisors|factors of $": lambda n: apply("divisors", n),
        "square root of $": lambda x: apply("root", TWO, x),
        "cube root of $": lambda x: apply("root", Number(3), x),
        "square of $": _raised_to(TWO),
        "cube of $": _raised_to(Number(3)),
        "reciprocal of $": lambda x: apply("/", ONE, x),
        "absolute value of $": lambda x: apply("abs", x),
        "derivative of $": _derivative,
        "twice $ | double $": _scaled_by(TWO),
        "triple $": _scaled_by(Number(3)),
        "negative $": lambda x: apply("neg", x),
    }
)

# These are expressions only before a verb such as "gives". Before "=", their last operand starts an equation.
ACTIONS = indexed(
    {
        "adding|add $$": _over("+"),
        "adding|add $ to $": binary("+", swapped=True),
        "subtracting|subtract $ from $": binary("-", swapped=True),
        "multiplying|multiply $ by|and $": binary("*"),
        "dividing|divide $ by $": binary("/"),
        "increasing $ by $": _changed_by("+"),
        "decreasing|reducing $ by $": _changed_by("-"),
        "squaring $": _raised_to(TWO),
        "doubling $": _scaled_by(TWO),
        "evaluating $ at|for|when $ = $": _evaluated,
        "substituting|plugging $ = $ into $": _substituted,
    },
    _to_the_nearest("rounding $"),
)

# These follow an expression, which is the builder's first argument.
TIGHT_SUFFIXES = indexed(
    {
        "squared": _raised_to(TWO),
        "cubed": _raised_to(Number(3)),
        "factorial": lambda x: apply("factorial", x),
        "percent | per cent": lambda x: apply("percent", x),
        "degrees | degree": lambda x: apply("degrees", x),
        "to the power of $ | to the power $ | raised to the power of $": binary("^"),
        "choose $": binary("choose"),
    }
)
LOOSE_SUFFIXES = indexed(
    {
        "more than $ | added to $": binary("+"),
        "less than $ | fewer than $ | subtracted from $": binary("-", swapped=True),
        "as a fraction|decimal": partial(apply, "group"),
        "as a percent|percentage": _as_percentage,
        "increased by $": _changed_by("+"),
        "decreased by $ | reduced by $": _changed_by("-"),
        "r|remainder $ | remainder of $ | with|, remainder $ | with|and a remainder of $ | , with a remainder of $"
        " | , with remainder $": binary("remainder"),
        "rounded to the nearest $": _rounded_to,
        "rounded to $ decimal places|place": _places,
    },
    _to_the_nearest("rounded"),
)


def _relations(table: dict[str, str]) -> Phrases:
    return indexed({patterns: lambda op=op: Apply(op) for patterns, op in table.items()})


# "is" and "gives" equate only sides that are plainly numbers, and "becomes" and "equals" also expressions.
RELATIONS = _relations(
    {
        "is | is also|simply|just|exactly|indeed | comes to | comes|works out to": "is",
        "equals | equals to | is equal to | is also equal to": "equals",
        "gives | gives us | yields | makes | results in | to get|obtain | , we|you get|obtain | we|you get": "gives",
        "simplifies|reduces|expands|evaluates to | factors as|into|to | can be simplified|reduced to | is equivalent to"
        " | can be written|factored|rewritten|expanded|expressed as | can be factored into": "becomes",
        "is approximately | is about | is approximately equal to | is roughly": "is about",
        "is less than | is smaller than": "<",
        "is greater than | is larger than | is more than | is bigger than": ">",
        "is less than or equal to": "≤",
        "is greater than or equal to": "≥",
        "is congruent to": "≡",
    }
)

WORD_OPERATORS = _relations(
    {
        "plus": "+",
        "minus": "-",
        "times | multiplied by": "*",
        "divided by | over | out of": "÷",
        "of": "of",
        "modulo": "mod",
    }
)
