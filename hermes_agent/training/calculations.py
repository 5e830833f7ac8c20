"""Finds the calculations in a step, with the place of each part, so that they can be rewritten."""

import ast
import functools
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

MOST_TOKENS = 40  # of one calculation

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,30})(?:\.\d{1,30})?|\.\d{1,30}"
_NUMBER = re.compile(rf"(?<![\d.^_])(?:{_DIGITS})(?!\d|st\b|nd\b|rd\b|th\b)")
_SIGNS = {"+": "+", "-": "-", "–": "-", "−": "-", "/": "/", "÷": "/", r"\div": "/"} | dict.fromkeys(
    ("*", "×", "x", "X", r"\times", r"\cdot"), "*"
)
_TOKEN = re.compile(
    rf"(?P<number>{_NUMBER.pattern})"
    r"|(?P<sign>\\times|\\cdot|\\div|[-+*/×÷–−]|(?<![a-zA-Z])[xX])(?=\s*\\?[$€£]?[\d.(])"
    r"|(?P<bracket>(?<!\\)[()])"
    r"|(?P<stop>[=:;^\n]|\.\s|\\frac|\\sqrt)"
)
_RESULT = re.compile(rf"=\s*(?:\\boxed\{{)?\\?[$€£]?\s*({_NUMBER.pattern})(?![a-zA-Z]\b|[(^]|\s*[-+*/×÷x]\s*\$?[\d(])")
_OPERATIONS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Token(NamedTuple):
    start: int
    end: int
    value: Any  # a Fraction, or one of + - * / ( )
    is_percent: bool = False

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, Fraction)


@dataclass(frozen=True, slots=True)
class Calculation:
    """`tokens = result`. Units and other words between the tokens are passed over."""

    tokens: Sequence[Token]
    result: Token

    @property
    def operands(self) -> list[Token]:
        return [token for token in self.tokens if token.is_number]


@functools.lru_cache(maxsize=256)  # each attempt at an error reads the steps again
def numbers(text: str) -> tuple[Token, ...]:
    return tuple(_number(text, *match.span()) for match in _NUMBER.finditer(text))


def calculations(text: str, only_true: bool = True) -> Iterator[Calculation]:
    after = 0
    for equals in _RESULT.finditer(text):
        result, tokens = _number(text, *equals.span(1)), list[Token]()
        for match in _TOKEN.finditer(text, after, equals.start()):
            if match["stop"]:
                tokens = []
            elif match["number"]:
                tokens.append(_number(text, *match.span()))
            else:
                tokens.append(Token(*match.span(), _SIGNS.get(match[0], match[0])))
        after = result.end
        for start in range(max(len(tokens) - MOST_TOKENS, 0), len(tokens) - 2):
            value = evaluate(tokens[start:], result.is_percent)
            if value == result.value if only_true else value is not None:
                yield Calculation(tokens[start:], result)
                break


def evaluate(tokens: Sequence[Token], as_percent: bool = False) -> Fraction | None:
    """None where the tokens are no calculation."""
    values = [token.value / 100 if token.is_percent and not as_percent else token.value for token in tokens]

    def value_of(node: ast.expr) -> Any:
        if isinstance(node, ast.BinOp):
            return _OPERATIONS[type(node.op)](value_of(node.left), value_of(node.right))
        if isinstance(node, ast.Name):
            return values[int(node.id[1:])]
        raise SyntaxError

    source = " ".join(f"n{at}" if token.is_number else token.value for at, token in enumerate(tokens))
    try:
        return Fraction(value_of(ast.parse(source, mode="eval").body))
    except SyntaxError, ZeroDivisionError:
        return None


def spelled(value: Fraction, like: str) -> str:
    """With the commas and the cents of the number that it replaces."""
    places = 2 if re.search(r"\.\d\d$", like) and (like.endswith(".00") or value.denominator > 1) else 0
    while (value * 10**places).denominator > 1:
        places += 1
    whole, rest = divmod(int(value * 10**places), 10**places)
    return f"{whole:{',' if ',' in like else ''}}" + (f".{rest:0{places}}" if places else "")


def _number(text: str, start: int, end: int) -> Token:
    return Token(start, end, Fraction(text[start:end].replace(",", "")), text.startswith(("%", r"\%"), end))
