"""The tokens and requests that one search may spend, on all its models together."""

import asyncio
import math
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar

from hermes_agent.errors import HermesError

# Under a limit on tokens, fewer replies with room to finish beat many that are cut off.
ROOM_TO_FINISH = 1024
HELPERS_AT_ONCE = 4


class Allowance:
    """A request holds its cap until it ends, so those in flight can never add up past the limit.

    The translator runs in a thread of its own, hence the lock.
    """

    def __init__(self, tokens: int | None = None, calls: int | None = None) -> None:
        self.limits_tokens = tokens is not None
        self._token_limit, self._call_limit = tokens or 0, calls or math.inf
        self._spent = self._held = self._calls = 0
        self._lock = threading.RLock()
        self._waiting: list[Future[None]] = []

    @property
    def has_calls(self) -> bool:
        return self._calls < self._call_limit

    def take_call(self) -> None:
        with self._lock:
            if not self.has_calls:
                raise HermesError("the search's limit on calls was reached")
            self._calls += 1

    def hold(self, cap: int | None, among: int) -> int:
        """A share of what is left, for one of so many requests. 0 if it must wait, or if nothing is left."""
        with self._lock:
            left = max(self._token_limit - self._spent - self._held, 0)
            wanted = max(left // among, ROOM_TO_FINISH)
            wanted = min(wanted, cap or wanted)
            share = 0 if wanted > left and self._held else min(wanted, left)
            self._held += share
            return share

    async def hold_in_turn(self, cap: int | None) -> int:
        while True:
            with self._lock:
                if share := self.hold(cap, HELPERS_AT_ONCE):
                    return share
                if not self._held:
                    raise HermesError("the search's limit on tokens was reached")
                self._waiting.append(turn := Future[None]())
            await asyncio.wrap_future(turn)

    def settle(self, held: int, spent: int) -> None:
        with self._lock:
            self._held -= held
            self._spent += spent
            waiting, self._waiting = self._waiting, []
        for turn in waiting:
            if turn.set_running_or_notify_cancel():
                turn.set_result(None)

    def count_at_least(self, tokens: int, calls: int) -> None:
        """For a scorer of the user's own, which tells what it has spent only afterwards."""
        with self._lock:
            self._spent, self._calls = max(self._spent, tokens), max(self._calls, calls)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Holds to it every request that is made from within the block."""
        outer = ALLOWANCE.set(self)
        try:
            yield
        finally:
            ALLOWANCE.reset(outer)


_UNLIMITED = Allowance()
ALLOWANCE = ContextVar("allowance", default=_UNLIMITED)
