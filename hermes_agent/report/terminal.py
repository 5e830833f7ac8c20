"""Results in a terminal. Text from users and models is never taken as markup or as an escape code."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from hermes_agent.verify.results import StepResult, Verdict, clipped

if TYPE_CHECKING:
    from hermes_agent.search.results import Chain, SearchResult
    from hermes_agent.verify.solutions import SolutionResult

MAX_SHOWN = 2_000

_STYLES = {Verdict.CORRECT: "green", Verdict.INCORRECT: "red", Verdict.UNDECIDED: "yellow"}
_SIGNS = {Verdict.CORRECT: "✓", Verdict.INCORRECT: "✗", Verdict.UNDECIDED: "?"}
# One character for one, so that spans still fit.
_CONTROLS = {
    code: "�" for code in (*range(32), *range(127, 160), *range(0xD800, 0xE000)) if chr(code) not in "\n\t"
} | {13: " "}


def printable(text: str, style: str = "") -> Text:
    return Text(clipped(text, MAX_SHOWN).translate(_CONTROLS), style)


def _line(verdict: Verdict, text: Text) -> Text:
    return Text.assemble((f"{_SIGNS[verdict]} {verdict:<9}  ", f"bold {_STYLES[verdict]}"), text)


def step_view(result: StepResult, theorems: bool = True) -> Text:
    """The step with its refuted claims marked, and a line for each claim."""
    step = printable(result.text)
    lines = []
    for claim in result.claims:
        if claim.verdict is Verdict.INCORRECT:
            step.stylize("bold red underline", *claim.span)
        elif result.verdict is Verdict.INCORRECT:
            continue
        said = " ".join(claim.text.split()) + (f"  ({claim.detail})" if claim.detail else "")
        lines.append(Text.assemble((f"    {_SIGNS[claim.verdict]} ", _STYLES[claim.verdict]), printable(said)))
        lines += [printable(f"      Lean: {theorem.text}", "dim") for theorem in claim.theorems if theorems]
    return Text("\n").join([_line(result.verdict, step), *(lines or [printable(f"    {result.reason}", "dim")])])


def solution_view(result: "SolutionResult") -> Text:
    return Text("\n").join(_numbered(result, range(len(result.steps)), "Step"))


def first_error_view(result: "SolutionResult") -> Text:
    return _numbered(result, [result.first_error], f"{result.solution.id}, step")[0]


def _numbered(result: "SolutionResult", places: Iterable[int], title: str) -> list[Text]:
    scores = ["" if score is None else f", scored {score:.2f}" for score in result.prm_scores]
    return [
        Text("\n").join([printable(f"{title} {at}{scores[at]}", "bold"), step_view(result.steps[at], theorems=False)])
        for at in places
    ]


def chain_view(chain: "Chain") -> Text:
    lines = []
    for step in chain.steps:
        lines.append(_line(step.verdict, printable(" ".join(step.text.split()))))
        lines += [printable(f"    Lean proved: {step.detail}", "red")] * bool(step.detail)
        lines += [Text("    The solution retracts this step later.", "dim")] * step.is_retracted
        lines += [Text("    Written by Hermes, to repair a slip.", "yellow")] * step.is_repaired
    return Text("\n").join(lines)


def program_view(result: "SearchResult") -> Text:
    """The program whole, so that it can be copied, and what its checks found."""
    steps = result.best_chain.steps
    lines = [Text((result.answer or "No program was found.").translate(_CONTROLS))]
    lines += [_line(step.verdict, printable(step.detail)) for step in steps if step.detail][:1]
    if result.is_pruned and len(lines) == 1:
        lines.append(Text("Not to be trusted: a step scored under the threshold.", "red"))
    elif len(lines) == 1 and steps and steps[-1].verdict is Verdict.CORRECT:
        lines.append(Text("It passes the visible tests.", "green"))
    return Text("\n").join(lines)


def search_view(result: "SearchResult") -> Text:
    stats, flaw = result.stats, ""
    if any(step.verdict is Verdict.INCORRECT and not step.is_retracted for step in result.best_chain.steps):
        flaw = " (not to be trusted: Lean refuted a step on the way)"
    elif result.is_pruned:
        flaw = " (not to be trusted: a step on the way scored under the threshold)"
    elif result.best_chain.is_repaired:
        flaw = " (Hermes repaired a slip in the model's arithmetic)"
    summary = (
        f"confidence {result.confidence:.0%}; {stats.chains_generated} chains, {stats.pruned_chains} pruned; "
        f"{'about ' * stats.tokens_are_estimated}{stats.completion_tokens} tokens; {stats.wall_time_seconds:.1f} s"
    )
    notes = [f"stopped early by {result.stopped_by}"] * bool(result.stopped_by) + result.notes
    answer = printable(f"Answer: {result.answer or 'none found'}{flaw}", "bold")
    return Text("\n").join(
        [
            *([program_view(result)] if result.domain == "code" else [chain_view(result.best_chain), answer]),
            Text(summary, "dim"),
            *(printable(f"Note: {note}", "yellow") for note in notes),
        ]
    )
