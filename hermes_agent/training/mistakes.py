"""Puts one error into a right solution, and carries it through the later steps."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import NamedTuple

from hermes_agent.training.calculations import Calculation, Token, calculations, evaluate, numbers, spelled

ATTEMPTS = 40

_MISTAKEN_FOR = {"+": "--*", "-": "++/", "*": "//+", "/": "**-"}
_NAMES_AN_OPERATION = re.compile(r"\b(add|subtract|multipl|divid|sum\b|product\b|plus\b|minus\b)", re.IGNORECASE)
_SEQUEL = re.compile(r"(Then|Next|Finally|Now)\b")
_NUMBER_WORDS = {"twice": 2, "half": 2, "double": 2, "triple": 3, "dozen": 12} | {
    word: value for value, word in enumerate("two three four five six seven eight nine ten".split(), 2)
}


class Flawed(NamedTuple):
    steps: list[str]  # a skipped step is empty
    first_error: int


@dataclass(slots=True)
class _Change:
    """What goes wrong at one calculation."""

    tokens: dict[Token, Fraction | str] = field(default_factory=dict)  # "" takes a token out, with its unit
    result: Fraction | None = None  # None: the calculation is worked out correctly
    is_skipped: bool = False


class _Unnatural(Exception):
    """The error would show in the text's form, or it cannot be carried through."""


class Original:
    """A right solution, whose last step states the answer."""

    def __init__(self, problem: str, steps: Sequence[str]) -> None:
        self.steps = steps
        self.calculations = [list(calculations(step)) for step in steps]
        self._sites = [(at, each) for at, found in enumerate(self.calculations) for each in found]
        words = re.findall(r"[a-z]+", problem.lower())
        self._given = {token.value for token in numbers(problem)}
        self._given |= {Fraction(_NUMBER_WORDS[word]) for word in words if word in _NUMBER_WORDS}

    def flawed(self, kinds: Sequence[str], random: Random) -> Iterator[Flawed]:
        """Different wrong versions, until none can be found."""
        seen, failures = list[Flawed](), 0
        while self._sites and failures < ATTEMPTS:
            at, site = random.choice(self._sites)
            failures += 1
            try:
                version = self._carried(at, site, KINDS[random.choice(kinds)](self, at, site, random))
            except _Unnatural:
                continue
            if version not in seen:
                seen.append(version)
                failures = 0
                yield version

    def _slip(self, at: int, site: Calculation, random: Random) -> _Change:
        """One digit is out. The zeros at the end stay, since a less round number would stand out."""
        digits = spelled(site.result.value, "")
        whole = digits.partition(".")[0]
        unit = 10 ** random.randrange(len(whole) - len(whole.rstrip("0") or "0"), len(whole))
        return _Change(result=site.result.value + unit * random.choice((-2, -1, -1, 1, 1, 2)))

    def _wrong_operation(self, at: int, site: Calculation, random: Random) -> _Change:
        signs = [token for token in site.tokens if token.value in _MISTAKEN_FOR]
        if any(token.is_percent for token in site.tokens) or _NAMES_AN_OPERATION.search(self.steps[at]):
            raise _Unnatural
        sign = random.choice(signs)
        return _Change({sign: random.choice(_MISTAKEN_FOR[sign.value])})

    def _wrong_quantity(self, at: int, site: Calculation, random: Random) -> _Change:
        operand = random.choice(site.operands)
        known = self._given | {each.result.value for place, each in self._sites if place < at}
        others = sorted(known - {token.value for token in site.operands})
        if not others:
            raise _Unnatural
        other = random.choice(others)
        taken = {token for each in self.calculations[at] for token in (*each.operands, each.result)}
        mentions = [token for token in numbers(self.steps[at]) if token.value == operand.value and token not in taken]
        return _Change(dict.fromkeys([operand, *mentions], other))

    def _skipped_step(self, at: int, site: Calculation, random: Random) -> _Change:
        """The last term is forgotten, or the whole step is, and what went into it is used in place of its result."""
        sign, last = site.tokens[-2:]
        if len(site.operands) > 2 and last.is_number and random.random() < 0.5:
            return _Change({sign: "", last: ""})
        stops_early = site is self._sites[-1][1]  # which always succeeds, and would crowd the other errors out
        if len(self.calculations[at]) > 1 or len(self._sites) == 1 or (stops_early and random.random() > 0.15):
            raise _Unnatural
        return _Change(result=max(token.value for token in site.operands), is_skipped=True)

    def _carried(self, at: int, site: Calculation, change: _Change) -> Flawed:
        steps, carried = list(self.steps), dict[Fraction, Fraction]()
        for place in range(at, len(steps)):
            steps[place] = self._rewritten(place, carried, site if place == at else None, change)
        if steps[-1] == self.steps[-1]:
            raise _Unnatural  # the error has cancelled out, or led nowhere
        if not change.is_skipped:
            return Flawed(steps, at)
        if at == len(steps) - 1 or (_SEQUEL.match(steps[at + 1]) and not _SEQUEL.match(steps[at])):
            raise _Unnatural
        steps[at] = ""
        return Flawed(steps, next(place for place in range(at + 1, len(steps)) if steps[place] != self.steps[place]))

    def _rewritten(self, at: int, carried: dict[Fraction, Fraction], site: Calculation | None, change: _Change) -> str:
        """Adds the results that change to `carried`."""
        text, edits = self.steps[at], dict(change.tokens) if site else {}
        by_result = {each.result: each for each in self.calculations[at]}
        inside = {token for each in self.calculations[at] for token in each.operands}
        for token in numbers(text):
            if each := by_result.get(token):
                tokens = [old._replace(value=edits.get(old, old.value)) for old in each.tokens if edits.get(old) != ""]
                stated = change.result if each is site else None
                new = evaluate(tokens, token.is_percent) if stated is None else stated
                if new != token.value:
                    edits[token] = carried[token.value] = _natural(new, token.value)
                elif each is site or token.value in carried:
                    raise _Unnatural
            elif token.value in carried and token not in edits:
                is_ambiguous = token.value in self._given and at < len(self.steps) - 1
                is_in_unread_equation = token not in inside and text.count("=") > len(by_result)
                if is_ambiguous or is_in_unread_equation:
                    raise _Unnatural
                edits[token] = carried[token.value]
        return self._edited(text, edits)

    def _edited(self, text: str, edits: dict[Token, Fraction | str]) -> str:
        if gone := [token for token, new in edits.items() if new == ""]:
            start, end = (len(text[:at].rstrip()) for at in (gone[0].start, text.index("=", gone[-1].end)))
            edits = {token: new for token, new in edits.items() if new != ""} | {Token(start, end, ""): ""}
        for token, new in sorted(edits.items(), key=lambda edit: -edit[0].start):
            written = spelled(new, text[token.start : token.end]) if isinstance(new, Fraction) else self._sign(new)
            text = text[: token.start] + written + text[token.end :]
        return text

    def _sign(self, sign: str) -> str:
        """As this solution writes it."""
        used = {
            token.value: self.steps[at][token.start : token.end] for at, each in self._sites for token in each.tokens
        }
        usual = {"*": r"\times ", "/": r"\div "} if any("\\" in written for written in used.values()) else {}
        written = used.get(sign) or usual.get(sign, sign)
        return written + " " * (written.startswith("\\") and written[-1] != " ")


def _natural(new: Fraction | None, old: Fraction) -> Fraction:
    """A negative count, or a fraction where there was none, would give the label away."""
    places = len(spelled(old, "").partition(".")[2])
    if new is None or new <= 0 or (new * 10**places).denominator > 1 or not old / 30 < new < old * 30:
        raise _Unnatural
    return new


KINDS: dict[str, Callable[[Original, int, Calculation, Random], _Change]] = {
    "slip": Original._slip,
    "operation": Original._wrong_operation,
    "quantity": Original._wrong_quantity,
    "skip": Original._skipped_step,
}
