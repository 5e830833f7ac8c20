"""The one event loop on which steps are translated, whichever threads and loops ask for them."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextvars import Context
from functools import cache
from typing import Any

from hermes_agent.models.allowance import ALLOWANCE

_starting = threading.Lock()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """A forked child needs its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="hermes-translation", daemon=True).start()
    return loop


def in_background[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    """Of the caller's context only its limits go along, so that its graph neither streams nor checkpoints the work."""
    context = Context()
    context.run(ALLOWANCE.set, ALLOWANCE.get())
    with _starting:
        return context.run(asyncio.run_coroutine_threadsafe, work, _loop(os.getpid()))
