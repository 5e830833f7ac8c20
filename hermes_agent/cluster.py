"""An ordered map over a Ray cluster."""

import functools
import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Lock
from typing import Any
from urllib.parse import urlsplit

from hermes_agent import extras
from hermes_agent.errors import HermesError
from hermes_agent.parallel import LOOK_AHEAD

TRIES = 3  # for an item whose worker dies under it
CONNECT_TIMEOUT = 10

_END: Any = object()


@dataclass(frozen=True)
class Cluster:
    """`address` is `auto`, `HOST:PORT` or `ray://HOST:PORT`. The workers get the environment `variables` from here."""

    address: str
    variables: Sequence[str] = ()

    def map[T, R](
        self, make: Callable[[], Callable[[T], R]], items: Iterable[T], threads: int = 1, stop: Event | None = None
    ) -> Generator[R]:
        """Like `map(make(), items)`, on one worker for each node, with so many `threads` in each.

        A worker calls `make` once, so what that starts, such as Lean, stays warm. A worker that dies is replaced.
        Another thread ends the map early by setting `stop`.
        """
        variables = {name: os.environ[name] for name in ("HERMES_SETUP", *self.variables) if name in os.environ}
        with self._connected() as ray:
            # Ray keeps a worker's arguments and environment in its records, so keys travel as an object.
            work = ray.put((make, os.getcwd(), variables))
            workers = _start(ray, work, threads)
            try:
                yield from _in_order(ray, workers * threads, iter(items), stop or Event())
            finally:
                for worker in workers:
                    ray.kill(worker)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        extras.require("ray")
        import ray

        if ray.is_initialized():
            yield ray
            return
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            if self.address != "auto":
                _knock(self.address)
            ray.init(self.address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError) as error:
            raise HermesError(f"cannot connect to a Ray cluster at {self.address}: {_first_line(error)}") from None
        try:
            yield ray
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray would try a dead address for many minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("an address is auto, HOST:PORT or ray://HOST:PORT")
    socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT).close()


class HermesWorker:
    def __init__(self, work: tuple[Callable[[], Any], str, dict[str, str]]) -> None:
        make, folder, variables = work
        self._make, self._lock = functools.cache(make), Lock()
        os.environ.update(variables)
        with suppress(OSError):  # where the nodes share the folder, relative paths mean the same
            os.chdir(folder)

    def run(self, item: Any) -> Any:
        try:
            with self._lock:
                function = self._make()
            return function(item), None
        except HermesError as error:  # Ray would wrap it in a traceback
            return None, error


def _start(ray: Any, work: Any, threads: int) -> list[Any]:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if not nodes:
        raise HermesError("the Ray cluster has no node with a CPU")
    # It reserves nothing, so it never waits for a busy node. If its node is lost, it starts again on another.
    worker = ray.remote(num_cpus=0, max_concurrency=threads, max_restarts=-1, max_task_retries=TRIES - 1)(HermesWorker)
    return [
        worker.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True)).remote(work)
        for node in nodes
    ]


def _in_order(ray: Any, idle: list[Any], items: Iterator[Any], stop: Event) -> Iterator[Any]:
    """`idle` has each worker as often as it has threads."""
    window, results, busy = LOOK_AHEAD * len(idle), deque[Any](), dict[Any, Any]()
    while not stop.is_set():
        while idle and len(results) < window and (item := next(items, _END)) is not _END:
            worker = idle.pop()
            results.append(worker.run.remote(item))
            busy[results[-1]] = worker
        if not results:
            return
        if results[0] in busy:
            done, _ = ray.wait(list(busy), timeout=1)
            idle += map(busy.pop, done)
            continue
        try:
            result, fault = ray.get(results.popleft())
        except ray.exceptions.RayActorError as error:
            cause = _first_line(error)
            raise HermesError(f"a Ray worker keeps dying, or its node lacks this version of Hermes: {cause}") from None
        if fault:
            raise fault
        yield result


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300]
