"""Loads `/verify` with 32 clients, alone and beside searches, and compares it with stock Lean in this one run."""

import asyncio
import json
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from material import calculations
from timing import STOCK_CLAIMS, hermes_server, stock_lean

CLIENTS = 32
STEPS = 5_000
SEARCHES = (0, 1, 4)
SEARCH = {"problem": "Count the pens.", "algorithm": "best_of_n", "budget": 8}
TOKENS_A_SECOND = 50  # for each sample of the simulated model


async def post(streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], path: str, body: object) -> bytes:
    """Bare HTTP, since a client library would take more of the machine than the server does."""
    reader, writer = streams
    data = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    writer.write(f"{head}\r\n\r\n".encode() + data)
    return await body_from(reader)


async def body_from(reader: asyncio.StreamReader) -> bytes:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    return await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))


async def endless_model(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Streams true steps, of which some need Lean's slower tactics, until it is left."""

    async def send(**delta: str) -> None:
        writer.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode())
        await writer.drain()
        await asyncio.sleep(1 / TOKENS_A_SECOND)

    with suppress(ConnectionError, asyncio.CancelledError):
        await body_from(reader)
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        await send(reasoning_content="Let me count.")  # or Hermes could not yet tell its steps from its thinking
        while True:
            n = random.randint(2, 9999)
            algebra = f"Expanding the square, we find that (x + {n})^2 = x^2 + {2 * n}x + {n * n} for every x."
            arithmetic = f"Each of the 12 boxes holds {n} pens, so in all there are 12 * {n} = {12 * n} pens."
            for word in [*(algebra if n % 4 == 0 else arithmetic).split(), "\n\n"]:
                await send(content=word + " ")


async def load(port: int, steps: Iterator[tuple[str, int]]) -> tuple[float, list[float]]:
    """Steps a second, and how long each took."""
    waits = []

    async def client() -> None:
        streams = await asyncio.open_connection("127.0.0.1", port)
        for left, right in steps:
            is_true, sent = bool(right % 4), time.perf_counter()
            reply = json.loads(await post(streams, "/verify", {"step": f"{left} = {right + (not is_true)}"}))
            waits.append(time.perf_counter() - sent)
            assert reply["verdict"] == ("correct" if is_true else "incorrect"), reply
        streams[1].close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(waits) / (time.perf_counter() - started), waits


async def measure(stock_rate: float) -> None:
    model, steps = await asyncio.start_server(endless_model, "127.0.0.1", 0), calculations(1)
    url = f"http://127.0.0.1:{model.sockets[0].getsockname()[1]}/v1"
    with hermes_server("--base-url", url, "--model", "endless") as port:
        await load(port, islice(steps, 500))
        searches: list[asyncio.Task[bytes]] = []
        for count in SEARCHES:
            while len(searches) < count:
                streams = await asyncio.open_connection("127.0.0.1", port)
                searches.append(asyncio.create_task(post(streams, "/solve", SEARCH)))
            await asyncio.sleep(3)
            rate, waits = await load(port, islice(steps, STEPS))
            cuts = statistics.quantiles(waits, n=100)
            print(
                f"/verify beside {count} searches: {rate:.0f} steps a second, ratio {rate / stock_rate:.1f}; "
                f"median wait {cuts[49] * 1e3:.0f} ms, 99th percentile {cuts[98] * 1e3:.0f} ms"
            )
        assert all(one.cancel() for one in searches), "a search ended early"


def main() -> None:
    stock_rate = STOCK_CLAIMS / stock_lean(STOCK_CLAIMS, repeats=1)
    print(f"stock lean on one file: {stock_rate:.0f} steps a second")
    asyncio.run(measure(stock_rate))


if __name__ == "__main__":
    main()
