"""The public face of the pool of Lean workers."""

import itertools
import os
import runpy
import threading
import weakref
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Self

from hermes_agent import paths
from hermes_agent.errors import HermesError
from hermes_agent.lean import build
from hermes_agent.lean.pool import Pool, closed_error
from hermes_agent.lean.protocol import Arithmetic, Library, Reply, Request
from hermes_agent.lean.workspace import Workspace, open_workspace, workspace_folder

MAX_SOURCE_LENGTH = 10_000_000


class Lean4ServerScheduler:
    """Checks requests on up to `max_concurrent_requests` Lean processes. It is safe across threads.

    `timeout` is in seconds for each request, and `memory_limit` in GB for each worker. A request that passes
    either gets a reply with a `fault`, and its worker is replaced. Defaults are in `configs/lean4_server.py`.

    Given `lean_workspace`, a built Lake project, source is checked with its toolchain and with `lean_imports` loaded.
    """

    def __init__(
        self,
        max_concurrent_requests: int | None = None,
        timeout: float | None = None,
        memory_limit: float | None = None,
        name: str | None = None,
        lean_workspace: str | os.PathLike[str] | None = None,
        lean_imports: Sequence[str] | None = None,
    ) -> None:
        defaults = runpy.run_path(str(paths.bundled("configs") / "lean4_server.py"))
        self.max_concurrent_requests = int(_positive("max_concurrent_requests", max_concurrent_requests, defaults))
        self.timeout = _positive("timeout", timeout, defaults)
        self.memory_limit = _positive("memory_limit", memory_limit, defaults)
        self.name: str = name or defaults["name"]
        if lean_imports and not lean_workspace:
            raise HermesError("lean_imports needs a lean_workspace to import from")
        self.lean_workspace: Path | None = None
        self._workspace: Workspace | None = None
        if lean_workspace:
            self.use_workspace(lean_workspace)
        self._imports = [lean_imports] if isinstance(lean_imports, str) else lean_imports
        self._lock = threading.Lock()
        self._pools: dict[Workspace | None, Pool] = {}  # the grammar's theorems always need Hermes's own Lean
        self._closed = False
        self._ids = itertools.count()
        self._submitted: dict[int, Future[Reply]] = {}

    def use_workspace(self, folder: str | os.PathLike[str]) -> None:
        """Lake is not asked about it until it is needed."""
        self.lean_workspace, self._workspace = workspace_folder(folder), None

    @property
    def workspace(self) -> Workspace | None:
        if self.lean_workspace and not self._workspace:
            self._workspace = open_workspace(self.lean_workspace, self._imports)
        return self._workspace

    def start(self) -> None:
        """Installs and builds Lean if need be, and starts a worker. The first request does this by itself."""
        self._running(None)

    def check(self, requests: Iterable[Request], timeout: float | None = None) -> list[Reply]:
        """The replies, in order. `timeout` can shorten the scheduler's own."""
        requests = list(requests)
        if len(requests) == 1:  # waking another thread takes longer than a quick check
            return [self._pool_for(requests[0]).ask(requests[0], self._limit(timeout))]
        futures = [self._submit(request, timeout) for request in requests]
        try:
            return [self._result(future) for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def submit_request(self, request: Request) -> int:
        future, request_id = self._submit(request), next(self._ids)
        self._submitted[request_id] = future
        return request_id

    def submit_all_request(self, requests: Iterable[Request]) -> list[int]:
        return [self.submit_request(request) for request in requests]

    def get_all_request_outputs(self, request_ids: Iterable[int]) -> list[Reply]:
        """Waits for the replies. Each can be collected once."""
        return [self._result(future) for future in self._collect(request_ids)]

    async def acheck(self, requests: Iterable[Request], timeout: float | None = None) -> list[Reply]:
        import asyncio

        return await self._results(await asyncio.to_thread(lambda: [self._submit(one, timeout) for one in requests]))

    async def aget_all_request_outputs(self, request_ids: Iterable[int]) -> list[Reply]:
        return await self._results(self._collect(request_ids))

    async def _results(self, futures: list[Future[Reply]]) -> list[Reply]:
        import asyncio

        await asyncio.gather(*map(asyncio.wrap_future, futures), return_exceptions=True)
        return [self._result(future) for future in futures]

    @property
    def worker_pids(self) -> list[int]:
        return [worker.pid for pool in list(self._pools.values()) for worker in list(pool.workers)]

    def close(self) -> None:
        """Ends the workers, and with them any request that is still running."""
        with self._lock:
            self._closed = True
            for pool in self._pools.values():
                pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def _running(self, workspace: Workspace | None) -> Pool:
        with self._lock:
            if self._closed:
                raise closed_error(self.name)
            pool = self._pools.get(workspace)
            if pool is None or pool.owner != os.getpid():
                pool = Pool(build.ensure(workspace), self.max_concurrent_requests, self.memory_limit, self.name)
                self._pools[workspace] = pool
                weakref.finalize(self, pool.close)
            return pool

    def _limit(self, timeout: float | None) -> float:
        return min(timeout or self.timeout, self.timeout)

    def _pool_for(self, request: Request) -> Pool:
        if not isinstance(request, Request):
            raise HermesError(f"a Lean request is a string of source, not a {type(request).__name__}")
        if len(request) > MAX_SOURCE_LENGTH:
            raise HermesError(f"a Lean request may have at most {MAX_SOURCE_LENGTH:,} characters")
        return self._running(None if isinstance(request, Arithmetic | Library) else self.workspace)

    def _submit(self, request: Request, timeout: float | None = None) -> Future[Reply]:
        pool = self._pool_for(request)
        try:
            return pool.threads.submit(pool.ask, request, self._limit(timeout))
        except RuntimeError:
            raise closed_error(self.name) from None

    def _collect(self, request_ids: Iterable[int]) -> list[Future[Reply]]:
        ids = list(request_ids)
        if unknown := [request_id for request_id in ids if request_id not in self._submitted]:
            raise HermesError(f"request {unknown[0]} was never submitted, or its reply was already collected")
        futures = {request_id: self._submitted.pop(request_id) for request_id in set(ids)}
        return [futures[request_id] for request_id in ids]

    def _result(self, future: Future[Reply]) -> Reply:
        try:
            return future.result()
        except CancelledError:
            raise closed_error(self.name) from None


def _positive(setting: str, given: float | None, defaults: dict[str, float]) -> float:
    chosen = defaults[setting] if given is None else given
    if not isinstance(chosen, int | float) or not chosen > 0:
        raise HermesError(f"{setting} must be a positive number, not {chosen!r}")
    return chosen
