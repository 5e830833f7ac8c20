"""The page at `/`. The server draws its results with the reports' templates, so its script only puts them in place."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sse_starlette import EventSourceResponse, ServerSentEvent

from hermes_agent.report.frame import render
from hermes_agent.report.pages import solution_section, tree_section
from hermes_agent.report.progress import Progress
from hermes_agent.search import SearchAlgorithm
from hermes_agent.serve.bodies import CheckBody, SolveBody
from hermes_agent.serve.responses import event, stream, while_connected
from hermes_agent.serve.service import Service

SECONDS_BETWEEN_FRAMES = 0.2
STEPS_DRAWN_IN_A_SECOND = 500  # so a large tree is drawn less often


def page_routes(service: Service, needs_token: bool) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    home_page = render(
        "serve/home.html",
        script="serve/home.js",
        algorithms=list(SearchAlgorithm),
        defaults=service.defaults,
        max_budget=service.max_budget,
        needs_token=needs_token,
    )

    @router.get("/")
    async def home() -> HTMLResponse:
        return HTMLResponse(home_page)

    @router.post("/page/check")
    async def check(body: CheckBody, request: Request) -> EventSourceResponse:
        [result] = await while_connected(request, service.check([body]))

        async def frames() -> AsyncGenerator[ServerSentEvent]:
            unnamed = replace(result, solution=replace(result.solution, id=None))
            yield event({"html": await asyncio.to_thread(solution_section, unnamed)})

        return stream(frames())

    @router.post("/page/solve")
    async def solve(body: SolveBody) -> EventSourceResponse:
        service.admit(body)
        return stream(_growing_tree(service, body))

    return router


async def _growing_tree(service: Service, body: SolveBody) -> AsyncGenerator[ServerSentEvent]:
    progress, drawn, domain = Progress(), 0, service.engine.domain.name
    search = asyncio.create_task(service.solve(body, progress.hear))
    try:
        while not search.done():
            if progress.changes > drawn:
                drawn = progress.changes
                yield event({"html": await asyncio.to_thread(tree_section, list(progress.steps.values()), domain)})
            await asyncio.wait([search], timeout=SECONDS_BETWEEN_FRAMES + len(progress.steps) / STEPS_DRAWN_IN_A_SECOND)
        result = search.result()
        yield event({"html": await asyncio.to_thread(tree_section, result.tree, domain, result)})
    finally:
        search.cancel()
