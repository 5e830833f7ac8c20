"""Solves each problem with each algorithm, and keeps the rows."""

import asyncio
import json
import math
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from itertools import chain
from pathlib import Path
from threading import Event
from typing import Any

from hermes_agent.bench.methods import Algorithms, Method, methods_of
from hermes_agent.bench.results import FORMAT, ROLES, Benchmark, Price, Row
from hermes_agent.bench.settings import method_settings, model_settings, name_of, problem_settings
from hermes_agent.bench.solver import Job, ScorerOrName, Solver
from hermes_agent.bench.storage import ResultsFolder
from hermes_agent.blocking import run_to_end
from hermes_agent.cluster import Cluster
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model
from hermes_agent.models.request import Outage
from hermes_agent.search import HermesEngine
from hermes_agent.tasks.problems import Problem

REQUESTS_FOR_A_PROBLEM = 4  # on a cluster, where problems cannot share their requests

Engine = HermesEngine | Callable[[], HermesEngine]
Work = list[tuple[Method, list[Job]]]
Record = Callable[[Row], None]


@dataclass(frozen=True)
class BenchmarkConfig:
    judge: Model = None  # for answers that cannot be compared symbolically
    outcome_scorer: ScorerOrName = None  # for `orm`
    prices: Mapping[str, Price] = field(default_factory=dict)  # by role. One without a price is free.
    restart: bool = False  # set the folder's earlier results aside, and do not go on with them
    cluster: Cluster | None = None  # the engine is then a function, which each node calls to make its own
    settings: Mapping[str, Any] = field(default_factory=dict)  # more that the rows depend on, to record and to hold to

    def __post_init__(self) -> None:
        for role, price in self.prices.items():
            if role not in ROLES or len(price) != 2 or not all(0 <= rate < math.inf for rate in price):
                raise HermesError(f"a price is two numbers from 0, for one of the roles {', '.join(ROLES)}")


async def arun_benchmark(
    engine: Engine,
    problems: Iterable[Problem],
    algorithms: Algorithms = ("auto",),
    output: str | os.PathLike[str] | None = None,
    listener: Record | None = None,
    config: BenchmarkConfig | None = None,
) -> Benchmark:
    """`algorithms` are names, or configs under labels of your own. They take turns, each on several problems at once.

    Each row goes to the folder `output` as soon as it is graded, and a run with the same settings goes on from there.
    `listener` gets every row, first those of such an earlier run.
    """
    methods, problems, config = methods_of(algorithms), list(problems), config or BenchmarkConfig()
    if config.cluster and isinstance(engine, HermesEngine):
        raise HermesError("an engine cannot be sent to a cluster: give a function that makes one")
    make_solver = partial(Solver, engine, config.outcome_scorer, config.judge)
    solver = make_solver()
    _check(solver.engine, problems, methods, config)
    settings = _settings(solver.engine, problems, methods, config)
    rows: dict[tuple[str, int], Row] = {}

    def record(row: Row, is_new: bool = True) -> None:
        rows[row.algorithm, row.index] = row = replace(row, cost=row.cost_at(config.prices))
        if folder and is_new:
            folder.add(row)
        if listener:
            listener(row)

    def job(name: str, at: int) -> Job:
        _, answer, id = problems[at]
        row = Row(at if id is None else id, at, name, answer if isinstance(answer, str) else None)
        return Job(replace(row, model=settings["generator"]["name"], budget=methods[name].samples), problems[at])

    with nullcontext() if output is None else ResultsFolder(Path(output), settings, config.restart) as folder:
        for row in folder.kept if folder else ():
            record(row, is_new=False)
        resumed, indices = len(rows), range(len(problems))
        left = {name: [job(name, at) for at in indices if (name, at) not in rows] for name in methods}
        work = [(methods[name], jobs) for name, jobs in left.items() if jobs]
        try:
            if config.cluster and work:
                await _on_cluster(config.cluster, make_solver, work, record)
            else:
                for method, jobs in work:
                    await solver.solve(method, jobs, record)
        except Outage as outage:
            if not rows:
                raise
            # What was solved is paid for, so it is still summed up.
            for row, _ in chain.from_iterable(left.values()):
                if (row.algorithm, row.index) not in rows:
                    record(replace(row, error=f"the run stopped here: {outage}"))
        in_order = [rows[name, at] for name in methods for at in indices]
        benchmark = Benchmark(in_order, folder.earlier if folder else None, settings, resumed)
        if folder:
            folder.finish(benchmark)
    return benchmark


def _blocking[**P](run: Callable[P, Coroutine[Any, Any, Benchmark]]) -> Callable[P, Benchmark]:
    return wraps(run)(lambda *args, **keywords: run_to_end(run(*args, **keywords)))


run_benchmark = _blocking(arun_benchmark)  # for code that is not async, and for notebooks


def _check(engine: HermesEngine, problems: list[Problem], methods: dict[str, Method], config: BenchmarkConfig) -> None:
    if not methods or not problems or not all(isinstance(problem, Problem) for problem in problems):
        raise HermesError("a benchmark needs an algorithm and a list of Problem, such as load_problems(file) gives")
    if other := next((one for one in problems if (one.domain == "code") != (engine.domain.name == "code")), None):
        raise HermesError(f"the domain is {engine.domain.name}, and there are problems of the domain {other.domain}")
    for name, method in methods.items():
        if needed := method.lacks(engine, config.outcome_scorer):
            raise HermesError(f"{name} needs {needed}")


def _settings(
    engine: HermesEngine, problems: list[Problem], methods: dict[str, Method], config: BenchmarkConfig
) -> dict[str, Any]:
    settings = {
        "format": FORMAT,
        "problems": problem_settings(problems),
        "domain": engine.domain.name,
        "generator": model_settings(engine.generator),
        "verifier": name_of(engine.prm.verifier),
        "scorer": name_of(engine.prm.scorer),
        "threshold": engine.prm.threshold,
        "outcome_scorer": name_of(config.outcome_scorer),
        "judge": None if config.judge is None else model_settings(config.judge),
        "prices": dict(config.prices),
        **config.settings,
        "algorithms": {name: method_settings(method) for name, method in methods.items()},
    }
    return dict(json.loads(json.dumps(settings, default=str)))  # as they will be read back


async def _on_cluster(cluster: Cluster, make_solver: Callable[[], Solver], work: Work, record: Record) -> None:
    concurrency = min(method.config.concurrency for method, _ in work)
    threads = max(concurrency // min(max(method.samples for method, _ in work), REQUESTS_FOR_A_PROBLEM), 1)
    share = {"concurrency": concurrency // threads}
    each = [
        (replace(method, config=method.config.model_copy(update=share)), job) for method, jobs in work for job in jobs
    ]
    stop = Event()

    def drain() -> None:
        with closing(cluster.map(make_solver, each, threads, stop)) as rows:
            for row in rows:
                record(row)

    with ThreadPoolExecutor(1) as thread:
        try:
            await asyncio.wrap_future(thread.submit(drain))
        finally:
            stop.set()
