"""Ordered maps over this machine's cores, which read only a little ahead of their results."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from hermes_agent.errors import HermesError

LOOK_AHEAD = 8  # results that may wait for a slow one before them, for each worker

_started: Callable[[], Callable[[Any], Any]]  # set in a forked process


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1


def in_batches[T](items: Iterable[T], size_of: Callable[[T], int], full: int) -> Iterator[list[T]]:
    """A batch ends with the item that fills it."""
    batch, size = list[T](), 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= full:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 1) -> Iterator[R]:
    """So many items `ahead` may wait for a thread, or for a slow result before them."""
    return _in_order(ThreadPoolExecutor(threads), function, items, threads + ahead)


def map_in_processes[T, R](start: Callable[[], Callable[[T], R]], items: Iterable[T], processes: int) -> Iterator[R]:
    """Like `map(start(), items)`. Each forked process calls `start` once, and ends with the map or with its parent."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    lifeline = os.pipe()
    pool = ProcessPoolExecutor(processes, get_context("fork"), _become_worker, (start, *lifeline))
    try:
        yield from _in_order(pool, _work, items, processes * LOOK_AHEAD)
    except BrokenExecutor:
        raise HermesError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        for end in lifeline:
            os.close(end)


def _in_order[T, R](pool: Executor, function: Callable[[T], R], items: Iterable[T], window: int) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while running and (len(running) >= window or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)


def _become_worker(start: Callable[[], Callable[[Any], Any]], watched: int, held_by_parent: int) -> None:
    global _started
    _started = cache(start)

    def end_with_parent() -> None:
        os.read(watched, 1)
        os._exit(0)

    os.close(held_by_parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(item: Any) -> Any:
    return _started()(item)
