"""The tool's reply, written for the model that called it."""

import json
import re

from hermes_agent.claims import Context
from hermes_agent.verify.candidates import candidates
from hermes_agent.verify.results import ClaimResult, StepResult, Verdict, clipped

FAILURE = "**VERIFICATION FAILURE**"
MAX_LISTED = 12
MAX_SUGGESTED_VALUE = 10**40

_BARE_CALCULATION = re.compile(r"(?P<calculation>[\d\s.,()+*/^×÷−-]{1,200}?)(?:=[\s?]*|=\s*<[a-z ]+>)?")


def reply(result: StepResult) -> str:
    proved, refuted, undecided = map(result.get_claims, Verdict)
    if result.verdict is Verdict.INCORRECT:
        lines = [
            "**INCORRECT**",
            *_section("Lean refuted:", refuted),
            "Redo this step with the right values before going on.",
        ]
    elif result.verdict is Verdict.CORRECT:
        lines = [
            "**CORRECT**",
            *_section("Lean proved:", proved),
            "Whether this is the right step for the problem was not judged.",
        ]
    else:
        lines = [
            FAILURE,
            f"No verdict: {result.reason}.",
            *_section("Unchecked:", undecided),
            *_section("Lean proved:", proved),
        ]
        if _BARE_CALCULATION.fullmatch(result.text):
            lines.append(f"The step needs a result. Call the tool with {format_valid_arguments(result.text)}")
    return "\n".join([*lines, *_route(result)])


def format_valid_arguments(step: str = "") -> str:
    """Return the arguments of a call that checks `step`. A small model copies an example, so it is made from `step`."""
    if match := _BARE_CALCULATION.fullmatch(step):
        calculation = match["calculation"].strip()
        step = f"{calculation} = {_guess_value(calculation) or '<your result>'}"
    return json.dumps({"proof_step": clipped(step) or "<your calculation> = <your result>"}, ensure_ascii=False)


def _guess_value(calculation: str) -> str | None:
    """Return Python's value, which Lean checks once the model calls the tool with it."""
    claims = candidates(f"{calculation} = 0", Context(), thorough=False)
    if len(claims) != 1 or not claims[0].miscalculation:
        return None
    value = claims[0].miscalculation.actual
    return str(value) if max(abs(value.numerator), value.denominator) < MAX_SUGGESTED_VALUE else None


def _route(result: StepResult) -> list[str]:
    if not result.translation:
        return ["Route: read by Hermes's grammar, with no model."] * (result.verdict is not Verdict.UNDECIDED)
    if not result.translation.statement:
        return ["Route: a model was asked to translate the step."]
    checked = "that was read back and compared" if result.translation.was_read_back else "that was not read back"
    rests = " The verdict rests on that translation." * (result.verdict is not Verdict.UNDECIDED)
    return [f"Route: a model's translation into Lean, {checked}.{rests}", result.translation.statement]


def _section(title: str, claims: list[ClaimResult]) -> list[str]:
    return [title, *format_claims(claims)] if claims else []


def _format_claim(claim: ClaimResult) -> str:
    text = " ".join(claim.text.split())
    # A small model overlooks a value in brackets, and copies the refuted one.
    if claim.miscalculation and not claim.detail.endswith("is false"):
        return f"- {text} is false. The right value: {claim.detail}"
    return f"- {text} ({claim.detail})" if claim.detail else f"- {text}"


def format_claims(claims: list[ClaimResult]) -> list[str]:
    lines = list(map(_format_claim, claims[:MAX_LISTED]))
    if len(claims) > MAX_LISTED:
        lines.append(f"- and {len(claims) - MAX_LISTED} more")
    return lines
