"""Work that several callers wait for, in one event loop."""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from typing import Any


class Shared[T]:
    """It is cancelled when the last of its callers is. `forget` is called if it is cancelled so, or fails."""

    def __init__(self, work: Coroutine[Any, Any, T], forget: Callable[[], object]) -> None:
        self.task, self.forget, self.waiting = asyncio.create_task(work), forget, 0
        self.task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[T]) -> None:
        if not task.cancelled() and task.exception() and not task.cancelling():
            self.forget()


async def results_of[T](works: Collection[Shared[T]]) -> list[T]:
    for work in works:
        work.waiting += 1
    try:
        return await asyncio.gather(*(asyncio.shield(work.task) for work in works))
    finally:
        for work in works:
            work.waiting -= 1
        abandoned = [work for work in works if not work.waiting and work.task.cancel()]
        for work in abandoned:
            work.forget()  # at once, so that no new caller joins work that is ending
        if abandoned:
            await asyncio.wait([work.task for work in abandoned])
