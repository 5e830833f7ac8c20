"""What checking a step returns."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from hermes_agent.claims.judgement import NOT_TRIED
from hermes_agent.errors import HermesError
from hermes_agent.lean.certificate import certificate
from hermes_agent.lean.theorem import Theorem

MAX_QUOTED = 300


def clipped(text: str, length: int = MAX_QUOTED) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


class Verdict(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    UNDECIDED = "undecided"


class Miscalculation(NamedTuple):
    """The two sides of a refuted equation between numbers."""

    stated: Fraction
    actual: Fraction


@dataclass(slots=True)
class ClaimResult:
    text: str
    span: tuple[int, int]  # where the text lies in its step
    verdict: Verdict
    detail: str = ""  # the premises of a proof, the right value or a counterexample, or why there is no verdict
    theorems: tuple[Theorem, ...] = ()  # what Lean's kernel accepted
    miscalculation: Miscalculation | None = None

    def to_json(self) -> dict[str, Any]:
        theorems = [theorem.text for theorem in self.theorems]
        return {
            "text": self.text,
            "span": list(self.span),
            "verdict": self.verdict.value,
            "detail": self.detail,
            "theorems": theorems,
        }


@dataclass(slots=True)
class Translation:
    statement: str | None  # the Lean statement that was checked, if the model wrote a usable one
    was_read_back: bool


@dataclass(slots=True)
class StepResult:
    text: str
    verdict: Verdict
    claims: list[ClaimResult]
    reason: str = ""  # why it is undecided
    translation: Translation | None = None  # None: no model was asked
    model_calls: int = 0  # none for a step that was asked before
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @classmethod
    def of(cls, text: str, claims: list[ClaimResult]) -> "StepResult":
        """One refuted claim makes a step incorrect. It is correct only if all that it asserts was proved."""
        if any(claim.verdict is Verdict.INCORRECT for claim in claims):
            return cls(text, Verdict.INCORRECT, claims)
        reasons = [claim.detail for claim in claims if claim.verdict is Verdict.UNDECIDED]
        reasons.sort(key=NOT_TRIED.__eq__)
        if claims and not reasons:
            return cls(text, Verdict.CORRECT, claims)
        return cls(text, Verdict.UNDECIDED, claims, reasons[0] if reasons else "nothing to check")

    def get_claims(self, verdict: Verdict) -> list[ClaimResult]:
        return [claim for claim in self.claims if claim.verdict is verdict]

    @property
    def refutation(self) -> str:
        """The right values or counterexamples for the refuted claims."""
        return "; ".join(claim.detail for claim in self.get_claims(Verdict.INCORRECT))

    def to_json(self) -> dict[str, Any]:
        fields = {
            "verdict": self.verdict.value,
            "reason": self.reason,
            "route": "translation" if self.translation else "grammar",
            "claims": [claim.to_json() for claim in self.claims],
        }
        if not self.translation:
            return fields
        return fields | {
            "statement": self.translation.statement,
            "model_calls": self.model_calls,
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
        }

    def certificate(self) -> str:
        """The accepted theorems as one Lean file that needs nothing but `lean`, or the workspace if one was used."""
        theorems = [(claim.verdict, theorem) for claim in self.claims for theorem in claim.theorems]
        if not theorems:
            raise HermesError(f"there is no theorem to certify: {self.reason}")
        names = {Verdict.CORRECT: "confirmation", Verdict.INCORRECT: "refutation"}
        return certificate({f"{names[verdict]}_{at}": theorem for at, (verdict, theorem) in enumerate(theorems, 1)})
