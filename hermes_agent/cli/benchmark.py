"""`hermes benchmark`."""

from typing import Annotated

import typer

from hermes_agent.cli.measuring import DATASETS, Measurement, MeasuringOptions, split_names
from hermes_agent.cli.options import ALGORITHMS, SearchOptions, with_search_options

_ALGORITHMS = (
    f"With commas between, and the baseline first: {ALGORITHMS}; or cot, vote, orm, prm or agent, which `paper` "
    "stands for. mcts@16 has a budget of its own."
)


@with_search_options
def benchmark(
    dataset: Annotated[str, typer.Option(help=DATASETS)],
    measuring: MeasuringOptions,
    options: SearchOptions,
    algorithms: Annotated[str, typer.Option(help=_ALGORITHMS)] = "auto",
) -> None:
    """Compare algorithms on problems with known answers: accuracy, tokens, cost and time."""
    measurement = Measurement(options, measuring)
    measurement.run(measurement.load(dataset), split_names(algorithms))
    raise typer.Exit(measurement.status)
