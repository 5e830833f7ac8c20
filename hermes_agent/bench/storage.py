"""The folder that a benchmark's rows go to, and from which it goes on after a kill."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from hermes_agent.bench.results import FORMAT, Benchmark, Row
from hermes_agent.bench.settings import changes
from hermes_agent.bench.sheets import rows_csv, summary_csv
from hermes_agent.errors import HermesError

# The rows come first: once they are set aside, nothing can be mixed with them.
FILES = ROWS, ROWS_CSV, SUMMARY_CSV, SETTINGS = "results.jsonl", "results.csv", "summary.csv", "results.settings.json"


class ResultsFolder:
    """Nothing in it changes before the first new row, and every later change is one append or one rename."""

    def __init__(self, folder: Path, settings: dict[str, Any], restart: bool = False) -> None:
        self.kept: list[Row] = []  # an earlier run's rows, less its failures, which are tried again
        self.earlier: Path | None = None
        self._folder, self._settings, self._restart = folder, settings, restart
        self._lock = FileLock(folder / ".results.lock", timeout=0, thread_local=False)
        self._goes_on = self._has_begun = False

    def __enter__(self) -> Self:
        """Raises now, before any token is spent, if the folder cannot be used."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise HermesError(f"another run is writing to {self._folder}") from None
        except OSError as error:
            raise HermesError(f"{self._folder} cannot be the folder for results: {error.strerror}") from None
        try:
            if not self._restart and (self._folder / SETTINGS).exists() and (self._folder / ROWS).exists():
                self._resume()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _resume(self) -> None:
        try:
            settings = json.loads((self._folder / SETTINGS).read_bytes())
            if settings["format"] != FORMAT:
                raise self._refusal("are in another version's format")
            changed, rows = changes(settings, self._settings), _read(self._folder / ROWS)
            rows = [row for row in rows if row.error is None]
        except ValueError, TypeError, KeyError:
            raise self._refusal("are damaged") from None
        if changed and rows:
            raise self._refusal(f"were made with other settings ({'; '.join(changed[:3])})")
        self.kept, self._goes_on = rows, not changed

    def _refusal(self, cause: str) -> HermesError:
        return HermesError(f"the results in {self._folder} {cause}: choose another folder, or pass --restart")

    def add(self, row: Row) -> None:
        if not self._has_begun:
            if not self._goes_on:
                self._set_aside()
            self._replace(SETTINGS, json.dumps(self._settings, indent=2))
            self._replace(ROWS, _lines(self.kept))
            self._has_begun = True
        with (self._folder / ROWS).open("a", encoding="utf-8") as file:
            file.write(_lines([row]))

    def finish(self, benchmark: Benchmark) -> None:
        self._replace(SETTINGS, json.dumps(self._settings, indent=2))
        self._replace(ROWS, _lines(benchmark.rows))
        self._replace(ROWS_CSV, rows_csv(benchmark))
        self._replace(SUMMARY_CSV, summary_csv(benchmark))

    def _set_aside(self) -> None:
        def numbered(name: str, number: int) -> Path:
            return self._folder / name.replace(".", f".{number}.", 1)

        number = next(at for at in count(1) if not any(os.path.lexists(numbered(name, at)) for name in FILES))
        for name in FILES:
            if os.path.lexists(self._folder / name):
                moved = (self._folder / name).rename(numbered(name, number))
                self.earlier = self.earlier or moved

    def _replace(self, name: str, text: str) -> None:
        draft = self._folder / f".{name}.tmp"
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / name)


def _read(path: Path) -> list[Row]:
    """What follows the last line break is a row that a kill cut short."""
    rows = [Row(**json.loads(line)) for line in path.read_bytes().split(b"\n")[:-1] if line.strip()]
    return [replace(row, notes=tuple(row.notes)) for row in rows]


def _lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(asdict(row), default=str) + "\n" for row in rows)
