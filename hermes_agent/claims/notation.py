"""The grammar of operands: brackets, names, fractions, roots, functions, sums and derivatives."""

from collections.abc import Callable

from hermes_agent.claims import quantities
from hermes_agent.claims.cursor import POWER, PRODUCT, SIGN, Cursor, Unreadable
from hermes_agent.claims.series import DOTS
from hermes_agent.claims.terms import (
    ONE,
    PI,
    TWO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    fold,
    operator_of,
    show,
    variables,
)
from hermes_agent.claims.tokens import CURRENCY, FUNCTION, NAME, NUMBER, WORD


def _listed(cursor: Cursor, close: str) -> list[Term]:
    bars, cursor.bars = cursor.bars, 0
    terms = [cursor.expression()]
    while cursor.accept(","):
        terms.append(cursor.expression())
    if cursor.accept("\\choose"):
        terms = [apply("choose", *terms, cursor.expression())]
    cursor.expect(close)
    cursor.bars = bars
    return terms


def _brackets(close: str, op: str) -> Callable[[Cursor], Term]:
    def parse(cursor: Cursor) -> Term:
        cursor.take()
        terms = _listed(cursor, close)
        if len(terms) > 1 and close != ")":
            raise Unreadable
        return apply("tuple", *terms) if len(terms) > 1 else apply(op, terms[0])

    return parse


def _bars(cursor: Cursor) -> Term:
    cursor.take()
    cursor.bars += 1
    inside = cursor.expression()
    cursor.expect("|")
    cursor.bars -= 1
    return apply("abs", inside)


def argument(cursor: Cursor) -> Term:
    """A LaTeX argument or a script: a group in braces, or the one token that follows."""
    if cursor.accept("{"):
        terms = _listed(cursor, "}")
        return terms[0] if len(terms) == 1 else apply("tuple", *terms)
    if cursor.token.kind == NUMBER:
        return cursor.take().term
    return Variable(cursor.take().text) if cursor.token.kind == NAME else cursor.operand()


def _two_arguments(cursor: Cursor) -> tuple[Term, Term]:
    cursor.take()
    digits = cursor.token.text
    if cursor.token.kind == NUMBER and len(digits) > 1:
        if len(digits) > 2 or not digits.isdigit():
            raise Unreadable
        cursor.take()
        return Number(int(digits[0])), Number(int(digits[1]))
    return argument(cursor), argument(cursor)


def _fraction(cursor: Cursor) -> Term:
    if (
        cursor.follows("frac", "{", NAME, "}", "{", NAME, NAME, "}")
        and cursor.peek(2).text == cursor.peek(5).text == "d"
    ):
        variable = Variable(cursor.peek(6).text)
        cursor.move(cursor.at + 8)
        return apply("derivative", variable, cursor.expression(PRODUCT), variable)
    if cursor.follows("frac", "{", NAME, NAME) and cursor.peek(2).text == "d" and cursor.peek(6).text == "d":
        raise Unreadable
    return apply("/", *_two_arguments(cursor))


def _root(cursor: Cursor) -> Term:
    sign = cursor.take()
    index: Term = Number(3) if sign.kind == "∛" else TWO
    if sign.text == "\\sqrt" and cursor.accept("["):
        index = _listed(cursor, "]")[0]
    radicand = argument(cursor)
    if (
        sign.text != "\\sqrt"
        and cursor.token.kind in (NAME, "^")
        and cursor.token.glued
        and cursor.tokens[cursor.at - 1].kind != ")"
    ):
        raise Unreadable  # √2x may be √(2x)
    return apply("root", index, radicand)


def _name(cursor: Cursor) -> Term:
    name = cursor.take().text
    if name == "d" and cursor.follows("/", NAME, NAME) and cursor.peek().text == "d":
        variable = Variable(cursor.peek(2).text)
        cursor.move(cursor.at + 3)
        return apply("derivative", variable, cursor.expression(PRODUCT), variable)
    index: Term | None = None
    if cursor.accept("_"):
        name, index = _subscripted(cursor, name)
    while cursor.token.kind in ("'", "''") and cursor.token.glued and (cursor.token.math or cursor.peek().kind != WORD):
        name += cursor.take().kind
    if cursor.token.kind == "(" and cursor.token.glued:
        cursor.take()
        return apply("call", Variable(name + (show(index) if index else "")), *_listed(cursor, ")"))
    return (
        Variable(name)
        if index is None
        else apply("call", Variable(name), *(arguments(index) if operator_of(index) == "tuple" else [index]))
    )


def _subscripted(cursor: Cursor, name: str) -> tuple[str, Term | None]:
    """`a_n` is a term of a sequence, and `V_{cone}` only a longer name."""
    braced = cursor.token.kind == "{"
    end = int(braced)
    while cursor.peek(end).kind in (WORD, NAME) and (end == braced or braced):
        end += 1
    label = "".join(cursor.peek(at).text for at in range(braced, end))
    if len(label) > 1 and (not braced or cursor.peek(end).kind == "}"):
        cursor.move(cursor.at + end + braced)
        return f"{name}_{label}", None
    return name + "_", argument(cursor)


def _determinant(cells: list[Term]) -> Term:
    size = {1: 1, 4: 2, 9: 3}.get(len(cells))
    if size is None:
        raise Unreadable
    total = cells[0]
    for column in range(size if size > 1 else 0):
        minor = [cell for at, cell in enumerate(cells[size:]) if at % size != column]
        product = apply("*", cells[column], _determinant(minor))
        total = apply("+-"[column % 2], total, product) if column else product
    return total


def _ratio(top: str, bottom: str) -> Callable[[Term], Term]:
    return lambda x: apply("/", apply(top, x) if top else ONE, apply(bottom, x))


_UNARY: dict[str, Callable[[Term], Term]] = {
    "sqrt": lambda x: apply("root", TWO, x),
    "cbrt": lambda x: apply("root", Number(3), x),
    "ln": lambda x: apply("log", x),
    "log": lambda x: apply("common log", x),
    "tan": _ratio("sin", "cos"),
    "cot": _ratio("cos", "sin"),
    "sec": _ratio("", "cos"),
    "csc": _ratio("", "sin"),
}
_VARIADIC = {"gcd": "gcd", "gcf": "gcd", "hcf": "gcd", "lcm": "lcm", "max": "max", "min": "min"}


def _function(cursor: Cursor) -> Term:
    name = cursor.take().text
    base = argument(cursor) if name == "log" and cursor.accept("_") else None
    power = argument(cursor) if cursor.accept("^") else None
    if power is not None and not isinstance(power, Number):
        raise Unreadable  # sin^{-1} is another function
    if name in _VARIADIC or name == "determinant":
        cursor.expect("(")
        terms = _listed(cursor, ")")
        if len(terms) < 2:
            raise Unreadable
        return _determinant(terms) if name == "determinant" else fold(_VARIADIC[name], terms)
    inside = _function_argument(cursor)
    result = (
        apply("/", apply("log", inside), apply("log", base))
        if base
        else _UNARY[name](inside)
        if name in _UNARY
        else apply(name, inside)
    )
    return apply("^", result, power) if power else result


def _function_argument(cursor: Cursor) -> Term:
    if cursor.token.kind in ("(", "{", "["):
        inside = cursor.operand()
        if cursor.token.kind in ("^", "°"):
            raise Unreadable  # the power may be the argument's or the function's
        return inside
    inside = cursor.expression(SIGN)
    while (
        cursor.token.kind in (NAME, "π", "√")
        and (cursor.token.glued or not variables(inside))
        and not cursor.token.fenced
    ):
        inside = apply("*", inside, cursor.expression(POWER))
    if cursor.token.kind == "/" and cursor.peek().kind != FUNCTION:
        raise Unreadable
    return inside


def _big_operator(cursor: Cursor) -> Term:
    op = cursor.take().kind
    for kind in "_{":
        cursor.expect(kind)
    index = Variable(cursor.expect(NAME).text)
    cursor.expect("=")
    first = _listed(cursor, "}")[0]
    cursor.expect("^")
    last = argument(cursor)
    body = cursor.expression(PRODUCT)
    return apply(op, index, body, first, last)


def _integral(cursor: Cursor) -> Term:
    cursor.take()
    cursor.expect("_")
    first = argument(cursor)
    cursor.expect("^")
    last = argument(cursor)
    # The differential reads as two more factors, or as two more in the last term.
    whole = cursor.expression(PRODUCT)
    match whole:
        case Apply("*", (Apply("*", (body, Variable("d"))), Variable() as variable)) if variables(body) <= {
            variable.name
        }:
            return apply("integral", variable, body, first, last)
    raise Unreadable


def _prefix(op: str) -> Callable[[Cursor], Term]:
    def parse(cursor: Cursor) -> Term:
        cursor.take()
        return apply(op, argument(cursor))

    return parse


def _pi(cursor: Cursor) -> Term:
    cursor.take()
    if cursor.follows("(", "π"):
        raise Unreadable
    if cursor.follows("(", NUMBER, ")", "=") and cursor.tokens[cursor.at - 2].kind not in (NUMBER, "*", "}", "="):
        raise Unreadable  # a permutation, or the count of primes
    return PI


def _constant(term: Term) -> Callable[[Cursor], Term]:
    def parse(cursor: Cursor) -> Term:
        cursor.take()
        return term

    return parse


OPERANDS: dict[str, Callable[[Cursor], Term]] = {
    NUMBER: quantities.number,
    CURRENCY: quantities.price,
    NAME: _name,
    FUNCTION: _function,
    "(": _brackets(")", "group"),
    "[": _brackets("]", "square brackets"),
    "{": _brackets("}", "group"),
    "⌊": _brackets("⌋", "floor"),
    "⌈": _brackets("⌉", "ceil"),
    "|": _bars,
    "frac": _fraction,
    "binom": lambda cursor: apply("choose", *_two_arguments(cursor)),
    "√": _root,
    "∛": _root,
    "overline": _prefix("conjugate"),
    "sum": _big_operator,
    "product": _big_operator,
    "integral": _integral,
    "π": _pi,
    "…": _constant(DOTS),
}
