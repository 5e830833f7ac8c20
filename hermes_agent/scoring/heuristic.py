"""A scorer that needs no model. It looks for the signs of a solution that has lost its way."""

import re
from collections.abc import Sequence
from decimal import Decimal

from hermes_agent.claims.numerals import numbers_in
from hermes_agent.scoring.scorer import BatchScorer, Job, Rating, ScoringUsage

# What is left of a step's score after each sign.
PLAIN = 0.97
REPEATS = 0.5
DOUBTS = 0.6
INVENTS_A_NUMBER = 0.9

_HEADING = re.compile(r"^\W*(?:step\s*\d+\W*|\d+[.)]\s)", re.IGNORECASE)
_DOUBT = re.compile(
    r"\b(?:mistake|(?:an|some) error|not sure|(?:does not|doesn't) (?:make sense|match|seem|help)"
    r"|re-?(?:evaluate|examine)|seems? (?:incorrect|wrong|off)|for simplicity|educated guess|too compl)",
    re.IGNORECASE,
)
_OPERATOR = r"\s?(?:[-+*/×÷]|\\times|\\cdot|\\div)\s?"
_CALCULATION = re.compile(rf"(?<![\d.,])(?:[$\d.,]{{1,20}}{_OPERATOR}){{1,12}}[$\d.,]{{1,20}}\s?=")
_FAMILIAR = frozenset(map(Decimal, (*range(13), 24, 60, 90, 100, 180, 360, 365, 1000)))


class HeuristicScorer(BatchScorer):
    """Its scores rank solutions. They are not probabilities, so nothing is pruned on them."""

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[Rating]]:
        return [_scores(job)[job.start :] for job in jobs]


def _scores(job: Job) -> list[Rating]:
    said, known, scores = set[str](), numbers_in(job.problem) | _FAMILIAR, list[Rating]()
    for step in job.steps:
        text = " ".join(_HEADING.sub("", step).lower().split())
        operands, others = numbers_in(" ".join(_CALCULATION.findall(text))), numbers_in(_CALCULATION.sub(" ", text))
        is_invented = bool(job.problem and operands - known - others)
        scores.append(
            PLAIN * REPEATS ** (text in said) * DOUBTS ** bool(_DOUBT.search(text)) * INVENTS_A_NUMBER**is_invented
        )
        said.add(text)
        known |= numbers_in(text)
    return scores
