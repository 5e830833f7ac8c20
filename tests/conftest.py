import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from hermes_agent import HermesReasoner, Lean4ServerScheduler
from hermes_agent.lean import build

ROOT = Path(__file__).parent.parent
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_setup_from_outside(monkeypatch):
    monkeypatch.delenv("HERMES_SETUP", raising=False)


@pytest.fixture(scope="session")
def scheduler():
    with Lean4ServerScheduler(max_concurrent_requests=2) as shared:
        yield shared


@pytest.fixture(scope="session")
def tool(scheduler):
    return HermesReasoner(scheduler)


@pytest.fixture(scope="session")
def stock_lean():
    return lambda file: subprocess.run([build.ensure().lean, file], capture_output=True, text=True)


def hermes(*arguments, **options):
    command = [Path(sys.executable).with_name("hermes"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


class Endpoint(ThreadingHTTPServer):
    """A scripted OpenAI-compatible server. A reply is a text, a message, a status, or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.headers = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may leave on purpose
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        with server.lock:
            reply = server.replies[len(server.requests) % len(server.replies)]
            server.requests.append(body)
            server.headers.append({name.lower(): text for name, text in self.headers.items()})
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, int):
            status, answer = reply, {"error": {"message": f"refused {self.headers['Authorization']}"}}
        else:
            message = {"role": "assistant", **(reply if isinstance(reply, dict) else {"content": reply})}
            choice = {"index": 0, "finish_reason": message.pop("finish_reason", "stop"), "message": message}
            usage = {"prompt_tokens": 10, "completion_tokens": 7, "total_tokens": 17}
            status, answer = (
                200,
                {
                    "id": "x",
                    "object": "chat.completion",
                    "created": 0,
                    "model": "m",
                    "choices": [choice],
                    "usage": usage,
                },
            )
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    server = Endpoint()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def calls_the_tool(step):
    """Replies that check `step` and then repeat what the tool said."""
    function = {"name": "verify_one_mathematical_step", "arguments": json.dumps({"proof_step": step})}
    call = {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return [lambda body: body["messages"][-1]["content"] if body["messages"][-1]["role"] == "tool" else dict(call)]


def setup_file(folder, config):
    (folder / "generator.py").write_text(config)
    (folder / "setup.json").write_text('{"generator": "generator.py"}')
    return folder / "setup.json"
