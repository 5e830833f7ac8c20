"""A queue with a limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hermes_agent.serve.limits import Refusal


class Gate:
    """Lets so many in at once, and so many more wait."""

    def __init__(self, kind: str, at_once: int, waiting: int) -> None:
        self._kind, self._places, self._room = kind, asyncio.Semaphore(at_once), at_once + waiting

    def refuse_if_full(self) -> None:
        if not self._room:
            raise Refusal(429, f"the queue of {self._kind} is full: try again later")

    @asynccontextmanager
    async def enter(self) -> AsyncIterator[None]:
        self.refuse_if_full()
        self._room -= 1
        try:
            async with self._places:
                yield
        finally:
            self._room += 1
