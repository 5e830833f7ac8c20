"""Clocks, and the programs that are timed."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from material import calculations

from hermes_agent.lean import build

HERMES = str(Path(sys.executable).with_name("hermes"))
STOCK_CLAIMS = 2_000  # stock Lean gets slower for each claim in a longer file


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def process_seconds(*command: str | Path, repeats: int = 1) -> float:
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def stock_lean(count: int, repeats: int) -> float:
    """One `lean` run on so many calculations."""
    with tempfile.NamedTemporaryFile("w", suffix=".lean") as file:
        for left, right in islice(calculations(0), count):
            print(f"example : ({left} : Rat) = {right} := by decide +kernel", file=file, flush=True)
        return process_seconds(build.ensure().lean, file.name, repeats=repeats)


@contextmanager
def hermes_server(*options: str) -> Iterator[int]:
    """Gives its port."""
    with tempfile.TemporaryDirectory() as folder:
        command = [HERMES, "serve", "--port", "0", "--jobs", f"{folder}/jobs", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                yield int(server.stderr.readline().rpartition(":")[2])
            finally:
                server.terminate()
