"""What each step does with a word problem's quantities, as the features of a linear scorer.

They tell where a calculation's numbers came from, and leave out the step's own words, which agree with a wrong
calculation as well as with a right one. Saved weights are named by these texts: a change needs a new format version.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from hermes_agent.claims.lexer import tokenize
from hermes_agent.claims.tokens import BREAK, BULLET, CURRENCY, NAME, NUMBER, Token
from hermes_agent.claims.values import value_or_none
from hermes_agent.claims.words import PARTS

_SPELLED = PARTS | {"twice": 2, "double": 2, "thrice": 3, "triple": 3, "dozen": 12}
_FAMILIAR = frozenset({1, 2, 4, 7, 10, 12, 24, 30, 52, 60, 100, 365, 1000})
_SIGNS = {"+": "+", "-": "-", "*": "*", "/": "/", "÷": "/", "=": "="}
_SIGN_WORDS = {"plus": "+", "minus": "-", "times": "*", "of": "*", "divided": "/", "equals": "="}
_STOPS = frozenset({BREAK, BULLET, ".", ":", ";", "^"})
_CONCLUDES = re.compile(r"\\boxed|####|\b(?:answer|result)\W+is\b|final answer", re.IGNORECASE)
# These two read a step's outline, in which `n` is a number and `x` a letter.
_CALCULATION = re.compile(r"(n(?:[-+*/]n){1,40})(?:=n(?:[-+*/]n){1,40}){0,9}=n(?![-+*/]n|x)")
_OPERAND = re.compile(r"(?<=[-+*/])n|n(?=[-+*/][nx]|x)")


@dataclass(slots=True, eq=False)
class _Quantity:
    source: str  # given, spelled (given in words), result, stated (without a calculation), or new
    sentence: int = 0  # the problem's latest that it draws on
    unit: str = ""
    words: list[str] = field(default_factory=list)  # those around it in the problem
    uses: int = 0


class _Operand(NamedTuple):
    quantity: _Quantity
    origin: str  # its source, and how often it was used before


def step_cues(problem: str, steps: Sequence[str]) -> list[list[str]]:
    """The cues of a step depend only on the problem and the steps up to it."""
    ledger = _Ledger(problem)
    return [list(ledger.enter(step)) for step in steps]


class _Ledger:
    """The quantities that are known so far, and how often each was used."""

    def __init__(self, problem: str) -> None:
        self._by_value = defaultdict[object, list[_Quantity]](list)
        self._given: list[_Quantity] = []
        self._results: list[_Quantity] = []
        self._asked: list[str] = []
        for number, tokens in enumerate(_sentences(problem)):
            self._read_sentence(tokens, number)

    def _read_sentence(self, tokens: list[Token], sentence: int) -> None:
        words = {at: "#" if token.kind == NUMBER else token.text.lower() for at, token in enumerate(tokens)}
        self._asked = sorted({word for word in words.values() if word.isalpha()})
        for at, token in enumerate(tokens):
            value = value_or_none(token.term) if token.kind == NUMBER else _SPELLED.get(token.text)
            is_spelled = token.text.isalpha()
            if not isinstance(value, int | Fraction) or token.text in ("zero", "one"):
                continue
            before, after = words.get(at - 1, ""), words.get(at + 1, "")
            around = [f"{before} _", f"_ {after}"] + ([token.text] if is_spelled else [])
            around += [f"{words.get(at - gap, '')} .. _" for gap in (2, 3)]
            around += [f"_ .. {words.get(at + gap, '')}" for gap in (2, 3, 4)]
            unit = "$" if tokens[at - 1].kind == CURRENCY else after.rstrip("s")
            self._given.append(_Quantity("spelled" if is_spelled else "given", sentence, unit, around))
            for form in _forms(Fraction(value), token.text, after):
                self._by_value[form].append(self._given[-1])

    def enter(self, step: str) -> Iterator[str]:
        outline, values = _outline(step)
        calculated = set[int]()
        for found in _CALCULATION.finditer(outline):
            calculated.update(range(*found.span()))
            operands = [values[at] for at in range(*found.span(1), 2)]
            yield from self._calculation(operands, found[1][1::2], values[found.end() - 1])
        for found in _OPERAND.finditer(outline):  # in algebra, say
            if found.start() not in calculated and (quantity := self._meant(values[found.start()])):
                quantity.uses = quantity.uses or 1
        for value in values.values():
            if not self._meant(value):
                self._by_value[value].append(_Quantity("stated"))
        if _CONCLUDES.search(step):
            yield from self._conclusion()

    def _meant(self, value: object) -> _Quantity | None:
        """Of equal quantities the least used, and a result before one that was given."""
        return min(self._by_value[value], key=lambda each: (each.uses, each.source != "result"), default=None)

    def _take(self, value: object) -> _Operand:
        if quantity := self._meant(value):
            origin = f"{quantity.source} used {min(quantity.uses, 2)}"
            quantity.uses += 1
            return _Operand(quantity, f"last {origin}" if quantity in self._results[-1:] else origin)
        if value in _FAMILIAR:
            return _Operand(_Quantity("new", words=[f"the constant {value}"]), "familiar")
        return _Operand(_Quantity("new"), "new")

    def _calculation(self, values: list[object], signs: str, result: object) -> Iterator[str]:
        operands = [self._take(value) for value in values]
        yield "calculation"
        yield from (f"operand {origin}" for _, origin in operands)
        for sign, pair in zip(signs, itertools.pairwise(operands), strict=True):
            yield from _operation(sign, *pair)
            if not self._unused():
                yield from (f"{sign} asked {word}" for word in self._asked)
        known = [quantity for quantity, _ in operands if quantity.source != "new"]
        sentences = {quantity.sentence for quantity in known}
        latest = max(sentences, default=0)
        passed_over = [quantity.sentence for quantity in self._unused("given")]
        yield f"skips {min(sum(at < latest for at in passed_over), 3)}, first {not self._results}"
        yield f"leaves of its sentences {min(sum(at in sentences for at in passed_over), 2)}"
        yield f"idle results {min(sum(not each.uses for each in self._results), 3)}, more {bool(self._unused())}"
        units = [quantity.unit for quantity in known]
        unit = "$" if "$" in units else units[0] if units and signs[0] in "+-" else f"new {len(self._results)}"
        self._results.append(_Quantity("result", latest, unit, [f"from {signs[0]}"]))
        self._by_value[result].append(self._results[-1])

    def _conclusion(self) -> Iterator[str]:
        yield f"ends with given unused {min(len(self._unused('given')), 3)}"
        yield f"ends with spelled unused {min(len(self._unused('spelled')), 2)}"
        yield f"ends with idle results {min(sum(not each.uses for each in self._results[:-1]), 2)}"
        yield from (f"ends without {words}" for quantity in self._unused() for words in quantity.words)
        yield from (f"ends {last.words[0]} asked {word}" for last in self._results[-1:] for word in self._asked)

    def _unused(self, source: str = "") -> list[_Quantity]:
        return [quantity for quantity in self._given if not quantity.uses and source in ("", quantity.source)]


@functools.lru_cache(maxsize=256)
def _sentences(problem: str) -> list[list[Token]]:
    return [tokenize(sentence)[-1] for sentence in re.split(r"(?<=[.?!])\s+", problem.strip())]


def _forms(value: Fraction, text: str, after: str) -> set[Fraction]:
    """How a calculation may write a number of the problem: 20% as 0.8, or a half as 2."""
    if after in ("%", "percent"):
        return {share / scale for share in (value, 100 - value, 100 + value) for scale in (1, 100)}
    return {value, 1 / value} if text in PARTS and value else {value}


def _operation(sign: str, first: _Operand, second: _Operand) -> Iterator[str]:
    left, right, commutes = first.quantity, second.quantity, sign in "+*"
    origins = [first.origin, second.origin]
    yield f" {sign} ".join(sorted(origins) if commutes else origins)
    for side, quantity in ("left", left), ("right", right):
        yield from (f"{sign} {'either' if commutes else side} {words}" for words in quantity.words)
    if "new" not in (left.source, right.source):
        results = [left.source == "result", right.source == "result"]
        yield f"{sign} sentences apart {min(abs(left.sentence - right.sentence), 3)}, results {results}"
        yield f"{sign} one unit {left.unit == right.unit}, money {[left.unit, right.unit].count('$')}"


@functools.lru_cache(maxsize=4096)
def _outline(step: str) -> tuple[str, dict[int, object]]:
    """A character for each number, letter, sign and stop, and the value of each number by its place."""
    marks, values, sign = list[str](), dict[int, object](), ""
    tokens = tokenize(step)[-1]
    for previous, token in itertools.pairwise([tokens[-1], *tokens]):
        if token.kind in (NUMBER, NAME):
            marks += [*sign, "n" if token.kind == NUMBER else "x"]
            sign = ""
            if token.kind == NUMBER:
                values[len(marks) - 1] = value_or_none(token.term)
        elif token.kind in _STOPS:
            marks.append(".")
            sign = ""
        elif (previous.kind, token.kind) == ("}", "{"):  # the bar of \frac
            sign = "/"
        elif token.kind in _SIGNS:  # of several signs the last counts, as in `3 km/h * 2`
            sign = _SIGNS[token.kind]
        elif previous.kind in (NUMBER, "%", "}"):
            sign = _SIGN_WORDS.get(token.text, sign)
    return "".join(marks), values
