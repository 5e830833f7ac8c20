"""Jobs in an SQLite file, which several servers may share.

A job belongs to the server that took it. Each server holds a lock on a file of its own, which the system releases
however the server ends. So the others can tell at once, and without a clock, whose jobs are left over.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hermes_agent.errors import HermesError
from hermes_agent.serve.limits import Refusal

FORMAT = 1
APPLICATION = int.from_bytes(b"Hrms")
DAYS_KEPT = 30
MAX_CRASHES = 10  # past which the job itself is taken to be what kills servers

_UNFINISHED = "status IN ('queued', 'running')"
_SCHEMA = (
    "CREATE TABLE jobs (id TEXT PRIMARY KEY, status TEXT NOT NULL, owner TEXT NOT NULL, model TEXT NOT NULL,"
    " crashes INTEGER NOT NULL DEFAULT 0, created REAL NOT NULL, finished REAL, request TEXT NOT NULL, outcome TEXT)",
    "CREATE INDEX by_status ON jobs (status, owner)",
    "CREATE INDEX by_age ON jobs (finished)",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class JobStore:
    """For one thread at a time. It takes over only the jobs of servers with the same `model`."""

    def __init__(self, file: Path, model: str) -> None:
        self._file, self._model, self._owner = file.expanduser().resolve(), model, uuid.uuid4().hex
        self._locks = self._file.with_name(self._file.name + "-servers")
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(0o600)
            self._database = sqlite3.connect(self._file, timeout=30, isolation_level=None, check_same_thread=False)
            self._prepare()
            self._locks.mkdir(0o700, exist_ok=True)
            self._lock = FileLock(self._locks / self._owner, thread_local=False)
            self._lock.acquire()
        except (OSError, sqlite3.Error) as error:
            raise HermesError(f"jobs cannot be kept in {file}: {getattr(error, 'strerror', None) or error}") from None

    def submit(self, request: str, limit: int) -> dict[str, Any]:
        """The job is on the disk when this returns."""
        job = uuid.uuid4().hex
        with self._transaction() as database:
            mine = f"SELECT count(*) FROM jobs WHERE {_UNFINISHED} AND owner = ?"
            if database.execute(mine, [self._owner]).fetchone()[0] >= limit:
                raise Refusal(429, "the queue of jobs is full: try again later")
            database.execute("DELETE FROM jobs WHERE finished < ?", [time.time() - DAYS_KEPT * 86_400])
            database.execute(
                "INSERT INTO jobs (id, status, owner, model, created, request) VALUES (?, 'queued', ?, ?, ?, ?)",
                [job, self._owner, self._model, time.time(), request],
            )
        return self.get(job)

    def get(self, job: str) -> dict[str, Any]:
        query = "SELECT status, model, created, finished, outcome FROM jobs WHERE id = ?"
        if not (row := self._database.execute(query, [job]).fetchone()):
            raise Refusal(404, "there is no such job")
        status, model, created, finished, outcome = row
        fields = {"id": job, "status": status, "model": model, "created": created, "finished": finished}
        return fields | dict(json.loads(outcome or "{}"))

    def finish(self, job: str, status: str, outcome: dict[str, Any] | None = None) -> dict[str, Any]:
        """A job that has finished already stays as it is."""
        self._database.execute(
            f"UPDATE jobs SET status = ?, finished = ?, outcome = ? WHERE id = ? AND {_UNFINISHED}",
            [status, time.time(), outcome and json.dumps(outcome), job],
        )
        return self.get(job)

    def due(self, at_once: int) -> dict[str, str]:
        """The requests of the jobs that this server should now be running, by id."""
        self._adopt()
        query = f"SELECT id, status, request FROM jobs WHERE {_UNFINISHED} AND owner = ? ORDER BY status DESC, rowid"
        jobs = self._database.execute(f"{query} LIMIT ?", [self._owner, at_once]).fetchall()
        starting = [[job] for job, status, _ in jobs if status == "queued"]
        self._database.executemany("UPDATE jobs SET status = 'running' WHERE id = ? AND status = 'queued'", starting)
        return {job: request for job, _, request in jobs}

    def close(self) -> None:
        self._database.execute(
            "UPDATE jobs SET status = 'queued' WHERE status = 'running' AND owner = ?", [self._owner]
        )
        self._database.close()
        self._lock.release()
        (self._locks / self._owner).unlink(missing_ok=True)

    def _adopt(self) -> None:
        query = f"SELECT DISTINCT owner FROM jobs WHERE {_UNFINISHED} AND model = ? AND owner != ?"
        for [owner] in self._database.execute(query, [self._model, self._owner]).fetchall():
            with suppress(Timeout), FileLock(self._locks / owner, blocking=False), self._transaction() as database:
                database.execute(
                    "UPDATE jobs SET owner = ?, crashes = crashes + (status = 'running'), status = 'queued'"
                    f" WHERE {_UNFINISHED} AND owner = ?",
                    [self._owner, owner],
                )
                doomed = f"SELECT id FROM jobs WHERE {_UNFINISHED} AND crashes >= {MAX_CRASHES}"
                for [job] in database.execute(doomed).fetchall():
                    message = f"the server died {MAX_CRASHES} times while it ran this job"
                    self.finish(job, "failed", {"error": {"message": message, "type": "server_error"}})
                (self._locks / owner).unlink(missing_ok=True)

    def _prepare(self) -> None:
        with self._transaction() as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
            application, version = database.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if application != APPLICATION:
            raise HermesError(f"{self._file} is not a store of Hermes's jobs")
        if version != FORMAT:
            raise HermesError(f"{self._file} has format {version}, and this version of Hermes reads format {FORMAT}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield self._database
