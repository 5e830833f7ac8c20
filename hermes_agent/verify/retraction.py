"""Tracks whether a solution still relies on a claim that Lean refuted.

A model that corrects itself, or tests a formula and rejects it, has not erred. A claim that is wrongly taken for
retracted only leaves the model's own answer in place, so weak evidence suffices.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

from hermes_agent.claims import cues
from hermes_agent.claims.numerals import NUMERAL, numerals, value_of
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.words import any_of
from hermes_agent.verify.results import ClaimResult, StepResult, Verdict

MIN_ROUNDED_DECIMAL_PLACES = 2
DENIAL_REACH = 80  # characters after a claim, in which a denial is taken to refer to it
QUOTATION_REACH = 80  # characters before a claim, in which its sentence may mark it as a quotation
MAX_TRACKED_REFUTATIONS = 64  # per solution, which keeps tracking linear in the number of steps

_RECONSIDERS = any_of(
    "wait, hold on, hmm, actually, correction, recheck*, re-check*, double-check*, recalculat*, recomput*, redo, "
    "reconsider*, re-evaluat*, reevaluat*, miscalculat*, sorry, apolog*, oops, mistake*, error, wrong, incorrect"
)
_REFERS_BACK = any_of("sorry, apolog*, earlier, previous*, originally, i had, i wrote, i said, i stated")
_NEGATION = pattern(r"\b(?:no|not|cannot)\b|n['’]t\b|\\n(?:ot|eq?|gtr|less)\b|[≠≯≮]")
_SENTENCE_END = pattern(r"[.!?]\s|\n")
_FRACTION = pattern(rf"({NUMERAL})(?: ?/ ?|\}}\{{)({NUMERAL})")


class Refutation(NamedTuple):
    """A refuted claim, and its state after the passages that were read so far."""

    claim: ClaimResult
    is_retracted: bool = False
    step_count: int = 0  # steps read after the one that contains the claim
    distance: int = 0  # characters read after the claim

    def read_passage(self, passage: str) -> Self:
        """The actual value of a miscalculation retracts it, and a later use of the stated value reinstates it."""
        nearby_text = passage[: max(DENIAL_REACH - self.distance, 0)].lower()
        has_marker = _reconsiders(passage) or bool(cues.DENIES.search(nearby_text))
        if not (miscalculation := self.claim.miscalculation):
            is_retracted = self.is_retracted or has_marker or bool(_NEGATION.search(nearby_text))
        elif _mentions_value(passage, miscalculation.stated):
            is_retracted = (self.is_retracted or has_marker) and _mentions_value(passage, miscalculation.actual)
        else:
            is_retracted = self.is_retracted or has_marker or _mentions_value(passage, miscalculation.actual)
        return self._replace(is_retracted=is_retracted, distance=self.distance + len(passage))

    def read_step(self, step: str) -> Self:
        return self._replace(step_count=self.step_count + 1).read_passage(step)


def track_refutations(
    refutations: Sequence[Refutation], step: str, refuted_claims: Iterable[ClaimResult]
) -> tuple[Refutation, ...]:
    """Return the state of `refutations` after `step`, followed by that of the step's own `refuted_claims`."""
    tracked = [refutation.read_step(step) for refutation in refutations]
    for claim in refuted_claims:
        # A result that starts with the actual value, as in "= 1/4 (25%)", may only be followed by a remark.
        start, end = claim.span
        result = step[start:end].rpartition("=")[2] if claim.miscalculation else ""
        sentence = _SENTENCE_END.split(step[max(start - QUOTATION_REACH, 0) : start])[-1]
        is_quoted = bool(_REFERS_BACK.search(sentence.lower()))
        is_retracted = is_quoted or Refutation(claim).read_passage(result).is_retracted
        tracked.append(Refutation(claim, is_retracted).read_passage(step[end:]))
    return tuple(tracked[:MAX_TRACKED_REFUTATIONS])


def find_standing_claims(results: Iterable[StepResult]) -> list[ClaimResult]:
    """Return the refuted claims that the solution has not retracted by its last step."""
    refutations: tuple[Refutation, ...] = ()
    for result in results:
        refutations = track_refutations(refutations, result.text, result.get_claims(Verdict.INCORRECT))
    return [refutation.claim for refutation in refutations if not refutation.is_retracted]


@lru_cache(maxsize=8)
def _reconsiders(passage: str) -> bool:
    return bool(_RECONSIDERS.search(passage.lower()))


def _mentions_value(passage: str, value: Fraction) -> bool:
    """Signs are ignored, since a numeral has none."""
    return any(abs(number - abs(value)) <= tolerance for number, tolerance in _find_numbers(passage))


@lru_cache(maxsize=8)
def _find_numbers(passage: str) -> list[tuple[Fraction, Fraction]]:
    """Return each numeral and each fraction of two numerals, with its rounding tolerance."""
    numbers = []
    for number, _, _ in numerals(passage):
        decimal_places = -int(number.as_tuple().exponent)
        is_rounded = decimal_places >= MIN_ROUNDED_DECIMAL_PLACES
        numbers.append((Fraction(number), Fraction(is_rounded, 2 * 10**decimal_places)))
    for match in _FRACTION.finditer(passage):
        if denominator := Fraction(value_of(match[2])):
            numbers.append((Fraction(value_of(match[1])) / denominator, Fraction(0)))
    return numbers
