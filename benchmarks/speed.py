"""Times Hermes against stock Lean on the same claims. Every ratio comes from this one run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil
from material import calculations
from timing import HERMES, STOCK_CLAIMS, process_seconds, seconds, stock_lean

from hermes_agent import HermesReasoner
from hermes_agent.lean import build

ROWS = (10_000, 100_000)
MEGABYTE = 2**20


def compare(name: str, ours: float, other: str, theirs: float) -> None:
    print(f"{name}: {ours * 1e3:,.2f} ms; {other}: {theirs * 1e3:,.2f} ms; ratio {theirs / ours:.2f}")


def one_step() -> None:
    tool, steps = HermesReasoner(), (f"{left} = {right}" for left, right in calculations(1))
    assert tool.invoke({"proof_step": next(steps)}).startswith("**CORRECT**")
    ours, lean = seconds(lambda: tool.invoke({"proof_step": next(steps)}), repeats=1_000), stock_lean(1, repeats=9)
    compare("a warm tool.invoke", ours, "a new lean process", lean)
    whole = process_seconds(HERMES, "verify", next(steps), repeats=9)
    imported = process_seconds(sys.executable, "-c", "import langgraph.graph", repeats=9)
    compare("hermes verify", whole, "lean and the import of LangGraph", lean + imported)


def a_file(folder: Path, count: int, stock: float) -> None:
    given, output = folder / "in.jsonl", folder / "out.jsonl"
    rows = ({"steps": [f"{left} = {right}"]} for left, right in islice(calculations(0), count))
    given.write_text("".join(json.dumps(row) + "\n" for row in rows))
    check = HERMES, "check", str(given), "--output", str(output)
    cores = list(map(str, sorted(os.sched_getaffinity(0))))
    # In turns, since a shared machine's speed drifts.
    turns = [[process_seconds("taskset", "-c", ",".join(cores[:n]), *check) for n in (1, 2)] for _ in range(3)]
    one, two = map(statistics.median, zip(*turns, strict=True))
    assert output.read_text().count('"first_error": -1, "steps": [{"verdict": "correct"') == count
    compare(f"hermes check on {count:,} steps, for each", two / count, "stock lean on one file", stock)
    compare("  all on two cores", two, "on one", one)
    print(f"  peak memory of all its processes: {peak_memory(*check) / MEGABYTE:.0f} MB")


def peak_memory(*command: str) -> int:
    """Pages that the processes share count once."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_full_info().pss for one in [run, *run.children(recursive=True)]))
            time.sleep(0.1)
    return peak


def main() -> None:
    build.ensure()
    one_step()
    stock = stock_lean(STOCK_CLAIMS, repeats=3) / STOCK_CLAIMS
    with tempfile.TemporaryDirectory() as folder:
        for count in ROWS:
            a_file(Path(folder), count, stock)


if __name__ == "__main__":
    main()
