"""A benchmark as tables, as a plot of accuracy against tokens, and as a page."""

import io
import json
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from hermes_agent.bench.intervals import Difference
from hermes_agent.bench.results import ROLES, Benchmark, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import Group

PROBLEMS_ON_A_PAGE = 500

Columns = dict[str, Callable[[Summary], str]]


class Table(NamedTuple):
    title: str
    heading: list[str]
    rows: list[list[str]]
    note: str


def tables(benchmark: Benchmark) -> list[Table]:
    """A column that has nothing to say is left out."""
    summaries = benchmark.summaries

    def table(title: str, columns: Columns, note: str) -> Table:
        rows = [[name, *(column(summary) for column in columns.values())] for name, summary in summaries.items()]
        return Table(title, ["algorithm", *columns], rows, note)

    every = list(summaries.values())
    accuracy = "Intervals are 95%. A failure counts against the accuracy."
    if len(every) > 1:
        accuracy += f" Differences are in points from {next(iter(summaries))}, paired by problem."
    cost = "Means for one problem. Tokens are in / out."
    cost += " ~ marks an estimate." * any(summary.tokens_are_estimated for summary in every)
    return [table("Accuracy", _accuracy_columns(every), accuracy), table("Cost", _cost_columns(every), cost)]


def _accuracy_columns(summaries: list[Summary]) -> Columns:
    columns: Columns = {
        "accuracy": lambda one: f"{one.accuracy:.1%}",
        "interval": lambda one: f"{100 * one.interval[0]:.1f} to {100 * one.interval[1]:.1f}",
        "right": lambda one: f"{one.correct:,}",
        "wrong": lambda one: f"{one.wrong:,}",
        "no answer": lambda one: f"{one.unanswered:,}",
        "failed": lambda one: f"{one.failed:,}",
    }
    if any(summary.judged for summary in summaries):
        columns["right by judge"] = lambda one: f"{one.judged:,}"
    if len(summaries) > 1:
        columns["difference"] = lambda one: _points(one.difference) if one.difference else "baseline"
        columns["p"] = lambda one: f"{one.difference.p_value:.2g}" if one.difference else ""
    return columns


def _points(difference: Difference) -> str:
    return f"{100 * difference.mean:+.1f} ({100 * difference.low:+.1f} to {100 * difference.high:+.1f})"


def _cost_columns(summaries: list[Summary]) -> Columns:
    def tokens(role: str) -> Callable[[Summary], str]:
        return lambda one: "~" * one.tokens_are_estimated + "{:,.0f} / {:,.0f}".format(*one.tokens[role])

    roles = [role for role in ROLES if role == "generator" or any(sum(one.tokens[role]) for one in summaries)]
    columns: Columns = {role: tokens(role) for role in roles}
    if any(summary.cost is not None for summary in summaries):
        columns["cost"] = lambda one: "" if one.cost is None else f"{one.cost:.6f}"
    return columns | {"seconds": lambda one: f"{one.wall_time_seconds:.1f}"}


def benchmark_view(benchmark: Benchmark) -> "Group":
    from rich import table as rich_table
    from rich.console import Group, RenderableType

    from hermes_agent.report.terminal import printable

    parts: list[RenderableType] = []
    for table in tables(benchmark):
        columns = (rich_table.Column(title, justify="right") for title in table.heading[1:])
        view = rich_table.Table(table.heading[0], *columns, box=None, pad_edge=False)
        for row in table.rows:
            view.add_row(*map(printable, row))
        parts += ["", view, printable(table.note, "dim")]
    return Group(*parts[1:])


def curves(benchmark: Benchmark) -> dict[str, list[Summary]]:
    """`mcts@2` and `mcts@4` are points of the curve `mcts`. An algorithm that only failed has no tokens to show."""
    found = defaultdict[str, list[Summary]](list)
    for label, summary in sorted(benchmark.summaries.items(), key=lambda pair: pair[1].budget):
        if summary.failed < summary.problems:
            found[label.partition("@")[0]].append(summary)
    return dict(found)


def plot(benchmark: Benchmark) -> "Figure":
    """Accuracy against the completion tokens that solving took, with each point's budget beside it."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for name, points in curves(benchmark).items():
        tokens = [sum(point.tokens[role][1] for role in ROLES if role != "judge") for point in points]
        [line] = axes.plot(tokens, [point.accuracy for point in points], "o-", label=name.replace("$", r"\$"))
        for spent, point in zip(tokens, points, strict=True):
            axes.vlines(spent, *point.interval, color=line.get_color(), alpha=0.25, linewidth=3)
            where = spent, point.accuracy
            axes.annotate(str(point.budget), where, (5, 5), textcoords="offset points", color=line.get_color(), size=8)
    axes.set(xlabel="Completion tokens for one problem", ylabel="Accuracy, with its 95% interval")
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    if axes.lines:
        figure.legend(loc="outside right upper", frameon=False)
    return figure


def benchmark_page(benchmark: Benchmark, title: str = "Benchmark") -> str:
    """The tables, the plot, the answers and the settings, as one self-contained page."""
    from hermes_agent.report.frame import render

    svg = io.StringIO()
    plot(benchmark).savefig(svg, format="svg")
    problems = list(zip(*benchmark.by_algorithm.values(), strict=True))
    return render(
        "report/benchmark.html",
        title=title,
        tables=tables(benchmark),
        plot=svg.getvalue(),
        algorithms=list(benchmark.by_algorithm),
        problems=problems[:PROBLEMS_ON_A_PAGE],
        count=len(problems),
        settings=json.dumps(benchmark.settings, indent=2),
    )
