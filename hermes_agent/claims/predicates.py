"""What words say of a number: "is prime", "divides 12". The subject is each builder's first argument."""

from hermes_agent.claims.cursor import Unreadable
from hermes_agent.claims.phrases import Builder, binary, indexed
from hermes_agent.claims.terms import (
    ONE,
    TWO,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    fold,
    operator_of,
    variables,
)

MAX_LISTED = 100_000


def _divisible(n: Term, divisors: list[Term]) -> Term:
    return fold("and", [apply("divides", divisor, n) for divisor in divisors])


def _both_divisible(a: Term, b: Term, divisor: Term) -> Term:
    return apply("and", apply("divides", divisor, a), apply("divides", divisor, b))


def _left_over(difference: Term, rest: Term) -> Term:
    if operator_of(difference) != "-" or variables(difference, rest):
        raise Unreadable
    return apply("=", difference, rest)


def _leaves(quotient: Term, rest: Term) -> Term:
    if operator_of(quotient) != "/":
        raise Unreadable
    return apply("=", apply("mod", *arguments(quotient)), rest)


def _lists_divisors(subject: Term, listed: list[Term]) -> Term:
    """Only a slip is read: a number that is no divisor, or a gap. A list may stop early."""
    numbers = [term.digits for term in (*arguments(subject), *listed) if isinstance(term, Number) and not term.places]
    if operator_of(subject) != "divisors" or len(numbers) != len(listed) + 1:
        raise Unreadable
    n = numbers.pop(0)
    if len(numbers) < 3 or numbers[0] != 1 or numbers != sorted(set(numbers)) or not 0 < n <= MAX_LISTED:
        raise Unreadable
    divisors = {k for k in range(1, min(numbers[-1], n) + 1) if n % k == 0}
    if not (slips := divisors ^ set(numbers)):
        raise Unreadable
    divides = apply("divides", Number(min(slips)), Number(n))
    return apply("not", divides) if min(slips) in divisors else divides


def _perfect_power(index: Term) -> Builder:
    return lambda n: apply("=", apply("^", apply("floor", apply("root", index, n)), index), n)


def _between(x: Term, a: Term, b: Term) -> Term:
    if variables(x, a, b):
        raise Unreadable  # it may be a range that is given, with or without its ends
    return fold("or", [apply("and", apply("≤", low, x), apply("≤", x, high)) for low, high in ((a, b), (b, a))])


def _of_each(build: Builder) -> Builder:
    return lambda first, others: fold("and", [build(number) for number in (first, *others)])


_DIVISIBLE = "divisible by {0} | evenly divisible by {0} | divisible evenly by {0} | exactly divisible by {0}"
_PROPERTIES: dict[str, Builder] = {
    "prime | a prime | a prime number": lambda n: apply("prime", n),
    "composite | a composite number": lambda n: apply("and", apply(">", n, ONE), apply("not", apply("prime", n))),
    "even | an even number": lambda n: apply("divides", TWO, n),
    "odd | an odd number": lambda n: apply("not", apply("divides", TWO, n)),
    "a factor of $ | a divisor of $": binary("divides"),
    "a perfect square": _perfect_power(TWO),
    "a perfect cube": _perfect_power(Number(3)),
}


def _stated(start: str, table: dict[str, Builder]) -> dict[str, Builder]:
    return {
        " | ".join(f"{start} {pattern}" for pattern in patterns.split(" | ")): build
        for patterns, build in table.items()
    }


def _denied(build: Builder) -> Builder:
    return lambda *parts: Apply("not", (build(*parts),))


PREDICATES = indexed(
    {
        **_stated("is", _PROPERTIES),
        **_stated("is not", {patterns: _denied(build) for patterns, build in _PROPERTIES.items()}),
        **_stated("is", {f"{_DIVISIBLE.format('$$')} | divisible by both $$ | a multiple of $$": _divisible}),
        **_stated("is not", {f"{_DIVISIBLE.format('$')} | a multiple of $": _denied(binary("divides", swapped=True))}),
        "and $ are divisible by $ | and $ are both divisible by $ | and $ are both multiples of $": _both_divisible,
        **{
            f"and|, $$ are {word} | and|, $$ are both|all {word}": _of_each(_PROPERTIES[patterns])
            for patterns in _PROPERTIES
            if (word := patterns.split()[0]) != "a"
        },
        "has # divisors | has # positive divisors|factors": lambda n, count: apply(
            "=", apply("divisorCount", n), count
        ),
        "leaves $": _left_over,
        "is|lies between $ and $": _between,
        "is divided by $ , the remainder is $": lambda n, divisor, rest: _leaves(apply("/", n, divisor), rest),
        "are $$ | are : $$": _lists_divisors,
        "gives a remainder of $ | leaves a remainder of $ | has a remainder of $": _leaves,
        "divides $": binary("divides"),
        "leaves a remainder of $ when divided by $ | has a remainder of $ when divided by $": lambda n, rest, divisor: (
            apply("=", apply("mod", n, divisor), rest)
        ),
        "does not divide $": _denied(binary("divides")),
        "and $ are coprime | and $ are relatively prime": lambda a, b: apply("=", apply("gcd", a, b), ONE),
    }
)
