"""Endpoints that stall, that never close a stream, or that report usage and errors in their own way."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import hermes
from langchain_openai import ChatOpenAI
from streaming import Refuses, StreamingEndpoint
from test_sampling import at, sampled, streamed


def format_event(content=None, finish_reason=None):
    choice = {"index": 0, "delta": {"content": content}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice]})}\n\n"


@contextmanager
def serve_endlessly(parts, filler="", content_type="text/event-stream", interval=0.02):
    """Send `parts`, and then `filler` until the client disconnects."""
    is_closed = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode())
            remaining = iter(parts)
            with suppress(ConnectionError):
                while not is_closed.wait(interval):
                    self.wfile.write(next(remaining, filler).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            is_closed.set()
            server.shutdown()


@pytest.mark.parametrize("filler", [": keep-alive\n\n", format_event("")])
@pytest.mark.parametrize("parts", [[], [format_event("Six")]])
def test_a_stream_without_progress_times_out(parts, filler):
    with serve_endlessly(parts, filler) as server:
        sample = streamed(at(server, timeout=0.3, max_retries=0))
    assert "did not answer in time" in sample.fault and sample.is_transient


def test_a_body_of_blank_lines_times_out():
    with serve_endlessly([], "\n", "application/json") as server:
        assert "did not answer in time" in sampled(at(server, timeout=0.3, max_retries=0)).fault


def test_a_stream_that_makes_progress_may_outlast_the_timeout():
    with serve_endlessly([*[format_event("a")] * 30, "data: [DONE]\n\n"], interval=0.05) as server:
        sample = streamed(at(server, timeout=1))
    assert (sample.text, sample.fault) == ("a" * 30, "")


@pytest.mark.parametrize("ending", ["data: [DONE]\n\n", format_event(finish_reason="stop")])
def test_a_stream_that_stays_open_after_its_end_is_closed(ending):
    with serve_endlessly([format_event("42"), ending], ": keep-alive\n\n") as server:
        sample = streamed(at(server))
    assert (sample.text, sample.fault, sample.is_cut_off) == ("42", "", False)


def test_surrogates_are_joined_or_replaced():
    parts = [*map(format_event, ["A \ud83d", "\ude00 B \ud800", " C"]), "data: [DONE]\n\n"]
    with serve_endlessly(parts) as server:
        assert streamed(at(server)).text == "A 😀 B \ufffd C"


def test_solve_writes_json_and_html_despite_a_lone_surrogate(endpoint, tmp_path):
    endpoint.replies, page = ["It is \ud800.\n\nThe answer is: 42"], tmp_path / "page.html"
    run = hermes("solve", "?", "--model", "m", "--base-url", endpoint.url, "--json", "--html", page)
    assert json.loads(run.stdout)["answer"] == "42" and "\ufffd" in page.read_text()


def test_thinking_that_is_counted_only_in_the_total_is_counted():
    choice = {"index": 0, "message": {"role": "assistant", "content": "42"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    with StreamingEndpoint({"choices": [choice], "usage": usage}) as server:
        for model in (at(server), ChatOpenAI(model="m", base_url=server.url, api_key="none")):
            assert sampled(model).completion_tokens == 502


@pytest.mark.parametrize(
    ("message", "expected"), [("insufficient_quota", (1, True, False)), ("slow", (3, False, True))]
)
def test_an_empty_account_is_no_rate_limit(message, expected):
    with StreamingEndpoint(Refuses(429, message)) as server:
        sample = sampled(at(server))
    assert (len(server.requests), sample.is_outage, sample.is_transient) == expected
