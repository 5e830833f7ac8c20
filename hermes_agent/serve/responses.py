"""Answers over HTTP: JSON, faults, streams, and what happens when the client leaves."""

import asyncio
import json
import logging
import math
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException

from hermes_agent.errors import HermesError
from hermes_agent.serve.limits import Refusal

SECONDS_TO_SEND = 60  # a client that reads nothing for so long has left


_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # in ASCII, since a text may hold half of a surrogate pair


def fault(error: Exception) -> tuple[int, dict[str, Any]]:
    """The status, and a body in the shape that OpenAI's clients read."""
    if isinstance(error, Refusal):
        status, message = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError | ValidationError):
        status, message = 422, _first_problem(error)
    elif isinstance(error, HermesError):  # from the model or from Lean
        status, message = 502, str(error)
    else:
        logging.getLogger("hermes").error("a request failed", exc_info=error)
        status, message = 500, f"Hermes failed ({type(error).__name__}): see the server's log"
    return status, {"error": {"message": message, "type": "invalid_request_error" if status < 500 else "server_error"}}


def fault_response(error: Exception) -> Json:
    status, body = fault(error)
    return Json(body, status, _HEADERS.get(status) or getattr(error, "headers", None))


def _first_problem(error: RequestValidationError | ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return "the body is not JSON"
    # Pydantic also names the member of a union that it tried.
    place = ".".join(str(part) for part in problem["loc"] if part not in ("body", "<row>", "<rows>", "constrained-str"))
    return f"{place[:80] or 'the body'}: {problem['msg'].removeprefix('Value error, ')}"


def event(data: Any, name: str | None = None) -> ServerSentEvent:
    return ServerSentEvent(json.dumps(data), event=name, sep="\n")


def stream(events: AsyncGenerator[ServerSentEvent]) -> EventSourceResponse:
    """A fault is the last event. If the client leaves, the generator is closed."""

    async def to_the_end() -> AsyncGenerator[ServerSentEvent]:
        try:
            async with aclosing(events):
                async for one in events:
                    yield one
        except Exception as error:
            yield event(fault(error)[1], "error")

    # A server that is stopping breaks the connection itself. A clean end would pass for a whole reply.
    return EventSourceResponse(to_the_end(), sep="\n", send_timeout=SECONDS_TO_SEND, shutdown_grace_period=math.inf)


async def while_connected[T](request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Cancels the work if the client leaves. The body has been read, so the only message still to come says that."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise Refusal(499, "the client has left")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
