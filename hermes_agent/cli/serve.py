"""`hermes serve`."""

import logging
import socket
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from hermes_agent.cli.options import ALGORITHMS, SearchOptions, with_search_options
from hermes_agent.errors import HermesError
from hermes_agent.serve.limits import Limits

SECONDS_TO_FINISH = 5  # for the requests in flight, once the server is told to stop


@with_search_options
def serve(
    options: SearchOptions,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8080,
    token: Annotated[
        str | None, Option(envvar="HERMES_TOKEN", help="What clients must send as their key. Prefer the variable.")
    ] = None,
    jobs: Annotated[
        Path | None, Option(envvar="HERMES_JOBS", help="The SQLite file of jobs.", show_default="in your state folder")
    ] = None,
    algorithm: Annotated[str, Option(help=f"Where a request names none: {ALGORITHMS}.")] = "auto",
    max_budget: Annotated[int, Option(min=1, max=1024, help="The most that a request may ask for.")] = Limits.budget,
    max_searches: Annotated[int, Option(min=1, help="Searches at once, and as many jobs.")] = Limits.searches,
    max_queue: Annotated[int, Option(min=1, help="Requests of each kind that may wait.")] = Limits.queue,
) -> None:
    """Serve the checker and the search over HTTP, with a page and an OpenAI-compatible API."""
    import uvicorn

    from hermes_agent.serve.app import create_app
    from hermes_agent.serve.guard import is_loopback
    from hermes_agent.verify.tool import HermesReasoner

    if not (token or is_loopback(host)):
        raise HermesError(f"other machines could reach {host or 'that address'}, so set a token in HERMES_TOKEN")
    config, verifier = options.config(algorithm), HermesReasoner.from_setup(options.setup)
    with verifier.scheduler:
        limits = Limits(budget=max_budget, searches=max_searches, queue=max_queue)
        engine = options.engine()
        verifier.scheduler.start()  # here, a fault of Lean's is one line and not uvicorn's traceback
        with _listening(host, port) as listener:
            app = create_app(engine, config, verifier=verifier, token=token, jobs=jobs, limits=limits)
            address = f"[{host}]" if ":" in host else host
            print(f"Hermes is at http://{address}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
            settings = uvicorn.Config(
                app, loop="asyncio", ws="none", log_level="warning", timeout_graceful_shutdown=SECONDS_TO_FINISH
            )
            logging.getLogger("uvicorn.error").addFilter(_is_news)
            uvicorn.Server(settings).run([listener])


def _is_news(record: logging.LogRecord) -> bool:
    """A request that was cancelled, as the server stopped, needs no traceback."""
    return not record.exc_info or isinstance(record.exc_info[1], Exception)


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise HermesError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # asyncio sets this only on sockets that it made. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
