"""One Lean process, held to a time and a memory limit."""

import json
import os
import select
import subprocess
import time
import weakref
from typing import Any, NoReturn

import psutil

from hermes_agent.errors import HermesError
from hermes_agent.lean.build import Build
from hermes_agent.lean.protocol import Reply, Request, decode, encode

GIGABYTE = 2**30
START_TIMEOUT = 600.0  # Mathlib can take minutes to load from a cold disk
MEMORY_CHECK_MILLISECONDS = 20
CHUNK = 2**16

_living: "weakref.WeakSet[Worker]" = weakref.WeakSet()


class WorkerLost(Exception):
    """The worker can no longer be used. The message says why."""


class Worker:
    """The process ends when its input closes, so it cannot outlive this one."""

    def __init__(self, build: Build, memory_limit: float) -> None:
        self._process = subprocess.Popen(
            [build.worker, *build.imports],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"LEAN_PATH": build.search_path},
            cwd=build.folder,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        os.set_blocking(self._input.fileno(), False)
        self._folder = build.folder
        self._usage = psutil.Process(self._process.pid)
        self._limit = memory_limit * GIGABYTE
        self._memory_at_start: int | None = None
        _living.add(self)

    @property
    def pid(self) -> int:
        return self._process.pid

    def ask(self, request: Request, timeout: float) -> Reply:
        if self._memory_at_start is None:
            self._await_start()
            self._memory_at_start = self._memory()
        # A random id, so that nothing a request prints can pass for the reply to another.
        request_id = os.urandom(8).hex()
        line = json.dumps({"id": request_id, **encode(request)}, ensure_ascii=False).encode(errors="replace") + b"\n"
        return decode(self._exchange(line, request_id, timeout))

    def _await_start(self) -> None:
        try:
            greeting = self._exchange(b"", "ready", START_TIMEOUT)
        except WorkerLost as reason:
            raise HermesError(
                f"Lean did not start ({reason}); deleting {self._folder} makes Hermes build it again"
            ) from None
        if fault := greeting.get("fault"):
            raise HermesError(f"Lean could not load its imports: {' '.join(fault.split())[:400]}")

    def is_fit(self) -> bool:
        """Whether it is alive and has not grown by more than a gigabyte, or by half of what its limit allows."""
        start, now = self._memory_at_start, self._memory()
        if self._process.poll() is not None or (start and not now):
            return False
        return start is None or now - start <= min(GIGABYTE, (self._limit - start) / 2)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self.close_pipes()

    def close_pipes(self) -> None:
        self._input.close()
        self._output.close()

    def _memory(self) -> int:
        """Its own memory. Lean's libraries are mapped files, which all workers share."""
        try:
            usage = self._usage.memory_info()
        except psutil.Error:
            return 0
        return int(usage.rss - getattr(usage, "shared", 0))

    def _exchange(self, line: bytes, reply_id: str, timeout: float) -> dict[str, Any]:
        deadline, unsent, received = time.monotonic() + timeout, memoryview(line), bytearray()
        pipes = select.poll()
        pipes.register(self._output, select.POLLIN)
        if unsent:
            pipes.register(self._input, select.POLLOUT)
        try:
            while not received.endswith(b"\n"):
                ready = dict(pipes.poll(MEMORY_CHECK_MILLISECONDS))
                if self._output.fileno() in ready:
                    received += self._output.read(CHUNK) or _died()
                elif ready:
                    unsent = unsent[self._input.write(unsent) or 0 :]
                    if not unsent:
                        pipes.unregister(self._input)
                elif self._memory() > self._limit:
                    raise WorkerLost("out of memory")
                if time.monotonic() > deadline and not received.endswith(b"\n"):
                    raise WorkerLost("time-out")
            reply = json.loads(received)
        except OSError:
            _died()
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or reply.get("id") != reply_id:
            raise WorkerLost("the Lean worker broke its protocol")
        return reply


def _died() -> NoReturn:
    raise WorkerLost("the Lean worker died")


def _disown_workers() -> None:
    """A forked child that kept the pipes open would keep the workers alive after their parent."""
    for worker in list(_living):
        worker.close_pipes()


os.register_at_fork(after_in_child=_disown_workers)
