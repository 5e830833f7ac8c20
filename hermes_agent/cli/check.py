"""`hermes check`."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hermes_agent.cli.cluster import Ray, cluster_at
from hermes_agent.cli.common import NoModel, quickest_verifier, refuse_to_overwrite, translates
from hermes_agent.cli.options import SearchOptions
from hermes_agent.cli.output_files import Html, check_output_file, list_config_files
from hermes_agent.errors import HermesError

if TYPE_CHECKING:
    from hermes_agent.cluster import Cluster
    from hermes_agent.lean.scheduler import Lean4ServerScheduler
    from hermes_agent.scoring import ScoringUsage
    from hermes_agent.verify.solutions import Solution, SolutionResult

MAX_PROCESSES = 16  # one process reads the file and writes the results, and keeps up with about so many
SOLUTIONS_FOR_A_NODE = 32
BATCHES_ON_A_NODE = 2

Checker = Callable[[Iterator["Solution"], "ScoringUsage | None"], Iterator["SolutionResult"]]


def check(
    file: Annotated[
        Path,
        typer.Argument(
            help="Rows with `steps` or `solution` (JSON lines, JSON, CSV or Parquet), or one solution as text or "
            "Markdown. - is standard input."
        ),
    ] = Path("-"),
    output: Annotated[Path | None, typer.Option(help="Write one JSON line for each solution to this file.")] = None,
    problem: Annotated[str, typer.Option(help="The problem, for solutions that come without one.")] = "",
    html: Html = None,
    no_model: NoModel = False,
    setup: Annotated[
        Path | None,
        typer.Option(help="A setup.json that names the translator, the prover, and the judge as generator."),
    ] = None,
    scorer: Annotated[
        str | None, typer.Option(help="heuristic, judge, a folder, a hub name or a /pooling URL.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="A step that scores under it is an error.", show_default="the scorer's own")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The judge, as for `hermes solve`.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The judge's endpoint.")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The environment variable that holds its key.")] = None,
    ray: Ray = None,
) -> None:
    """Check solutions, and find the first error in each."""
    from hermes_agent.cli.check_log import CheckLog, Entry
    from hermes_agent.lean.scheduler import Lean4ServerScheduler
    from hermes_agent.parallel import cores
    from hermes_agent.verify.solutions import grammar_map

    if threshold is not None and not (scorer and 0 <= threshold <= 1):
        raise HermesError("--threshold needs --scorer, and a number from 0 to 1")
    if scorer != "judge" and (model or base_url or api_key_env):
        raise HermesError("--model, --base-url and --api-key-env are for --scorer judge")
    config_files = list_config_files(setup, model)
    check_output_file(html, file, output, *config_files)
    check_output_file(output, file, *config_files, option="--output")
    checking = _Checking(no_model, scorer, threshold, SearchOptions(model, base_url, api_key_env, setup))
    with ExitStack() as stack:
        is_piped = file == Path("-")
        source = sys.stdin.buffer if is_piped else stack.enter_context(file.open("rb"))
        if source.isatty():
            print("Paste a solution, and end it with Ctrl-D.", file=sys.stderr)
        refuse_to_overwrite(output, source)
        refuse_to_overwrite(html, source)
        log = CheckLog(source, "standard input" if is_piped else str(file), output, stack)
        solutions = (each if each.problem or not problem else replace(each, problem=problem) for each in log.read())
        entry, usage = partial(Entry.of, keep_result=bool(html) or sys.stdout.isatty()), _usage() if scorer else None
        entries: Iterator[Entry]
        if ray:
            entries = map(entry, _on_cluster(cluster_at(ray, api_key_env), checking, solutions, usage))
        elif scorer or translates(no_model, setup):
            entries = map(entry, checking.start(stack.enter_context(Lean4ServerScheduler()))(solutions, usage))
        else:
            entries = grammar_map(entry, solutions, min(cores(), MAX_PROCESSES))
        results: Iterator[SolutionResult] = filter(None, map(log.record, entries))
        if html:
            from hermes_agent.report.pages import with_check_page

            results = with_check_page(results, html, Path(log.name).name)
        deque(results, maxlen=0)
        if log.fault and output:
            raise log.fault
    raise typer.Exit(log.finish(usage))


def _usage() -> "ScoringUsage":
    from hermes_agent.scoring import ScoringUsage

    return ScoringUsage()


@dataclass(frozen=True)
class _Checking:
    """What a checker is made from, here or on a node."""

    no_model: bool
    scorer: str | None
    threshold: float | None
    options: SearchOptions

    def start(self, scheduler: "Lean4ServerScheduler | None" = None) -> Checker:
        from hermes_agent.lean.scheduler import Lean4ServerScheduler
        from hermes_agent.verify.solutions import check_solutions

        scheduler, setup = scheduler or Lean4ServerScheduler(), self.options.setup
        scheduler.start()  # Lean loads while the rest is imported
        if self.scorer is None:
            verifier = quickest_verifier(self.no_model, setup, scheduler)
            return lambda solutions, _: check_solutions(solutions, verifier)
        from hermes_agent.scoring import ProcessRewardTool, load_scorer, score_solutions
        from hermes_agent.verify.tool import HermesReasoner

        tool = HermesReasoner(scheduler) if self.no_model else HermesReasoner.from_setup(setup, scheduler)
        judge = self.options.generator() if self.scorer == "judge" else None
        prm = ProcessRewardTool(load_scorer(self.scorer, judge), verifier=tool)
        prm.threshold = prm.threshold if self.threshold is None else self.threshold
        return lambda solutions, usage: score_solutions(solutions, prm, usage)


def _on_cluster(
    cluster: "Cluster", checking: _Checking, solutions: Iterator["Solution"], usage: "ScoringUsage | None"
) -> Iterator["SolutionResult"]:
    def worker() -> Callable[[list["Solution"]], tuple[list["SolutionResult"], "ScoringUsage"]]:
        check_all = checking.start()
        return lambda batch: (list(check_all(iter(batch), spent := _usage())), spent)

    batches = iter(lambda: list(islice(solutions, SOLUTIONS_FOR_A_NODE)), [])
    for results, spent in cluster.map(worker, batches, BATCHES_ON_A_NODE):
        if usage:
            usage.add(spent)
        yield from results
