"""`hermes data`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from hermes_agent.cli.cluster import Ray, cluster_at
from hermes_agent.cli.common import FAULT, complain
from hermes_agent.cli.meter import Meter
from hermes_agent.cli.options import SearchOptions, search_options_without
from hermes_agent.errors import HermesError

if TYPE_CHECKING:
    from hermes_agent.training import Row
    from hermes_agent.training.making import Mapper

CHECKS_AT_ONCE = 4
REQUESTS_FOR_AN_ITEM = 4
REASONS_SHOWN = 5
NOT_FOR_LABELS = ("domain", "scorer", "prune", "vote")  # these labels come from the answers of mathematical problems

app = typer.Typer(help="Make labelled steps to train a scorer on. A run that stopped goes on.", no_args_is_help=True)

Problems = Annotated[Path, Argument(help="Rows with `problem` and `answer`.")]
Labelled = Annotated[Path, Argument(help="TRL's stepwise format, PRM800K, Math-Shepherd or ProcessBench.")]
Output = Annotated[Path, Option(help="The file of rows, in TRL's stepwise format.")]
Limit = Annotated[int | None, Option(min=1, help="Read only so many rows of the input.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output, and start again.")]


@app.command()
def synthetic(
    file: Annotated[Path, Argument(help="Right solutions: `problem` with `steps` or `solution`, or GSM8K's rows.")],
    output: Output,
    error_rate: Annotated[float, Option(min=0, max=1, help="The share of solutions that get an error.")] = 0.3,
    kinds: Annotated[str, Option(help="The kinds of error, with commas between.")] = "slip,operation,quantity,skip",
    versions: Annotated[int, Option(min=1, max=1000, help="The most rows for each solution.")] = 1,
    restyle: Annotated[bool, Option("--restyle", help="Lay terse references out as chat models write.")] = False,
    seed: int = 0,
    limit: Limit = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
) -> None:
    """Put errors into right solutions, and carry them through."""
    from hermes_agent.training import synthetic_rows

    names = [kind.strip() for kind in kinds.split(",")]
    make = partial(synthetic_rows, seed=seed, error_rate=error_rate, versions=versions, kinds=names, restyle=restyle)
    _Run(file, output, limit, overwrite, ray).write(make)


@app.command()
@search_options_without(*NOT_FOR_LABELS)
def outcome(
    file: Problems,
    output: Output,
    options: SearchOptions,
    seed: int = 0,
    limit: Limit = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
) -> None:
    """Draw --budget solutions of each problem, and label their steps by the answer."""
    from hermes_agent.training import outcome_rows

    _Run(file, output, limit, overwrite, ray).sample(outcome_rows, options, seed=seed)


@app.command()
@search_options_without(*NOT_FOR_LABELS, "token_limit", "call_limit", "time_limit")  # a label needs all its samples
def rollout(
    file: Annotated[Path, Argument(help="Rows with `problem`, `answer`, and optionally `steps` or `solution`.")],
    output: Output,
    options: SearchOptions,
    min_share: Annotated[float, Option(help="A step is right if more than this share reach the answer.")] = 0.0,
    seed: int = 0,
    limit: Limit = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
) -> None:
    """Label each step by how many of --budget continuations from it reach the answer."""
    from hermes_agent.training import rollout_rows

    _Run(file, output, limit, overwrite, ray).sample(rollout_rows, options, seed=seed, min_share=min_share)


@app.command()
def lean(
    file: Annotated[Path, Argument(help="Labelled rows to correct, or `problem` with `steps` or `solution`.")],
    output: Output,
    limit: Limit = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
) -> None:
    """Label the steps that Lean refutes as wrong."""
    from hermes_agent.training import lean_rows

    _Run(file, output, limit, overwrite, ray).write(partial(lean_rows), CHECKS_AT_ONCE)


@app.command()
def code(
    file: Annotated[Path, Argument(help="MBPP, of which tasks 601 to 974 are used, or your own rows in its form.")],
    output: Output,
    mutants: Annotated[int, Option(min=1, help="The most mutants of each solution.")] = 8,
    seed: int = 0,
    limit: Limit = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
) -> None:
    """Mutate programs, and label each changed line by the tests."""
    from hermes_agent.training import code_rows

    _Run(file, output, limit, overwrite, ray).write(partial(code_rows, seed=seed, mutants=mutants), CHECKS_AT_ONCE)


@app.command()
def convert(file: Labelled, output: Output, limit: Limit = None, overwrite: Overwrite = False) -> None:
    """Write PRM800K, Math-Shepherd or ProcessBench in TRL's stepwise format."""
    from hermes_agent.training import labelled_rows

    _Run(file, output, limit, overwrite).write(partial(labelled_rows))


@app.command()
def split(
    file: Labelled,
    train: Annotated[Path, Option(help="The file for the rows to train on.")],
    validation: Annotated[Path, Option(help="The file for the rows that are held out.")],
    share: Annotated[float, Option(min=0, max=1, help="The share of problems to hold out.")] = 0.1,
    seed: int = 0,
    overwrite: Overwrite = False,
) -> None:
    """Split rows by problem. With one seed, a problem falls on the same side in every file."""
    from hermes_agent.training import split_file

    kept, held_out = split_file(file, train, validation, share, seed, overwrite)
    print(f"{kept:,} rows are in {train}, and {held_out:,} in {validation}.")


@dataclass(frozen=True)
class _Run:
    file: Path
    output: Path
    limit: int | None
    overwrite: bool
    ray: str | None = None

    def sample(self, make: Callable[..., list["Row"]], options: SearchOptions, **settings: Any) -> None:
        generator, config = options.generator(), options.config("majority")
        threads = max(config.concurrency // REQUESTS_FOR_AN_ITEM, 1)
        each = config.model_copy(update={"concurrency": config.concurrency // threads})
        settings["lean"] = not options.no_lean
        # A run may go on at another address, or with more requests in flight.
        lasting = [settings, generator.model_path, generator.model_args, config.model_dump(exclude={"concurrency"})]
        self.write(partial(make, generator=generator, config=each, **settings), threads, lasting)

    def write(self, make: "partial[list[Row]]", threads: int = 1, settings: object = None) -> None:
        from hermes_agent.training import make_data, read_items
        from hermes_agent.training.files import check_distinct

        check_distinct(self.file, self.output)
        with Meter("Labelling") as meter:
            tally = make_data(
                make,
                itertools.islice(read_items(self.file), self.limit),
                self.output,
                [make.func.__name__, settings or make.keywords],
                overwrite=self.overwrite,
                mapper=self._mapper(threads),
                on_item=lambda tally: meter.show(tally.resumed + tally.items, self.limit, f"{tally.rows:,} rows"),
            )
        reasons = [
            f"{count:,} of the input's rows were skipped, first row {tally.first_skipped[reason]:,}: {reason}"
            for reason, count in tally.skipped.most_common(REASONS_SHOWN)
        ] + [
            f"{count:,} failed, and the same command tries them again: {reason}"
            for reason, count in tally.faults.most_common(REASONS_SHOWN)
        ]
        if not (tally.rows or tally.resumed):
            raise HermesError(". ".join([f"no rows could be made from {self.file}", *reasons]))
        for reason in reasons:
            complain(reason)
        earlier = f" {tally.resumed:,} of the input's rows were done before." if tally.resumed else ""
        print(f"Wrote {tally.rows:,} rows to {self.output}, {tally.wrong_rows:,} with a wrong step.{earlier}")
        if tally.faults:
            raise typer.Exit(FAULT)

    def _mapper(self, threads: int) -> "Mapper":
        from hermes_agent.training import in_threads

        if address := self.ray:
            return lambda function, items: cluster_at(address).map(lambda: function, items, threads)
        return in_threads(threads) if threads > 1 else map
