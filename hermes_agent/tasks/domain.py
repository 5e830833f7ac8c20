"""What a search must know about its subject. The classes here are for mathematics, and the base for any other."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from hermes_agent.claims import Segmenter
from hermes_agent.errors import HermesError
from hermes_agent.models.reply import Until
from hermes_agent.models.request import Sample
from hermes_agent.tasks.answers import extract_answer, same_answer, stated_answer
from hermes_agent.tasks.extraction import unit_of
from hermes_agent.verify.results import StepResult
from hermes_agent.verify.steps import Step
from hermes_agent.verify.tool import HermesReasoner

_PARAGRAPHS = "One.\n\nTwo.\n\n"


@runtime_checkable
class Verifier(Protocol):
    async def acheck(self, steps: Sequence[Step]) -> list[StepResult]: ...


class Cuts:
    """Where the steps of a growing text end. The line breaks after a step belong to it."""

    def __init__(self, prefix: str) -> None:
        # The prefix only shows which kind of break parts this solution's steps. Where that is a blank line, a short one
        # shows the same, and a step search need not scan the whole solution again for each candidate.
        self._prefix = _PARAGRAPHS if prefix.endswith("\n\n") else prefix
        self._restart()

    def _restart(self) -> None:
        self._text, self._cuts = "", list[int]()
        self._segmenter = Segmenter(offset=-len(self._prefix))
        self._segmenter.feed(self._prefix)

    def of(self, text: str, is_whole: bool = False) -> list[int]:
        if not text.startswith(self._text):
            self._restart()
        steps = self._segmenter.feed(text[len(self._text) :]) + (self._segmenter.finish() if is_whole else [])
        self._text = text
        for step in steps:
            if step.end > 0:
                gap = text[step.end : len(text) - len(text[step.end :].lstrip())]
                self._cuts.append(step.end + gap.rfind("\n") + 1)
        return self._cuts

    def first(self, text: str) -> int | None:
        return next(iter(self.of(text)), None)

    def until(self, is_one_step: bool) -> Until | None:
        """What ends a request before the model does."""
        return self.first if is_one_step else None

    def finish(self, sample: Sample) -> list[int]:
        """The ends of all the steps, once the request is over."""
        return [len(sample.text)] if sample.is_dropped else self.of(sample.text, is_whole=True)


class Domain:
    name = "math"
    prompt, judge_prompt = "solve", "judge"  # files in prompts/
    is_mathematics = True  # so a solution's numbers can be mended, and weigh in a vote

    def verifier(self) -> Verifier:
        return HermesReasoner()

    def cuts(self, problem: str, prefix: str) -> Cuts:
        return Cuts(prefix)

    def step_text(self, before: str, written: str) -> str:
        """A step as it is checked and shown, from the way that it and the step before it were written."""
        return written.strip()

    def extract_answer(self, problem: str, solution: str, is_cut_off: bool) -> str | None:
        return extract_answer(solution, is_cut_off)

    def unit(self, solution: str, is_cut_off: bool) -> str:
        """That of the answer, which `extract_answer` leaves out."""
        return unit_of(stated_answer(solution, is_cut_off) or "") if self.is_mathematics else ""

    def same_answer(self, first: str, second: str) -> bool:
        return same_answer(first, second)


MATHEMATICS = Domain()


def load_domain(domain: Domain | str) -> Domain:
    if domain == MATHEMATICS.name:
        return MATHEMATICS
    if domain == "code":
        from hermes_agent.tasks.code import CodeDomain

        return CodeDomain()
    if not isinstance(domain, Domain):
        raise HermesError(f"there is no domain {domain!r}: it is math or code")
    return domain
