"""Runs async code for a caller that is not async."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_to_end[T](work: Coroutine[Any, Any, T]) -> T:
    """Runs in a thread with a loop of its own, since the caller's thread may have one running. Ctrl-C cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    async def finish() -> T:
        return await task

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(finish())

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
