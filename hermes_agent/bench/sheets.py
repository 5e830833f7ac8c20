"""A benchmark as CSV, for spreadsheets."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hermes_agent.bench.intervals import Difference
from hermes_agent.bench.results import ROLES, Benchmark, Summary

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def rows_csv(benchmark: Benchmark) -> str:
    return _csv([asdict(row) | {"notes": "; ".join(row.notes)} for row in benchmark.rows])


def summary_csv(benchmark: Benchmark) -> str:
    settings = benchmark.settings
    return _csv(
        [
            {"algorithm": name}
            | _figures(summary)
            | {"settings": settings | {"algorithms": {name: settings["algorithms"][name]}}}
            for name, summary in benchmark.summaries.items()
        ]
    )


def _figures(summary: Summary) -> dict[str, Any]:
    figures = {"accuracy": summary.accuracy, "accuracy_low": summary.interval[0], "accuracy_high": summary.interval[1]}
    figures |= {f"difference_{name}": getattr(summary.difference, name, "") for name in Difference._fields}
    for role in ROLES:
        figures[f"{role}_prompt_tokens"], figures[f"{role}_completion_tokens"] = summary.tokens[role]
    return figures | {
        name: one for name, one in asdict(summary).items() if name not in ("interval", "difference", "tokens")
    }


def _csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe before it."""
    if isinstance(value, int | float | None):
        return value
    text = _CONTROLS.sub("�", value if isinstance(value, str) else json.dumps(value, default=str))
    is_formula = text.startswith("\t") or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula and not _NUMBER.fullmatch(text) else text
