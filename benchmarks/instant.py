"""An endpoint that answers at once, with one word in each chunk."""

import json
import multiprocessing
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_: object) -> None:
        pass  # a search drops the requests that it no longer needs


@contextmanager
def instant_model(reply_to: Callable[[dict[str, Any]], str]) -> Iterator[str]:
    """Gives its URL. It has a process of its own, so that it takes no turns with the Python that is timed."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            words = re.findall(r"\s*\S+", reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            events: list[object] = [{"choices": [{"delta": {"content": word}}]} for word in words]
            usage = {"prompt_tokens": 1, "completion_tokens": len(words)}
            events.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            process.kill()
