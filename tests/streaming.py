"""A scripted OpenAI-compatible server that streams, and counts what it serves."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS = 10


@dataclass
class Says:
    text: str = ""
    thinking: str = ""  # sent first, in `field`
    field: str = "reasoning_content"
    finish_reason: str | None = "stop"  # None: the connection breaks
    has_usage: bool = True
    logprob: float | None = None  # of every token, if they are asked for


@dataclass
class Refuses:
    status: int
    message: str = "refused"
    retry_after: str = "0.01"


def tokens_of(text):
    return re.findall(r"\s*\S+|\s+", text)


class StreamingEndpoint(ThreadingHTTPServer):
    """Use it in a `with`. A reply is a text, a status, `Says`, `Refuses`, or a function of the request that gives one.

    Replies are served in turn. A token is a word, and takes `pause` seconds.
    """

    request_queue_size = 256

    def __init__(self, *replies, pause=0.0, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.replies, self.pause = list(replies), pause
        self.requests, self.paths = [], []
        self.served = self.dropped = self.in_flight = self.most_in_flight = 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Condition()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def settle(self):
        """Waits until no request is being served."""
        with self.lock:
            assert self.lock.wait_for(lambda: not self.in_flight, 10)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        with server.lock:
            reply = server.replies[len(server.requests) % len(server.replies)]
            server.requests.append(body)
            server.paths.append(self.path)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        was_dropped = False
        try:
            self._answer(reply(body) if callable(reply) else reply, body)
        except ConnectionError:
            was_dropped = True
        finally:
            with server.lock:
                server.in_flight -= 1
                server.dropped += was_dropped
                server.lock.notify_all()

    def _answer(self, reply, body):
        reply = Says(reply) if isinstance(reply, str) else Refuses(reply) if isinstance(reply, int) else reply
        if isinstance(reply, Refuses):
            return self._json({"error": {"message": reply.message}}, reply.status, reply.retry_after)
        if isinstance(reply, dict):
            return self._json(reply)
        whole = [(reply.field, token) for token in tokens_of(reply.thinking)]
        whole += [("content", token) for token in tokens_of(reply.text)]
        tokens = whole[: body.get("max_tokens") or body.get("max_completion_tokens")]
        reason = "length" if len(tokens) < len(whole) else reply.finish_reason
        usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": len(tokens)}
        usage = usage | {"total_tokens": sum(usage.values())} if reply.has_usage else None

        def logprobs(count):
            is_offered = body.get("logprobs") and reply.logprob is not None
            return {"content": [{"token": "", "logprob": reply.logprob}] * count} if is_offered else None

        if not body.get("stream"):
            self._make(len(tokens))
            message = {name: "".join(text for at, text in tokens if at == name) for name in ("content", reply.field)}
            choice = {"index": 0, "message": {"role": "assistant", **message}, "logprobs": logprobs(len(tokens))}
            return self._json({"choices": [choice | {"finish_reason": reason}], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b": keep-alive\n\n\n")
        for name, token in tokens:
            self._make(1)
            self._event(choices=[{"index": 0, "delta": {"role": "assistant", name: token}, "logprobs": logprobs(1)}])
        if reason:
            self._event(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
            if body.get("stream_options"):
                self._event(choices=[], usage=usage)
            self.wfile.write(b"data: [DONE]\n\n")

    def _make(self, tokens):
        time.sleep(self.server.pause * tokens)
        with self.server.lock:
            self.server.served += tokens

    def _event(self, **fields):
        self.wfile.write(f"data: {json.dumps(fields, ensure_ascii=False)}\n\n".encode())

    def _json(self, answer, status=200, retry_after="0"):
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
