"""`hermes scaling-curve`."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hermes_agent.cli.common import complain
from hermes_agent.cli.measuring import DATASETS, Measurement, MeasuringOptions, split_names
from hermes_agent.cli.options import SearchOptions, search_options_without
from hermes_agent.errors import HermesError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@search_options_without("budget", "effort")
def scaling_curve(
    measuring: MeasuringOptions,
    options: SearchOptions,
    dataset: Annotated[str | None, Option(help=DATASETS)] = None,
    problem: Annotated[str | None, Option(help="One problem, in place of a data set.")] = None,
    answer: Annotated[str | None, Option(help="Its known answer.")] = None,
    repeats: Annotated[int, Option(min=1, max=10_000, help="How often it is solved at each budget.")] = 8,
    budgets: Annotated[str, Option(help="With commas between.")] = "1,2,4,8,16,32",
    algorithms: Annotated[str, Option(help="A curve for each, named as for `hermes benchmark`.")] = "auto",
    plot: Annotated[
        Path | None, Option(help="A .png, .svg or .pdf file.", show_default="scaling-curve.png, in --output or here")
    ] = None,
) -> None:
    """Plot accuracy against tokens as the budget grows, for a data set or one problem."""
    from hermes_agent.bench import Problem, at_budgets
    from hermes_agent.report import benchmark as views

    if plot and (plot.suffix.lower() not in PLOT_SUFFIXES or plot == measuring.html):
        raise HermesError(f"--plot needs a file of its own, whose name ends in {' or '.join(PLOT_SUFFIXES)}")
    plot = plot or _unused(measuring.output or Path())
    labels = at_budgets(split_names(algorithms), split_names(budgets))
    measurement = Measurement(options, measuring)
    if dataset and not (problem or answer):
        problems = measurement.load(dataset, plot)
    elif problem and answer and not (dataset or measuring.size):
        problems = [Problem(problem, answer)] * repeats
    else:
        raise HermesError("give --dataset, or else --problem and its --answer")
    measurement.check_file(plot, "--plot")
    views.plot(measurement.run(problems, labels)).savefig(plot)
    complain(f"the plot is in {plot}")
    raise typer.Exit(measurement.status)


def _unused(folder: Path) -> Path:
    names = (folder / f"scaling-curve{f'.{number}' if number else ''}.png" for number in count())
    return next(name for name in names if not os.path.lexists(name))
