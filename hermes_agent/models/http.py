"""HTTP for every endpoint: the client, retries, and faults that never show the key."""

import asyncio
import functools
import json
import random
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx2

from hermes_agent.errors import HermesError
from hermes_agent.models.allowance import ALLOWANCE
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.request import Outage, StreamInterrupted

REQUEST_TIMEOUT = 600
CONNECT_TIMEOUT = 10
RETRIES = 2
MAX_RETRY_WAIT = 120
MAX_BODY_BYTES = 64_000_000

# The key, the account, the address or the model's name is at fault, or the server behind a proxy is down.
_OUTAGES = (401, 402, 404, 502, 503)


class Refusal(Exception):
    def __init__(self, response: httpx2.Response, body: bytes) -> None:
        super().__init__(f"HTTP {response.status_code}: {body.decode(errors='replace')}")
        self.status_code = response.status_code
        self.retry_after: str = response.headers.get("retry-after", "")


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def get_timeout(config: ModelConfig) -> float | None:
    timeout: float | None = config.model_args.get("timeout", REQUEST_TIMEOUT)
    return timeout


@asynccontextmanager
async def limit_idle_time(config: ModelConfig) -> AsyncIterator[asyncio.Timeout]:
    """Time out unless the caller reschedules the deadline. Any byte resets the HTTP client's own read timeout."""
    try:
        async with asyncio.timeout(get_timeout(config)) as deadline:
            yield deadline
    except TimeoutError:
        raise httpx2.ReadTimeout("the reply made no progress") from None


def http_client(config: ModelConfig) -> httpx2.AsyncClient:
    """It reads files, so call it in a thread."""
    timeout, key = get_timeout(config), _key(config)
    if not (key.isascii() and key.isprintable()):
        raise HermesError(f"the API key for {address(config)} holds a character that no key can have")
    return httpx2.AsyncClient(
        verify=_tls(),
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=httpx2.Timeout(timeout, connect=min(timeout or CONNECT_TIMEOUT, CONNECT_TIMEOUT)),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        follow_redirects=True,
    )


def post(client: httpx2.AsyncClient, url: str, body: dict[str, Any]) -> AbstractAsyncContextManager[httpx2.Response]:
    ALLOWANCE.get().take_call()
    # In ASCII, since a text may hold half of a surrogate pair.
    return client.stream("POST", url, content=json.dumps(body), headers={"Content-Type": "application/json"})


async def body_of(response: httpx2.Response) -> bytes:
    """Raises a `Refusal` unless the request succeeded."""
    body = bytearray()
    async for part in response.aiter_bytes():
        body += part
        _check_size(len(body))
    if not response.is_success:
        raise Refusal(response, bytes(body))
    return bytes(body)


async def events_of(response: httpx2.Response) -> AsyncGenerator[Any]:
    """The JSON of each server-sent event, and None for `[DONE]`. Comments and keep-alive lines are passed over."""
    rest = b""
    async for part in response.aiter_bytes():
        *lines, rest = (rest + part).split(b"\n")
        _check_size(len(rest))
        for line in lines:
            if line.startswith(b"data:") and (payload := line[5:].strip()):
                yield None if payload == b"[DONE]" else json.loads(payload)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise ValueError(f"its reply is longer than {MAX_BODY_BYTES:,} bytes")


async def with_retries[T](attempt: Callable[[], Awaitable[T]], config: ModelConfig) -> T:
    for failures in range(config.model_args.get("max_retries", RETRIES)):
        try:
            return await attempt()
        except (Refusal, httpx2.TransportError) as error:
            wait = _wait_after(error, failures)
            if wait is None:
                raise
        await asyncio.sleep(wait)
    return await attempt()


def _wait_after(error: Exception, failures: int) -> float | None:
    """Seconds until the next attempt, or None if there should be none."""
    wait: float = min(0.5 * 2**failures, 8) * random.uniform(0.75, 1)
    if not is_transient(error):
        return None
    if isinstance(error, Refusal):
        with suppress(ValueError):
            wait = parsedate_to_datetime(error.retry_after).timestamp() - time.time()
        with suppress(ValueError):
            wait = float(error.retry_after)
    return wait if wait <= MAX_RETRY_WAIT else None


def address(config: ModelConfig | None) -> str:
    parts = urlsplit(config.url) if config and config.url else None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if parts else "the model"


def _key(config: ModelConfig | None) -> str:
    return config.api_key.get_secret_value().strip() if config and config.api_key else ""


def is_outage(error: Exception) -> bool:
    """Whether a request about any other problem would fail in the same way."""
    is_unreachable = "Connect" in type(error).__name__  # in the clients of LangChain's models too
    has_outage_status = getattr(error, "status_code", None) in _OUTAGES or _is_out_of_quota(error)
    return is_unreachable or isinstance(error, Outage) or has_outage_status


def is_transient(error: Exception) -> bool:
    """Whether the same request may succeed later, with no change to the configuration or the account."""
    if isinstance(status := getattr(error, "status_code", None), int):
        return (status >= 500 or status in (408, 409, 429)) and not _is_out_of_quota(error)
    is_network_error = isinstance(error, httpx2.TransportError) or isinstance(error.__cause__, httpx2.TransportError)
    return is_network_error or isinstance(error, StreamInterrupted | ConnectionError | TimeoutError)


def _is_out_of_quota(error: Exception) -> bool:
    """OpenAI reports an empty account with the status of a rate limit."""
    return getattr(error, "status_code", None) == 429 and "insufficient_quota" in str(error)


def describe(error: Exception, config: ModelConfig | None, other_keys: Iterable[str] = ()) -> str:
    """One line that names the cause, and never holds the key."""
    if isinstance(error, HermesError):
        return str(error)
    where, status, kind = address(config), getattr(error, "status_code", None), type(error).__name__
    if status in (401, 403):
        return f"{where} refused the API key (HTTP {status})"
    if "Connect" in kind:
        return f"cannot connect to {where}"
    if "Timeout" in kind:
        return f"{where} did not answer in time"
    cause = str(error)
    for key in filter(None, (_key(config), *other_keys)):
        cause = cause.replace(key, "[key]")
    line = f"{where} failed: {' '.join(cause.split())[:300] or kind}"
    lacks_path = status == 404 and config and not urlsplit(where).path.strip("/")
    return f"{line} (most base URLs end in /v1)" if lacks_path else line
