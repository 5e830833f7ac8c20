"""Progress of a long command: a bar on a terminal, and an occasional line in a log."""

import time
from typing import Self

SECONDS_BETWEEN_LINES = 30


class Meter:
    def __init__(self, title: str) -> None:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        self._title, self._shown_at = title, time.monotonic()
        self._console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        self._bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._bar.add_task(title, total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def show(self, done: int, total: int | None = None, remark: str = "") -> None:
        self._bar.update(self._task, completed=done, total=total, description=f"{self._title} {remark}")
        if self._bar.disable and time.monotonic() - self._shown_at > SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            count = f"{done:,} of {total:,}" if total else f"{done:,}"
            self.say(f"{self._title}: {count}, {remark}" if remark else f"{self._title}: {count}")

    def say(self, text: str) -> None:
        self._console.print(text)
