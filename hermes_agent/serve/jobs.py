"""Searches in the background: their routes, and the loop that runs what the store says is due."""

import asyncio
import logging
import random
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter

from hermes_agent.models.config import ModelConfig
from hermes_agent.search import SearchFailed, SearchResult
from hermes_agent.serve.bodies import SolveBody
from hermes_agent.serve.limits import Limits
from hermes_agent.serve.responses import Json, fault
from hermes_agent.serve.service import Service, result_json
from hermes_agent.serve.store import JobStore

POLL_SECONDS = 0.5  # for what other servers do to the store
MIN_RETRY_SECONDS, MAX_RETRY_SECONDS = 1, 30
MAX_WAIT_SECONDS = 3600  # for an endpoint that is reachable and keeps failing


class Jobs:
    def __init__(self, service: Service, file: Path, limits: Limits) -> None:
        self._service, self._limits = service, limits
        self._store = JobStore(file, _model_name(service))
        self._thread = ThreadPoolExecutor(1, "hermes-jobs")
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._retry_causes: dict[str, str] = {}
        self._has_news = asyncio.Event()

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/jobs", tags=["Jobs"])
        router.post("", status_code=202)(self.submit)
        router.get("/{job}")(self.poll)
        router.delete("/{job}")(self.cancel)
        return router

    async def submit(self, body: SolveBody) -> Json:
        """Starts a search that outlives the request, and the server."""
        self._service.config(body)
        job = await self._stored(self._store.submit, body.model_dump_json(exclude_none=True), self._limits.queue)
        self._has_news.set()
        return Json(job, 202)

    async def poll(self, job: str) -> Json:
        """`status` is queued, running, done (with `result`), failed (with `error`) or cancelled."""
        state = await self._stored(self._store.get, job)
        is_retrying = state["status"] == "running" and job in self._retry_causes
        return Json(state | {"retrying_after": self._retry_causes[job]} if is_retrying else state)

    async def cancel(self, job: str) -> Json:
        """Stops the search. A job that has finished stays as it is."""
        cancelled = await self._stored(self._store.finish, job, "cancelled")
        self._has_news.set()
        return Json(cancelled)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        keeper = asyncio.create_task(self._keep_running())
        try:
            yield
        finally:
            tasks = [keeper, *self._tasks.values()]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._stored(self._store.close)
            self._thread.shutdown()

    async def _keep_running(self) -> None:
        while True:
            self._has_news.clear()
            due = await self._stored_in_the_end(self._store.due, self._limits.searches)
            for job in self._tasks.keys() - due.keys():
                self._tasks.pop(job).cancel()
            for job, request in due.items():
                if job not in self._tasks:
                    self._tasks[job] = asyncio.create_task(self._run(job, request))
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._has_news.wait()

    async def _run(self, job: str, request: str) -> None:
        try:
            body = SolveBody.model_validate_json(request)
            result = await self._solve_with_retries(job, body)
            status, outcome = "done", {"result": result_json(result, body)}
        except Exception as error:
            status, outcome = "failed", fault(error)[1]
        await self._stored_in_the_end(self._store.finish, job, status, outcome)
        self._has_news.set()

    async def _solve_with_retries(self, job: str, body: SolveBody) -> SearchResult:
        """Wait out a transient failure of the endpoint, with exponential backoff."""
        config, delay, waited = self._service.config(body), MIN_RETRY_SECONDS, 0.0
        try:
            while True:
                try:
                    result = await self._service.engine.solve(body.problem, config)
                    if result.answer or not result.is_interrupted or waited > MAX_WAIT_SECONDS:
                        return result
                    self._retry_causes[job] = "; ".join(result.notes)
                except SearchFailed as failure:
                    # An endpoint that answers with an error may be failing on this one problem.
                    if not failure.is_transient or (not failure.is_outage and waited > MAX_WAIT_SECONDS):
                        raise
                    self._retry_causes[job] = str(failure)
                await asyncio.sleep(delay * random.uniform(0.75, 1))
                delay, waited = min(2 * delay, MAX_RETRY_SECONDS), waited + delay
        finally:
            self._retry_causes.pop(job, None)

    async def _stored[T](self, action: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._thread.submit(action, *arguments))

    async def _stored_in_the_end[T](self, action: Callable[..., T], *arguments: Any) -> T:
        """A disk that is full or locked delays the jobs, and loses none."""
        while True:
            try:
                return await self._stored(action, *arguments)
            except (sqlite3.Error, OSError) as error:
                logging.getLogger("hermes").warning("the job store failed, and will be tried again: %s", error)
                await asyncio.sleep(10 * POLL_SECONDS)


def _model_name(service: Service) -> str:
    """With no key in it. A problem meant for one model and host must never be sent to another."""
    model = service.engine.generator
    if not isinstance(model, ModelConfig):
        return " ".join([type(model).__name__, *filter(None, (getattr(model, n, "") for n in ("model_name", "model")))])
    return f"{model.model_path} at {urlsplit(model.url).hostname}" if model.url else model.model_path
