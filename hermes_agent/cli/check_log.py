"""What `hermes check` prints and writes as it goes, and at its end."""

import json
import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TextIO

from hermes_agent.cli.common import FAULT, FINE, REFUTED, complain
from hermes_agent.cli.output_files import open_replacement
from hermes_agent.errors import HermesError
from hermes_agent.tasks.accuracy import FirstErrorScore
from hermes_agent.tasks.solutions import read_solutions
from hermes_agent.tasks.tables import BrokenRow
from hermes_agent.verify.results import Verdict
from hermes_agent.verify.solutions import Solution, SolutionResult

if TYPE_CHECKING:
    from hermes_agent.scoring import ScoringUsage


class Entry(NamedTuple):
    """As much of a result as the log needs."""

    line: str
    verdicts: list[str]
    first_error: int
    label: int | None
    result: SolutionResult | None

    @classmethod
    def of(cls, result: SolutionResult, keep_result: bool) -> "Entry":
        row = result.to_json()
        verdicts = [step["verdict"] for step in row["steps"]]
        return cls(
            json.dumps(row), verdicts, row["first_error"], result.solution.label, result if keep_result else None
        )


class CheckLog:
    def __init__(self, source: BinaryIO, name: str, output: Path | None, stack: ExitStack) -> None:
        self.name = name
        self._source, self._output, self._stack = source, output, stack
        self._rows: TextIO | None = None
        self._counts: Counter[str] = Counter()
        self._score = FirstErrorScore()
        self._ends: deque[int] = deque()  # where in the file each solution in flight ends
        self.fault: HermesError | None = None
        self._is_watched = sys.stdout.isatty()
        self._progress = None
        if sys.stderr.isatty() or self._is_watched:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=not self._is_watched, soft_wrap=True)
            progress = Progress(console=console, transient=True, redirect_stdout=False, disable=source.isatty())
            self._progress = stack.enter_context(progress)
            self._task = progress.add_task("Checking", total=os.fstat(source.fileno()).st_size or None)

    def read(self) -> Iterator[Solution]:
        """A fault of the whole file waits for the end, so that the rows before it keep their results."""
        try:
            for row in read_solutions(self._source, self.name):
                if isinstance(row, BrokenRow):
                    self._counts["broken"] += 1
                    complain(f"{self.name}, {row}")
                else:
                    self._counts["read"] += 1
                    self._ends.append(self._source.tell() if self._progress and self._source.seekable() else 0)
                    yield row
        except HermesError as fault:
            self.fault = fault

    def record(self, entry: Entry) -> SolutionResult | None:
        self._counts["solutions"] += 1
        for verdict in entry.verdicts:
            self._counts[verdict] += 1
        if entry.label is not None:
            self._score.add(entry.label, entry.first_error)
        if self._output or not self._is_watched:
            self._write(entry.line)
        end = self._ends.popleft()
        if self._progress:
            self._progress.update(self._task, completed=end)
            if self._is_watched and entry.result:
                from hermes_agent.report.terminal import first_error_view, solution_view

                if self._counts["read"] == 1:
                    self._progress.console.print(solution_view(entry.result))
                elif entry.first_error >= 0:
                    self._progress.console.print(first_error_view(entry.result))
        return entry.result

    def _write(self, line: str) -> None:
        if not self._rows:  # not before the first result, so that a run with none leaves an older file as it was
            self._rows = self._stack.enter_context(open_replacement(self._output)) if self._output else sys.stdout
        try:
            self._rows.write(line + "\n")
            self._rows.flush()
        except BrokenPipeError:  # Typer would exit with 1, which here means that a step was refuted
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._rows.fileno())
            sys.exit(FAULT)

    def finish(self, usage: "ScoringUsage | None") -> int:
        counts = self._counts
        if not counts["solutions"]:
            raise self.fault or HermesError(f"{self.name} has no solutions")
        verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
        lines = [f"{counts['solutions']} solution{'s' * (counts['solutions'] > 1)}. Steps: {verdicts}."]
        if self._score:
            lines.append(f"Against the labels: {self._score}.")
            if unlabelled := counts["solutions"] - self._score.wrong - self._score.clean:
                lines.append(f"Left out of that, since their `label` is no whole number: {unlabelled}.")
        if counts["broken"]:
            lines.append(f"Broken rows that were skipped: {counts['broken']}.")
        if usage and usage.requests:
            tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
            lines.append(f"The scorer: {usage.requests:,} requests, {'about ' * usage.is_estimate}{tokens}.")
        if usage and usage.failures:
            complain(f"{usage.failures:,} steps were left unscored: {usage.fault}")
        print(*lines, sep="\n", file=sys.stderr if self._rows is sys.stdout else sys.stdout)
        if self.fault:
            raise self.fault
        return FAULT if counts["broken"] else REFUTED if counts["incorrect"] else FINE
