"""Decides who may ask, before a request's body is read."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hermes_agent.serve.limits import Refusal
from hermes_agent.serve.responses import fault_response

# These hold nothing of anyone's, and a browser cannot send a token to open them.
_PUBLIC = re.compile(r"/|/health|/docs|/openapi\.json|/docs/files/[\w.-]+")
_HOST = re.compile(r"\[([0-9a-f:.]+)\](?::[0-9]+)?|([^:]+)(?::[0-9]+)?")
_ALWAYS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, body_bytes: int) -> None:
        self._app, self._token, self._body_bytes = app, token, body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_ALWAYS]
            await send(message)

        try:
            self._admit(scope, Headers(scope=scope))
        except Refusal as refusal:
            return await fault_response(refusal)(scope, receive, send_with_headers)
        await self._app(scope, receive, send_with_headers)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        if not self._token:
            # Another site can point its own name at this machine, but cannot make a browser send one of these names.
            name, (address, port) = _HOST.fullmatch(host), scope.get("server") or ("", None)
            if not (name and is_loopback(name[1] or name[2]) and (port is None or is_loopback(address))):
                raise Refusal(403, "with no token, this server answers only as localhost, 127.0.0.1 or [::1]")
        if scope["method"] in ("GET", "HEAD") and _PUBLIC.fullmatch(scope["path"]):
            return
        is_own = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
        if not is_own or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise Refusal(403, "requests from other sites are refused")
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self._token.encode()):
                raise Refusal(401, "this server needs its token, as `Authorization: Bearer TOKEN`")
        if int(headers.get("content-length", 0)) > self._body_bytes:
            raise Refusal(413, f"the body may have at most {self._body_bytes:,} bytes")
        # No form can send this type, and no other site's script may without asking.
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and kind != "application/json":
            raise Refusal(415, "send the body with `Content-Type: application/json`")
