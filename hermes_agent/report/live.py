"""A search in a terminal, while it runs."""

import time
from collections import Counter

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from hermes_agent.blocking import run_to_end
from hermes_agent.report.progress import Progress
from hermes_agent.report.terminal import printable
from hermes_agent.search import Event, HermesEngine, SearchConfig, SearchResult

BRANCHES_SHOWN = 8
TAIL = 300  # characters kept of each branch


def solve_live(
    engine: HermesEngine, problem: str, config: SearchConfig | None = None, console: Console | None = None
) -> SearchResult:
    """`engine.solve_sync`, with its progress on standard error where that is a terminal."""
    console = console or Console(stderr=True)
    if not console.is_terminal:
        return engine.solve_sync(problem, config)
    view = _View(console)
    with Live(view, console=console, transient=True, refresh_per_second=8, redirect_stdout=False):
        return run_to_end(engine.solve(problem, config, view.hear))


class _View:
    """Rich draws it from another thread, so it copies what it goes through."""

    def __init__(self, console: Console) -> None:
        self._console, self._progress, self._started = console, Progress(), time.monotonic()
        self._spinner = Spinner("dots")
        self._lines: dict[int, tuple[str, str]] = {}  # the latest text of the latest branches, and its style

    def hear(self, event: Event) -> None:
        self._progress.hear(event)
        if event.branch is None:
            return
        text, style = self._lines.get(event.branch, ("", ""))
        if event.kind == "pruned":
            self._lines[event.branch] = f"{event.text} (pruned)"[-TAIL:], "red"
        elif event.kind in ("text", "thinking") and style != "red":
            self._lines[event.branch] = (text + event.text)[-TAIL:], "dim" if event.kind == "thinking" else ""
        if len(self._lines) > BRANCHES_SHOWN:
            del self._lines[min(self._lines)]

    def __rich__(self) -> Group:
        steps = list(self._progress.steps.values())
        verdicts = Counter(step.verdict.value for step in steps)
        self._spinner.text = Text(
            f"{len(steps)} steps: {verdicts['correct']} correct, {verdicts['incorrect']} incorrect, "
            f"{sum(step.is_pruned for step in steps)} pruned; {time.monotonic() - self._started:.0f} s"
        )
        room = max(self._console.width - 6, 1)
        lines = [
            Text.assemble((f"{branch + 1:>4} ", "dim"), printable(" ".join(text.split())[-room:], style), no_wrap=True)
            for branch, (text, style) in sorted(self._lines.copy().items())
        ]
        return Group(self._spinner, *lines)
