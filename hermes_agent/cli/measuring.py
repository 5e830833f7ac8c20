"""What `hermes benchmark` and `hermes scaling-curve` share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hermes_agent.cli.cluster import Ray, cluster_at
from hermes_agent.cli.common import FAULT, FINE, complain
from hermes_agent.cli.meter import Meter
from hermes_agent.cli.options import SearchOptions
from hermes_agent.cli.output_files import Html, check_output_file, list_config_files
from hermes_agent.errors import HermesError

if TYPE_CHECKING:
    from hermes_agent.bench import Benchmark, BenchmarkConfig, Method, Price, Problem, Row
    from hermes_agent.models.config import ModelConfig

MAX_COMPLAINTS = 20
TABLE_WIDTH = 200  # no figure is cut short for a narrow terminal

DATASETS = "gsm8k, math500, aime2025, collegemath, hardmath2, humaneval, mbpp, or a JSONL, JSON, CSV or Parquet file."


@dataclass(frozen=True)
class MeasuringOptions:
    size: Annotated[int | None, Option("--n", min=1, help="Use a random sample of so many problems.")] = None
    seed: Annotated[int, Option(help="For the sample.")] = 0
    output: Annotated[Path | None, Option(help="A folder for the results. A stopped run goes on from there.")] = None
    restart: Annotated[bool, Option("--restart", help="Set the folder's results aside, and start again.")] = False
    judge: Annotated[
        str | None, Option(help="A config, or a model at --base-url, for answers that cannot be compared symbolically.")
    ] = None
    outcome_scorer: Annotated[str | None, Option(help="The reward model for orm, named like --scorer.")] = None
    price: Annotated[
        list[str] | None,
        Option(help="IN,OUT for a million tokens. Repeat it as ROLE=IN,OUT for generator, scorer, checker or judge."),
    ] = None
    html: Html = None
    ray: Ray = None


class Measurement:
    def __init__(self, options: SearchOptions, given: MeasuringOptions) -> None:
        self._options, self._given = options, given
        self._source: dict[str, Any] = {}
        self._faults = 0
        self._said: set[str] = set()

    @property
    def status(self) -> int:
        return FAULT if self._faults else FINE

    def load(self, dataset: str, *written: Path | None) -> list["Problem"]:
        from hermes_agent.bench import load_problems, sample_problems

        for file in filter(None, (self._given.html, *written, *self._results())):
            if file.exists() and Path(dataset).exists() and file.samefile(dataset):
                raise HermesError(f"{dataset} is the input, so it is not replaced")
        problems = load_problems(dataset, self._report, complain)
        if self._faults:
            complain(f"broken rows skipped: {self._faults:,}")
        if problems[0].domain == "code" and self._options.domain == "math":
            self._options = replace(self._options, domain="code")
        size, seed = self._given.size, self._given.seed
        self._source = {"dataset": dataset, "n": size, "seed": seed}
        return sample_problems(problems, size, seed) if size else problems

    def run(self, problems: Sequence["Problem"], labels: Iterable[str]) -> "Benchmark":
        from rich.console import Console

        from hermes_agent.bench import run_benchmark
        from hermes_agent.report.benchmark import benchmark_page, benchmark_view

        methods, config = self._methods(list(labels)), self._config()
        self.check_file(self._given.html)
        self._said.clear()
        done = 0

        def show(row: "Row") -> None:
            nonlocal done
            meter.show(done := done + 1, len(problems) * len(methods))
            if row.error:
                self._report(f"{row.algorithm} failed on problem {row.id}: {row.error}", row.error)
            for note in row.notes:
                self._say_once(f"{row.algorithm}: {note}")

        with Meter("Solving") as meter:
            result = run_benchmark(self._options.engine, problems, methods, self._given.output, show, config)
        Console(width=TABLE_WIDTH).print(benchmark_view(result))
        if result.resumed:
            complain(f"{result.resumed:,} rows were kept from an earlier run")
        if result.earlier_results:
            complain(f"the earlier results are now in {result.earlier_results}")
        if self._given.html:
            title = f"{result.settings['generator']['name']} on {Path(self._source.get('dataset', 'a problem')).name}"
            self._given.html.write_text(benchmark_page(result, title), encoding="utf-8")
        return result

    def check_file(self, file: Path | None, option: str = "--html") -> None:
        """It may lie in the folder for results, which need not exist yet."""
        output = self._given.output
        if file and output and file.resolve().parent == output.resolve():
            output.mkdir(parents=True, exist_ok=True)
        config_files = list_config_files(self._options.setup, self._options.model)
        check_output_file(file, *config_files, *self._results(), option=option)

    def _results(self) -> list[Path]:
        from hermes_agent.bench.storage import FILES

        return [self._given.output / name for name in FILES] if self._given.output else []

    def _report(self, line: str, cause: str = "") -> None:
        self._faults += 1
        self._say_once(line, cause)

    def _say_once(self, line: str, cause: str = "") -> None:
        """Of lines with one cause, only the first is said."""
        if (cause or line) not in self._said and len(self._said) < MAX_COMPLAINTS:
            self._said.add(cause or line)
            complain(line)

    def _methods(self, labels: list[str]) -> dict[str, "Method"]:
        from hermes_agent.bench import methods_of

        methods = methods_of(labels, self._options.config("auto"))
        for label, option, scorer in (
            ("orm@5", "--outcome-scorer", self._given.outcome_scorer),
            ("prm@5", "--scorer", self._options.scorer),
        ):
            if "paper" in labels and label not in labels and not scorer:
                complain(f"{label} is left out, since it needs {option}")
                del methods[label]
        return methods

    def _config(self) -> "BenchmarkConfig":
        from hermes_agent.bench import BenchmarkConfig
        from hermes_agent.bench.settings import model_settings, name_of
        from hermes_agent.models.config import load_config, load_setup

        options = self._options
        setup = load_setup(options.setup)
        checks = setup.translator and not options.no_lean and options.domain == "math"
        checkers = {"translator": setup.translator, "prover": setup.prover} if checks else {}
        settings = {role: model_settings(load_config(file)) for role, file in checkers.items() if file}
        return BenchmarkConfig(
            judge=self._judge(self._given.judge) if self._given.judge else None,
            outcome_scorer=self._given.outcome_scorer,
            prices=_prices(self._given.price or []),
            restart=self._given.restart,
            cluster=cluster_at(self._given.ray, options.api_key_env) if self._given.ray else None,
            settings={"source": self._source, "scorer": name_of(options.scorer), **settings},
        )

    def _judge(self, name: str) -> "ModelConfig":
        """A config has its own endpoint, which must not get the generator's key."""
        from hermes_agent.models.chat import as_config
        from hermes_agent.models.config import bundled_config

        if self._options.base_url and not (name.endswith(".py") or bundled_config(name)):
            return replace(self._options, model=name).generator()
        return as_config(name)


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _prices(given: list[str]) -> dict[str, "Price"]:
    from hermes_agent.bench.results import ROLES, Price

    prices = {}
    for text in given:
        role, _, rates = text.rpartition("=")
        try:
            prices[role] = Price(*map(float, rates.split(",")))
        except TypeError, ValueError:
            raise HermesError(f"--price takes IN,OUT or ROLE=IN,OUT, such as 0.5,2, and not {text}") from None
    return (dict.fromkeys(ROLES, prices.pop("")) if "" in prices else {}) | prices
