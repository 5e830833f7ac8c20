"""Puts the server together."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from platformdirs import user_state_path
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from hermes_agent.errors import HermesError
from hermes_agent.search import HermesEngine, SearchConfig
from hermes_agent.serve.guard import Guard
from hermes_agent.serve.jobs import Jobs
from hermes_agent.serve.limits import Limits
from hermes_agent.serve.page import page_routes
from hermes_agent.serve.proxy import proxy_routes
from hermes_agent.serve.responses import Json, fault_response
from hermes_agent.serve.rest import rest_routes
from hermes_agent.serve.service import Service
from hermes_agent.verify.tool import HermesReasoner


def create_app(
    engine: HermesEngine | None = None,
    config: SearchConfig | None = None,
    *,
    verifier: HermesReasoner | None = None,
    token: str | None = None,
    jobs: str | os.PathLike[str] | None = None,
    limits: Limits | None = None,
) -> FastAPI:
    """`config` holds for what a request leaves out, and `jobs` is the SQLite file.

    `verifier` answers `/verify`. With Lean workers of its own, as by default, no search can keep it waiting.
    """
    if token is not None and not (token and token.isascii() and token.isprintable() and token == token.strip()):
        raise HermesError("the token must be printable ASCII, with no space around it, and not empty")
    limits = limits or Limits()
    service = Service(engine or HermesEngine(), verifier or HermesReasoner(), SearchConfig.of(config), limits)
    background = Jobs(service, Path(jobs or user_state_path("hermes-reasoner") / "jobs.sqlite"), limits)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await asyncio.to_thread(service.verifier.scheduler.start)
        async with background.running():
            yield
        service.close()

    app = FastAPIOffline(
        title="Hermes",
        summary="Checks mathematics in Lean 4, and solves problems with a model whose steps it checks.",
        version=version("hermes-reasoner"),
        redoc_url=None,
        static_url="/docs/files",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    # The guard checks the token. This only gives /docs a place to enter it.
    secured = [Depends(HTTPBearer(auto_error=False))] if token else []
    for routes in (rest_routes(service), proxy_routes(service), background.routes()):
        app.include_router(routes, dependencies=secured)
    app.include_router(page_routes(service, needs_token=bool(token)))

    @app.get("/health", tags=["Health"])
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    for kind in (HermesError, HTTPException, RequestValidationError, ValidationError, sqlite3.Error):
        app.add_exception_handler(kind, _on_fault)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.body_bytes)  # for a body of no stated length
    app.add_middleware(Guard, token=token, body_bytes=limits.body_bytes)
    return app


async def _on_fault(_: Request, error: Exception) -> Json:
    return fault_response(error)
