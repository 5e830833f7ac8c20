"""Checks, with no model, that a statement says what its step says. A model's own opinion of that is not enough."""

import re
from fractions import Fraction

from hermes_agent.claims.words import NUMBER_WORDS, any_of
from hermes_agent.lean.survey import NATURALS, Survey
from hermes_agent.verify.translation import domains, generality, numerals
from hermes_agent.verify.translation.question import Question

_ORDER = r"[<>≤≥]|Is(?:Greatest|Least)|Icc|Ioo|Ico|Ioc|Io?i|range|max|min|Mono|Anti|ℕ\+"
_DIVISIBILITY = r"[%∣≡]|∃|ZMod|ModEq|[dD]ivisors|[fF]actor|Prime|Even|Odd|gcd|lcm|Coprime|[dD]igits"
# A step with one of the words needs a statement with one of the signs.
_MARKS = {
    any_of(words): re.compile(signs)
    for words, signs in {
        "prime, primes, composite": r"[pP]rime|[%∣]|gcd|∃",
        "even, odd": rf"{_DIVISIBILITY}|2 ?\*|\* ?2",
        "divisible, divides, divisor*, multiple of, multiples of, remainder, modulo": rf"{_DIVISIBILITY}|\*",
        "positive, negative, nonnegative, non-negative, nonpositive": rf"{_ORDER}|ℕ|Nat|-|∑",
        "greater, larger, bigger, smaller, exceed*, at least, at most, less than": rf"{_ORDER}|[-+]|gcd",
        "nonzero, non-zero": rf"≠|¬|{_ORDER}",
        "product, times": r"[*^∏!•]|factorial|prod|choose|length|card",
        "sum, plus": r"[+∑*]|[sS]um|fold",
        "together, combined, perimeter": r"[+∑]|4",
        "square, squares, squared, cube, cubed, cubes": r"[*^√]|sqrt|Square",
        "irrational": r"Irrational|ℚ|Rat|ℤ|Int|ℕ|Nat",
        "gcd, greatest common, coprime, relatively prime": r"gcd|[cC]oprime|[%∣]",
        "lcm, least common": r"lcm|[%∣]",
        "absolute value": r"\||[aA]bs|‖|if",
        "never, cannot, not, no": rf"[¬≠∉%∅]|False|= 0|{_ORDER}|Even|Odd|Irrational",
    }.items()
}
# A statement with no variables cannot name an operation by its inverse, so it needs these too.
_MARKS_OF_A_CALCULATION = {
    any_of(words): re.compile(signs)
    for words, signs in {
        "sum, plus, add, adds, adding, added": r"[+∑/]|[sS]um|fold",
        "minus, subtract*, difference": r"[-+]|dist",
        "multiply*, multiplied": r"[*^∏]|prod",
        "divided by, dividing, quotient": r"[/*%∣≡⁻]|[dD]iv|[mM]od",
    }.items()
}
_ENDING = r"\b(?:is|are|be) (?:always |also |strictly |an? )?{}(?: numbers?| integers?)?\W*$"
# How a step may end, and what its conclusion must then have. A model is apt to mend a false step here.
_ENDINGS = {
    re.compile(_ENDING.format(words)): re.compile(signs)
    for words, signs in {
        "positive": r"0 < |> 0\b|≥ 1\b|1 ≤ |¬.*(?:≤ 0|0 ≥)",
        "negative": r"0 > |< 0\b|¬.*(?:≥ 0|0 ≤)",
        "even": r"(?<!¬)Even|% 2 (?:= 0|≠ 1)|(?<!¬)2 ∣|¬\W*Odd|= 2 \* \w+$|= \w+ \* 2$|= (\w+) \+ \1$",
        "odd": r"(?<!¬)Odd|% 2 (?:= 1|≠ 0)|¬\W*(?:Even|2 ∣)|\+ 1$|- 1$",
        "(?:greater|larger|bigger|less|smaller) than (?!or )[^,.]*": r"[<>]|¬.*[≤≥]",
    }.items()
}
_SEVERAL = re.compile(
    r"\b(?:sum|product|difference) of (?:any )?(two|three) (?!consecutive|of )[a-z -]*(?:numbers|integers|primes) is\b"
)
_FLAWS = {
    "trivial": "it is trivial: it must state the step's calculation or claim",
    "assumed": "it assumes its own conclusion, {}",
    "subtraction": "subtraction of natural numbers truncates unless {}: use integers",
    "division": "division of whole numbers truncates unless {}: multiply out, or use rational numbers",
    "zero": "it may divide by zero: it needs {}",
    "domain": "it may leave a function's domain: it needs {}",
}
_DENIES = any_of("no, not, never, neither, none")
_MEANS_FLOOR = any_of("quotient, floor, lfloor, digit*, rounded down, integer division, integer part")
_CONDITION = any_of("if, when, whenever, since, because, given, for, with, where, as, provided, at, by, from, let, and")
_GOES_ON = re.compile(r"\b(?:is|are|has|have|then|so|must)\b|[=<>≤≥,]\s*\D")
_CONSEQUENCE = any_of("then, so, therefore, thus, hence, get, gives, follows")
_SIGNED = re.compile(r"(?<!positive )(?<!negative )\bintegers?\b")


def complaint(survey: Survey, question: Question) -> str:
    """Why the statement is sent back, or nothing."""
    step = numerals.plain(question.step)
    for kind, formula in survey.flaws:
        if kind != "division" or not _MEANS_FLOOR.search(step):
            return _FLAWS[kind].format(formula)
    return _of_numbers(survey, question, step) or _of_words(survey, question, step)


def _of_numbers(survey: Survey, question: Question, step: str) -> str:
    if made_up := numerals.written_in(survey.written) - numerals.grounded_by(f"{question.background}\n{question.step}"):
        return f"it has the number {_shown(min(made_up))}, which neither the step nor its context has"
    needed = [mention for mention in numerals.mentions(question.step) if mention.is_needed]
    if missing := {mention.value for mention in needed} - numerals.meant_in(survey.written):
        return f"it leaves out the step's number {_shown(min(missing))}: state the step as it is, even if it is false"
    last = needed[-1] if needed else None
    if last and _is_result(step, last.start) and last.value not in numerals.meant_in(survey.conclusion.text):
        return f"the step's result, {_shown(last.value)}, belongs in the conclusion"
    return ""


def _of_words(survey: Survey, question: Question, step: str) -> str:
    conclusion = re.sub(r"\(([0-9]+) : \w+\)", r"\1", survey.conclusion.text)
    for words, signs in _ENDINGS.items():
        if (
            (end := words.search(step))
            and not generality.is_in_a_condition(step, end.start())
            and not _DENIES.search(step)
            and not signs.search(conclusion)
        ):
            return f'its conclusion does not say "{end[0].strip(" .")}": state the step as it is, even if it is false'
    if (several := _SEVERAL.search(step)) and 0 < len(survey.variables) < NUMBER_WORDS[several[1]]:
        return f"the step speaks of {several[1]} numbers, and each needs a variable"
    if domains.unfounded(survey.written, question) and re.search(r"[<>≤≥≠¬∨∃]", conclusion):
        return "the step does not say that its numbers are whole or rational"
    if hypothesis := generality.narrowing(survey, question):
        return f"the step does not assume {hypothesis}"
    for words, signs in (_MARKS if survey.variables else _MARKS | _MARKS_OF_A_CALCULATION).items():
        if (word := words.search(step)) and not signs.search(survey.written):
            return f'nothing in it stands for "{word[0]}"'
    if _SIGNED.search(step) and NATURALS & set(survey.variables.values()) and not re.search(r"[>≥]|\\ge|greater", step):
        return "integers may be negative, so their type is ℤ"
    return ""


def _is_result(step: str, at: int) -> bool:
    """Whether the number there is what the step arrives at, and no condition or subject."""
    return not (_CONDITION.search(_CONSEQUENCE.split(step[:at])[-1]) or _GOES_ON.search(step, at))


def _shown(number: Fraction) -> str:
    return str(number) if number.denominator == 1 else f"{float(number):g}"
