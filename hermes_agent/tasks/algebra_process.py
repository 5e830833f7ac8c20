"""The process in which SymPy runs: there it can be stopped at any point, and it sees none of the user's keys."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
import time

from hermes_agent.errors import HermesError

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from hermes_agent.tasks.algebra import serve; serve()"
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "SYSTEMROOT")


class AlgebraProcess:
    """Starts on the first question, and again after a time-out. Threads take turns."""

    def __init__(self) -> None:
        self._forget()
        atexit.register(self.close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, first: str, second: str, seconds: float) -> tuple[bool, float]:
        """Whether two formulas are the same, and the seconds that it took. Raises TimeoutError past `seconds`."""
        with self._lock:
            try:
                if not self._process or self._process.poll() is not None:
                    self._start()
                began = time.monotonic()
                if not (reply := self._exchange(json.dumps([first, second, max(seconds, 0.001)]) + "\n")):
                    raise TimeoutError
                return json.loads(reply), time.monotonic() - began
            except BaseException:
                # After an interrupt too, since the late reply would answer the next question.
                self.close()
                raise

    def _start(self) -> None:
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
            bufsize=0,
        )
        if not self._exchange(""):
            raise HermesError("math-verify did not start; `python -c 'import math_verify'` may show why")

    def _exchange(self, request: str) -> bytes:
        assert self._process and self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(request.encode())
        return self._process.stdout.readline()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()
