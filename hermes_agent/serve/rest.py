"""The commands as routes, with the commands' JSON."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Body, Request
from pydantic import Discriminator, Tag
from sse_starlette import EventSourceResponse, ServerSentEvent

from hermes_agent.serve.bodies import CheckBody, SolveBody, VerifyBody
from hermes_agent.serve.responses import Json, event, stream, while_connected
from hermes_agent.serve.service import Service, result_json

_Rows = Annotated[
    Annotated[CheckBody, Tag("<row>")] | Annotated[list[CheckBody], Tag("<rows>")],
    Discriminator(lambda given: "<rows>" if isinstance(given, list) else "<row>"),
]


def rest_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Check and solve"])

    @router.post("/verify")
    async def verify(body: VerifyBody, request: Request) -> Json:
        """Checks one step, as `hermes verify --json` does."""
        return Json((await while_connected(request, service.verify(body))).to_json())

    @router.post("/check")
    async def check(body: Annotated[_Rows, Body()], request: Request) -> Json:
        """Finds the first error in a solution, or in each of a list of them, as `hermes check` does."""
        results = await while_connected(request, service.check(body if isinstance(body, list) else [body]))
        rows = [result.to_json() for result in results]
        return Json(rows if isinstance(body, list) else rows[0])

    @router.post("/solve")
    async def solve(body: SolveBody, request: Request) -> Json:
        """Solves a problem, as `hermes solve --json` does."""
        return Json(result_json(await while_connected(request, service.solve(body)), body))

    @router.post("/solve/stream", response_class=EventSourceResponse)
    async def solve_as_a_stream(body: SolveBody) -> EventSourceResponse:
        """The search as server-sent events. The last is `result` or `error`."""
        service.admit(body)
        return stream(_events(service, body))

    return router


async def _events(service: Service, body: SolveBody) -> AsyncGenerator[ServerSentEvent]:
    async with aclosing(service.stream(body)) as events:
        async for one in events:
            result = {"result": result_json(one.result, body)} if one.result else {}
            yield event(one.model_dump(exclude={"result"}, exclude_defaults=True) | result, one.kind)
