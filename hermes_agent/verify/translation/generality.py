"""Reads the conditions of a claim about all values, so that a counterexample can be held to the step's own words."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from hermes_agent.claims.terms import apply, literal, operator_of, variables
from hermes_agent.claims.values import Point, value_or_none
from hermes_agent.claims.words import NUMBER_WORDS, any_of, word_set
from hermes_agent.lean.examples import grid
from hermes_agent.lean.survey import NUMBERS, Survey
from hermes_agent.verify.translation import numerals
from hermes_agent.verify.translation.question import Question, letters

Condition = Callable[[Point], bool]

_GENERAL = any_of(
    "every, any, all, always, never, no, forall, ∀, whenever, of two, of three, of a, of an, commutative, associative"
)
_POINTS_BACK = re.compile(r"\b(?:all the|(?:all|each|any) of|the (?:numbers|integers|number of))\b|\b[fgh]\(|_")
_OTHER_SIGNS = re.compile(r"[^\w\s.,:+\-−*×·/^(){}$\\<>=≤≥≠√|!∀]")
_IF_PART = re.compile(r"^\W*if (.*?)(?:,| then )")
_OPENS_A_CONDITION = r"\b(?:if|when|whenever|for|where|that|with|provided|and|since|because|given)\b"
_PREDICATE = re.compile(rf"\b(?:is|are|be|has|have)\b(?:(?!{_OPENS_A_CONDITION}| then )[^,])*")
_RELATION = re.compile(r"[<>]=?|[≤≥≠=∣]|\\[gln]eq?\b")

_NUMBER = rf"-?[0-9]{{1,30}}(?:\.[0-9]{{1,30}})?|{'|'.join(sorted(NUMBER_WORDS, key=len, reverse=True))}"
_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    r"(?:greater than or equal to|at least|>=|≥|\\geq?)": operator.ge,
    r"(?:less than or equal to|at most|<=|≤|\\leq?)": operator.le,
    r"(?:(?:greater|larger|bigger|more) than|>)": operator.gt,
    r"(?:(?:less|smaller) than|<)": operator.lt,
    r"(?:other than|≠|\\neq?)": operator.ne,
    r"(?:divisible by|multiples? of)": lambda a, b: b != 0 and a % b == 0,
}
_KINDS: dict[str, Callable[[Any], bool]] = {
    "non-?negative": lambda n: n >= 0,
    "non-?zero": lambda n: n != 0,
    "positive": lambda n: n > 0,
    "negative": lambda n: n < 0,
    "even": lambda n: n % 2 == 0,
    "odd": lambda n: n % 2 == 1,
    "integers?|consecutive": lambda n: n % 1 == 0,
    "natural|whole": lambda n: n % 1 == 0 and n > 0,
    "primes?": lambda n: n is not None and bool(value_or_none(apply("prime", literal(n)))),
}
# Any other word might hide a condition, as "probability" and "side" do.
_HARMLESS = frozenset(NUMBER_WORDS) | word_set(
    "a an the of for every any all each always never no if then when whenever and is are be has have it its itself "
    "their we so thus therefore hence that with also number numbers real reals sum sums product products difference "
    "square squares squared cube cubed plus minus times twice half double absolute value exceeds equals holds "
    "successor addition subtraction multiplication frac cdot sqrt left right ge geq le leq ne neq forall"
)
_CLAIMED = _HARMLESS | word_set(
    "not or to than by at least most greater larger less smaller equal root positive negative nonnegative even odd "
    "prime composite divisible multiple integer perfect commutative associative hundred thousand million"
)


def conditions(survey: Survey, question: Question) -> list[Condition] | None:
    """What a counterexample must meet. None unless the step plainly speaks of all values, and is wholly understood."""
    step, own = numerals.plain(question.step), letters(question.step)
    supposed = _IF_PART.search(step)
    if not survey.variables or not (_GENERAL.search(step) or (supposed and letters(step) <= letters(supposed[1]))):
        return None
    if question.background and (not own or own & letters(question.background)):
        return None
    stated = " ".join(part.text for part in (*survey.hypotheses, survey.conclusion))
    if (
        _POINTS_BACK.search(step)
        or _OTHER_SIGNS.search(step)
        or len(_RELATION.findall(step)) > len(_RELATION.findall(stated))
    ):
        return None
    claims = [found for found in _PREDICATE.finditer(step) if not is_in_a_condition(step, found.start())]
    if any(_words(claim[0]) - _CLAIMED for claim in claims):
        return None
    for claim in reversed(claims):
        step = f"{step[: claim.start()]},{step[claim.end() :]}"
    found, rest = _read(step)
    return None if _words(rest) - _HARMLESS else found


def narrowing(survey: Survey, question: Question) -> str:
    """A hypothesis that rules out values which the step speaks of, or nothing."""
    found = conditions(survey, question)
    if (
        found is None
        or _RELATION.search(question.step)
        or re.search(r"\b(?:if|when|whenever|that|with)\b", question.step.lower())
    ):
        return ""
    kinds = {name: kind for name, kind in survey.variables.items() if kind in NUMBERS}
    meant = [point for point in grid(kinds) if all(met(point) for met in found)]
    # An equation in several variables only gives a name to something, as in `a = 2 * k + 1`.
    bounds = [
        (text, term)
        for text, term in survey.hypotheses
        if term and (operator_of(term) != "=" or len(variables(term)) < 2)
    ]
    return next((text for text, term in bounds if any(value_or_none(term, point) is False for point in meant)), "")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", text))


def is_in_a_condition(step: str, at: int) -> bool:
    """Words such as `is odd` are what a step claims, unless they stand in a clause such as `if n is odd`."""
    return bool(re.search(_OPENS_A_CONDITION, re.split(r",|\bthen\b", step[:at])[-1]))


def _read(subject: str) -> tuple[list[Condition], str]:
    """The conditions, and the text without them. Each is asked of every variable, which can only cost a verdict."""
    found: list[Condition] = []
    for words, holds in _BOUNDS.items():
        for bound in reversed(list(re.finditer(rf"{words} ?({_NUMBER})\b", subject))):
            if is_in_a_condition(subject, bound.start()) or bound[0][0].isalpha():
                found.append(_of_each(holds, Fraction(NUMBER_WORDS.get(bound[1], bound[1]))))
                subject = subject[: bound.start()] + subject[bound.end() :]
    for words, is_kind in _KINDS.items():
        subject, count = re.subn(rf"\b(?:{words})\b", "", subject)
        if count:
            found.append(_of_each(is_kind))
    return found, subject


def _of_each(holds: Callable[..., bool], *more: Fraction) -> Condition:
    return lambda point: all(holds(value_or_none(number), *more) for number in point.values())
