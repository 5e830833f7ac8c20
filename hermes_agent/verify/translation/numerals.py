"""The numbers that a text or a Lean statement mentions."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hermes_agent.claims.numerals import NUMERAL, value_of
from hermes_agent.claims.words import NUMBER_WORDS, PARTS, SCALES, any_of

_DIGITS = r"[0-9]{1,4000}(?:\.[0-9]{1,400})?"
_WORD = rf"(?:{'|'.join([*NUMBER_WORDS, *SCALES])})\b"
_IN_TEXT = re.compile(rf"(?P<digits>{NUMERAL})|\b{_WORD}(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and ){_WORD})*")
_LABELS = re.compile(
    r"\b(?:step|case|equation|part|lemma|theorem|figure)s? \(?[0-9]+\)?|^\W*[0-9]+[.)] |_\{?[0-9]+|\\tag\{[0-9]+\}",
    re.M,
)
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
# "Two odd numbers" become two variables, and no numeral.
_COUNTS = re.compile(
    r" (?:consecutive|even|odd|positive|negative|non|distinct|different|real|natural|whole|rational|integers|numbers"
    r"|primes|prime |terms|sides|angles|roots|solutions|squares|perfect|equations|multiples|of|more)"
)
_IN_LEAN = re.compile(rf"(?<![\w.'])({_DIGITS})")
_RATIO = re.compile(rf"({_DIGITS})(?: : \w+\))?\s*/\s*\(?({_DIGITS})")
_RANGE = re.compile(r"range'? \(?([0-9]{1,400})")

_IMPLIED = {
    any_of(words): numbers
    for words, numbers in {
        "cub*, triple*, thrice, triang*, sphere*, cone*": (3, 4),
        "square*, quadr*, rectang*, discriminant, perimeter": (4,),
        "pentagon*": (5,),
        "hexagon*, die, dice, cube": (6,),
        "octagon*": (8,),
        "digit*, decimal*, tens, hundreds, units": (9, 10, 100, 1000),
        "percent*, cent, cents, centimet*, cm": (100,),
        "kilo*, milli*, km, kg, ml": (1000,),
        "angle*, degree*, circ, perpendicular": (90, 180, 360),
        "hour*, minute*, second*": (60, 3600),
        "day*, daily, week*": (7, 24),
        "year*, month*, annual*, feet, foot, inch*": (12, 52, 365),
        **{part: (size,) for part, size in PARTS.items()},
    }.items()
}
_NEIGHBOURS = any_of("sum, consecutive, first, between, below, than, up to, through, from, polygon*, sides, term")


class Mention(NamedTuple):
    value: Fraction
    start: int
    is_needed: bool  # a faithful statement has it


def mentions(text: str) -> Iterator[Mention]:
    """Offsets are those of `plain(text)`."""
    text = plain(text)
    for found in _IN_TEXT.finditer(text):
        if digits := found["digits"]:
            yield Mention(Fraction(value_of(digits)), found.start(), True)
        else:
            number = _spelled(found[0])
            is_count = number <= 1 or (number <= 10 and _COUNTS.match(text, found.end()))
            yield Mention(Fraction(number), found.start(), not is_count)


def mentioned_in(text: str) -> set[Fraction]:
    return {mention.value for mention in mentions(text)}


def plain(text: str) -> str:
    text = _SUPERSCRIPTS.sub(lambda raised: "^" + raised[0].translate(_FROM_SUPERSCRIPT), text.lower())
    return _LABELS.sub(" ", text)


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.split("[ -]", words):
        if word not in SCALES:
            group += NUMBER_WORDS.get(word, 0)
        elif SCALES[word] < 1000:
            group = (group or 1) * SCALES[word]
        else:
            total, group = total + (group or 1) * SCALES[word], 0
    return total + group


def written_in(lean: str) -> set[Fraction]:
    return set(map(Fraction, _IN_LEAN.findall(lean)))


def meant_in(lean: str) -> set[Fraction]:
    """With 1/2 for 0.5, 0.25 for 25%, and `range 101` for the numbers up to 100."""
    ratios = {Fraction(top) / Fraction(bottom) for top, bottom in _RATIO.findall(lean) if Fraction(bottom)}
    numbers = written_in(lean) | ratios
    return numbers | {n * 100 for n in numbers if n.denominator > 1} | {Fraction(n) - 1 for n in _RANGE.findall(lean)}


def grounded_by(text: str) -> set[Fraction]:
    """The numbers that a statement about this text may use."""
    lower = plain(text).replace("%", " percent ").replace("°", " degrees ")
    numbers = mentioned_in(text) | set(map(Fraction, re.findall(_DIGITS, text)))
    numbers |= {Fraction(number) for words, implied in _IMPLIED.items() if words.search(lower) for number in implied}
    if "percent" in lower:
        numbers |= {share for n in numbers for share in (n / 100, 1 + n / 100, 1 - n / 100)}
    if "consecutive" in lower:
        numbers |= set(map(Fraction, range(10)))
    if _NEIGHBOURS.search(lower):
        numbers |= {n + step for n in numbers for step in (-1, 1)}
    parts = {Fraction(part) for n in numbers if n.denominator > 1 for part in n.as_integer_ratio()}
    return numbers | parts | {Fraction(1, 2), Fraction(0), Fraction(1), Fraction(2)}
