"""Real servers on loopback for the tests: in a thread, or as the command."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import uvicorn

from hermes_agent import HermesEngine, ModelConfig
from hermes_agent.serve import create_app

PROBLEM = "Each of 37 boxes holds 48 pens. How many pens are there?"
RIGHT = "There are 37 boxes.\n\nSo there are 48 * 37 = 1776 pens.\n\nThe answer is: 1776"
WRONG = "There are 37 boxes.\n\nSo there are 48 * 37 = 1786 pens.\n\nThe answer is: 1786"
ENDLESS = "".join(f"Then {n} + 1 = {n + 1}.\n\n" for n in range(2000))


def engine_for(endpoint, tool, scorer=None, **fields):
    return HermesEngine(ModelConfig(model_path="stub", base_url=endpoint.url, **fields), scorer, tool)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@contextmanager
def serving(engine, folder, config=None, **settings):
    """Gives a client of the server."""
    settings.setdefault("verifier", engine.prm.verifier)
    app = create_app(engine, config, jobs=folder / "jobs.sqlite", **settings)
    server = uvicorn.Server(uvicorn.Config(app, loop="asyncio", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=60) as client:
            thread.start()
            try:
                wait_until(lambda: server.started)
                yield client
            finally:
                server.should_exit = True
                thread.join()


@contextmanager
def serve_command(*arguments, **options):
    """Gives the process, and a client of it."""
    command = [Path(sys.executable).with_name("hermes"), "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx.Client(base_url=url, timeout=60) as client:
                yield process, client
        finally:
            process.kill()


def events_in(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:"))
