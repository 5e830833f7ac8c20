"""Keeps Lean workers warm, and replaces those that hang, die or grow."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from hermes_agent.errors import HermesError
from hermes_agent.lean.build import Build
from hermes_agent.lean.protocol import Reply, Request
from hermes_agent.lean.worker import Worker, WorkerLost


def closed_error(name: str) -> HermesError:
    return HermesError(f"the Lean scheduler {name!r} is closed")


class Pool:
    def __init__(self, built: Build, size: int, memory_limit: float, name: str) -> None:
        self.owner = os.getpid()
        self.threads = ThreadPoolExecutor(size, thread_name_prefix=name)
        self.workers: set[Worker] = set()
        self._built, self._memory_limit, self._name = built, memory_limit, name
        self._places = threading.Semaphore(size)
        self._lock = threading.RLock()
        self._closed = False
        self._idle = [self._hire()]  # a stack, so that light use keeps to one warm worker

    def ask(self, request: Request, timeout: float) -> Reply:
        with self._places:
            worker = self._take()
            try:
                reply = worker.ask(request, timeout)
            except BaseException as reason:
                # Also on an interrupt: its reply would otherwise be waiting for the next request.
                self._dismiss(worker)
                if self._closed:
                    raise closed_error(self._name) from None
                if not isinstance(reason, WorkerLost):
                    raise
                return Reply(fault=str(reason))
            if reply.hazards or reply.fault:  # code that ran may have changed the process
                self._dismiss(worker)
                return reply
            with self._lock:
                self._idle.append(worker)
            return reply

    def close(self) -> None:
        if self.owner != os.getpid():
            return
        self.threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for worker in self.workers:
                worker.kill()
            while self._idle:
                self._idle.pop().close()
            self.workers.clear()

    def _take(self) -> Worker:
        with self._lock:
            if self._closed:
                raise closed_error(self._name)
            while self._idle:
                if (worker := self._idle.pop()).is_fit():
                    return worker
                self._dismiss(worker)
            return self._hire()

    def _hire(self) -> Worker:
        worker = Worker(self._built, self._memory_limit)
        self.workers.add(worker)
        return worker

    def _dismiss(self, worker: Worker) -> None:
        with self._lock:
            self.workers.discard(worker)
        worker.close()
