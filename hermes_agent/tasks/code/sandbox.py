"""Runs a program against tests, in bubblewrap."""

import marshal
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass

import psutil

from hermes_agent.errors import HermesError
from hermes_agent.tasks.code.confinement import OWN_BWRAP, ensure_bwrap, harness_command, seccomp_program

_Process = subprocess.Popen[bytes]

_MEGABYTE = 2**20
_GLANCE_SECONDS = 0.25
_KILLED = 128 + signal.SIGKILL


@dataclass(frozen=True)
class Limits:
    seconds: int = 10  # of processor time, and as many of sleep, for all the tests together
    memory_megabytes: int = 1024
    output_megabytes: int = 16  # for each result, and for all files together

    def __post_init__(self) -> None:
        if not all(type(limit) is int and 1 <= limit < 2**20 for limit in vars(self).values()):
            raise HermesError("each of the sandbox's limits is a whole number from 1 to a million")


@dataclass(frozen=True)
class Tests:
    __test__ = False  # for pytest

    cases: Sequence[str]  # each is Python that raises if the program is wrong
    entry_point: str = ""  # the program's function, even if Python or the helpers have one of that name
    helpers: str = ""  # run first, and the program's own versions do not replace them
    setup: str = ""  # run next, and may use the program


@dataclass(frozen=True)
class Report:
    passed: bool
    detail: str = ""  # why not


class Sandbox:
    """Making one installs bubblewrap if need be, and raises if it cannot start. Threads may share it."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits, self._bwrap = limits or Limits(), ensure_bwrap()
        if not (trial := self.run("one = 1", Tests(["assert one == 1"]))).passed:
            raise _refusal(trial.detail)

    def run(self, program: str, tests: Tests, is_partial: bool = False) -> Report:
        """A partial program passes a test that comes to a name which it has not defined yet."""
        if isinstance(tests.cases, str):
            raise HermesError("the tests' cases are a list of texts, and not one text")
        job = asdict(tests) | {"program": program, "is_partial": is_partial}
        out_of_time = Report(False, f"the program ran out of time ({self.limits.seconds} s)")
        with ExitStack() as stack:
            server, tester = self._start_both(stack, marshal.dumps(job))
            if not (output := self._wait(server, tester)):
                return out_of_time
            said, faults = output
            start, _, outcome = said.decode(errors="replace").strip().partition("\n")
            if start != "ready":
                server.kill()
                faults = server.communicate()[1] or faults
                raise _refusal(faults.decode(errors="replace").strip().rpartition("\n")[2] or "it said nothing")
            with suppress(subprocess.TimeoutExpired):
                server.communicate(timeout=1)  # it ends when the tests do
        if outcome == "passed":
            return Report(True)
        if _KILLED in (server.returncode, tester.returncode):
            return out_of_time
        return Report(False, outcome.removeprefix("failed ") or "the tests stopped")

    def _wait(self, server: _Process, tester: _Process) -> tuple[bytes, bytes] | None:
        """What the tests wrote, unless both sides sleep too long. Waiting for a busy processor is not sleep."""
        slept = 0.0
        while slept < self.limits.seconds:
            with suppress(subprocess.TimeoutExpired):
                return tester.communicate(timeout=_GLANCE_SECONDS)
            slept += 0 if _is_awake(server) or _is_awake(tester) else _GLANCE_SECONDS
        return None

    def _start_both(self, stack: ExitStack, job: bytes) -> tuple[_Process, _Process]:
        try:
            with ExitStack() as ends:  # closed here, so that each side sees the other's end
                requests, replies = _pipe(ends), _pipe(ends)
                server = self._start(stack, "program", (requests[0], replies[1]), b"", subprocess.DEVNULL)
                return server, self._start(stack, "tests", (replies[0], requests[1]), job, subprocess.PIPE)
        except OSError as error:
            raise _refusal(f"{self._bwrap}: {error.strerror}") from None

    def _start(self, stack: ExitStack, role: str, pipes: tuple[int, int], given: bytes, stdout: int) -> _Process:
        memory, output = self.limits.memory_megabytes * _MEGABYTE, self.limits.output_megabytes * _MEGABYTE
        arguments = map(str, (role, *pipes, self.limits.seconds, memory, output))
        with ExitStack() as files:
            call_filter, stdin = _file_of(seccomp_program(), files), _file_of(given, files)
            command = [*harness_command(self._bwrap, call_filter, output), *arguments]
            process = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, pass_fds=(*pipes, call_filter), env={}
            )
        stack.enter_context(process)
        stack.callback(process.kill)
        return process


def _is_awake(sandbox: _Process) -> bool:
    with suppress(psutil.Error):
        bwrap = psutil.Process(sandbox.pid)
        states = {process.status() for process in (bwrap, *bwrap.children())}
        return bool(states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})
    return False


def _file_of(content: bytes, stack: ExitStack) -> int:
    descriptor = stack.enter_context(tempfile.TemporaryFile()).fileno()  # noqa: SIM115
    os.pwrite(descriptor, content, 0)
    return descriptor


def _pipe(stack: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    for end in ends:
        stack.callback(os.close, end)
    return ends


def _refusal(cause: str) -> HermesError:
    return HermesError(
        f"code is not run without a sandbox, and none can start ({cause}). "
        f"Allow user namespaces, or set {OWN_BWRAP} to a bwrap that may make them"
    )
