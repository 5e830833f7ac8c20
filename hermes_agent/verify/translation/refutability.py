"""When a false statement does not make its step false."""

import re

from hermes_agent.claims import cues
from hermes_agent.claims.words import NUMBER_WORDS, any_of
from hermes_agent.lean.survey import Survey
from hermes_agent.verify.translation import domains, numerals
from hermes_agent.verify.translation.question import Question

_NOT_MEANT = any_of(
    "suppose, supposing, assume, assuming, would, imagine, try, trying, false, wrong, incorrect, mistake, contradict*, "
    "absurd, impossible, not true, not hold, extraneous, reject*, fail*, whether, claims, says, want, show, prove"
)
_INDIRECT = any_of("contradiction, contrary")
_SUPPOSES = any_of("suppose, supposing, assume, assuming, case")
_INEXACT = re.compile(r"[≈~]|\\approx|\.\.\.|…|\b(?:round|approx|about|roughly|near|estimat|decimal place|almost)")
_SENTENCE_END = re.compile(r"[.?!]\s|\n")
_RELATION = re.compile(r"[=<>≤≥]|\\[gl]eq?\b")
_EXCLUDES_THE_END = any_of("below, under, less than, smaller than")
# "Three times as many" and "5 years older than" are as easily stated the wrong way round as the right one.
_COMPARES = re.compile(
    rf"\b(?:times|twice|thrice|half|double|third|quarter) as\b|(?:[0-9%]|\b(?:{'|'.join(NUMBER_WORDS)}|times))"
    r" (?:(?!is |are )\w+ )?(?:more|less|\w+er)\b(?: \w+){0,3} than\b"
)
_OPERATIONS = {
    sign: re.compile(pattern)
    for sign, pattern in {
        "+": r"\+|sum|plus|add|total|together|in all|combin|more|increas|perimeter|consecutive|odd|average|mean|next"
        r"|successor|hypotenuse|pythag",
        "-": r"[-−]|minus|subtract|differ|less|fewer|left|remain|decreas|away|negative|discount|discriminant|angle"
        r"|predecessor",
        "*": r"[*×·%(^²³]|[0-9][a-z]|\b[a-z]{2}\b ?[-+=]|cdot|times|product|multipl|twice|thrice|double|triple|dozen"
        r"|\b(?:of|by|at|for|each|every|per)\b|daily|area|volume|perimeter|square|cube|even|odd|prime|divi|factor",
        "^": r"[\^²³⁴ⁿ√]|\*\*|square|cub|power|expon|root|sqrt|area|volume|hypotenuse|pythag|discriminant|compound",
        "/": r"[/÷%]|frac|divi|hal[fv]|third|quarter|fifth|per|each|shar|ratio|average|mean|recipro|probab|sum|slope",
        "∣": r"[|∣]|mid|divi|multiple|factor|even|odd|prime|remainder|mod|digit",
    }.items()
}


def doubt(survey: Survey, question: Question) -> str:
    """Why no refutation of this statement counts, or nothing."""
    step = question.step.lower()
    if not question.is_asserted or _NOT_MEANT.search(step) or "?" in step:
        return "the step may not assert it"
    if _INDIRECT.search(question.given.lower()) or _SUPPOSES.search(" ".join(question.context[1:]).lower()):
        return "it may follow from something that was only supposed"
    if _INEXACT.search(step) or (
        re.search(r"[0-9]\.[0-9]", step) and re.search(r"[/√π]|Real\.|\.[0-9]{2}", survey.written)
    ):
        return "the step may be rounding"
    if _draws_on_memory(survey, question):
        return "it rests on a remembered claim, which may be out of date"
    if _chooses_the_calculation(survey, question):
        return "the translator chose the calculation"
    if survey.variables and domains.unfounded(survey.written, question):
        return "the step does not say that its numbers are whole or rational"
    if cues.OTHER_BASES.search(step):
        return "its numbers may be in another base"
    return ""


def _chooses_the_calculation(survey: Survey, question: Question) -> bool:
    """Whether it models prose, has an operation that the text never names, or may be off by one."""
    formulas = [sentence for sentence in _SENTENCE_END.split(question.given) if _RELATION.search(sentence)]
    stated = numerals.mentioned_in("\n".join([*formulas, question.step]))
    if numerals.written_in(survey.written) & (numerals.mentioned_in(question.given) - stated):
        return True
    if _COMPARES.search(question.step.lower()) and not _RELATION.search(question.step):
        return True
    text = f"{question.given}\n{question.step}".lower()
    if any(sign in survey.written and not words.search(text) for sign, words in _OPERATIONS.items()):
        return True
    last = {number + 1 for number in numerals.mentioned_in(text)}
    ends = re.findall(r"range'? \(?(\w+)", survey.written)
    return not _EXCLUDES_THE_END.search(text) and not all(end.isdecimal() and int(end[:400]) in last for end in ends)


def _draws_on_memory(survey: Survey, question: Question) -> bool:
    own = numerals.mentioned_in(f"{question.given} {question.step}")
    remembered = numerals.mentioned_in("\n".join(question.recalled))
    return bool(numerals.written_in(survey.written) & (remembered - own) or question.recalled_names)
