"""Python in the place of mathematics."""

import ast
import functools

from hermes_agent.models.reply import Until
from hermes_agent.models.request import Sample
from hermes_agent.tasks.code.checker import CodeChecker
from hermes_agent.tasks.code.replies import FENCE, Reading, read_reply
from hermes_agent.tasks.code.sandbox import Limits, Sandbox
from hermes_agent.tasks.code.statement import read_statement
from hermes_agent.tasks.code.syntax import parse
from hermes_agent.tasks.domain import Cuts, Domain

# A problem's own examples are small, and a search runs them many times.
VISIBLE_LIMITS = Limits(seconds=3)


class CodeCuts(Cuts):
    def __init__(self, problem: str, prefix: str, in_blocks: bool) -> None:
        self._prefix, self._statement, self._in_blocks = prefix, read_statement(problem), in_blocks
        self._last = "", Reading()

    def of(self, text: str, is_whole: bool = False) -> list[int]:
        start, end = len(text) - len(text.lstrip()), self._end(text)
        cuts = [at for cut in self._read(text).cuts if (at := cut - len(self._prefix)) > start]
        return [*cuts, end] if end is not None else [*cuts, len(text)] if is_whole else cuts

    def until(self, is_one_step: bool) -> Until:
        """The talk that follows a program is not paid for."""
        return self.first if is_one_step else self._end

    def finish(self, sample: Sample) -> list[int]:
        self._last = "", Reading()
        if self._end(sample.text) is not None:
            sample.is_dropped = sample.is_cut_off = False
        elif not (sample.is_dropped or sample.is_cut_off or sample.fault) and self._read(sample.text).is_in_code:
            sample.text += f"\n{FENCE}"  # the step at which the tests are run
        return super().finish(sample)

    def _end(self, text: str) -> int | None:
        end = self._read(text).end
        return end and end - len(self._prefix)

    def _read(self, text: str) -> Reading:
        known, reading = self._last
        # This is asked at every token, and no step ends in the middle of a line.
        is_mid_line = len(known.rpartition("\n")[2].split(maxsplit=2)) > 2 and "\n" not in text[len(known) :]
        if not (known and text.startswith(known) and (is_mid_line or text == known)):
            reading = read_reply(self._prefix + text, self._statement.is_answered_by, self._in_blocks)
            self._last = text, reading
        return reading


class CodeDomain(Domain):
    """A step is a line, or `in_blocks` a statement of a function's body with all that is nested in it."""

    name = "code"
    prompt, judge_prompt = "solve_code", "judge_code"
    is_mathematics = False

    def __init__(self, in_blocks: bool = False, limits: Limits = VISIBLE_LIMITS) -> None:
        self._in_blocks, self._limits = in_blocks, limits

    def verifier(self) -> CodeChecker:
        return CodeChecker(Sandbox(self._limits))

    def cuts(self, problem: str, prefix: str) -> CodeCuts:
        return CodeCuts(problem, prefix, self._in_blocks)

    def step_text(self, before: str, written: str) -> str:
        text = before[len(before.rstrip(" \t")) :] + written.replace("\r\n", "\n")
        return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip()

    def split_steps(self, problem: str, solution: str) -> list[str]:
        """The steps that a search would make of a whole reply."""
        sample = Sample(solution)
        ends = self.cuts(problem, "").finish(sample)
        written = [sample.text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return list(map(self.step_text, ["", *written], written, strict=False))

    def extract_answer(self, problem: str, solution: str, is_cut_off: bool = False) -> str | None:
        """The whole program, with what it needs from the problem."""
        statement = read_statement(problem)
        reading = read_reply(solution if is_cut_off else f"{solution}\n{FENCE}", statement.is_answered_by)
        return statement.program(reading.code.replace("\r\n", "\n")).strip() + "\n" if reading.end else None

    def same_answer(self, first: str, second: str) -> bool:
        return _shape(first) == _shape(second)


@functools.lru_cache(256)
def _shape(program: str) -> str:
    """The same for programs that differ only in layout, comments and docstrings."""
    tree = parse(program)
    if tree is None:
        return program
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    try:
        return ast.dump(tree)
    except RecursionError, ValueError:
        return program
