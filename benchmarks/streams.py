"""Measures the CPU that 100 streams at once cost the sampler and ChatOpenAI, against a server in another process."""

import asyncio
import json
import multiprocessing
import socket
import time
from collections.abc import Awaitable, Callable

from langchain_core.messages import HumanMessage

from hermes_agent import ModelConfig
from hermes_agent.models.chat import chat_model
from hermes_agent.models.config import model_config
from hermes_agent.models.sampling import sampler

STREAMS, CHUNKS, PAUSE = 100, 200, 0.04
ASK = [HumanMessage("What is 6 times 7?")]


def serve(listener: socket.socket) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"}")
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
        for reason in [None] * (CHUNKS - 1) + ["stop"]:
            choice = {"index": 0, "delta": {"role": "assistant", "content": " word"}, "finish_reason": reason}
            writer.write(f"data: {json.dumps({'id': 'x', 'model': 'm', 'choices': [choice]})}\n\n".encode())
            await asyncio.sleep(PAUSE)
        writer.write(b"data: [DONE]\n\n")
        writer.close()

    async def run() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=STREAMS)).serve_forever()

    asyncio.run(run())


async def microseconds_a_chunk(read: Callable[[], Awaitable[str]]) -> float:
    started = time.process_time()
    texts = await asyncio.gather(*(read() for _ in range(STREAMS)))
    assert all(len(text.split()) == CHUNKS for text in texts)
    return (time.process_time() - started) / STREAMS / CHUNKS * 1e6


async def measure(config: ModelConfig) -> None:
    chat = chat_model(config).model_copy(update={"disable_streaming": False})

    async def ours() -> str:
        async with model.stream(ASK) as stream:
            return "".join([delta.text async for delta in stream])

    async def theirs() -> str:
        return "".join([chunk.text async for chunk in chat.astream(ASK)])

    async with sampler(config, STREAMS) as model:
        own, other = await microseconds_a_chunk(ours), await microseconds_a_chunk(theirs)
    print(f"CPU for a chunk: {own:.0f} µs, and {other:.0f} µs with ChatOpenAI: {other / own:.1f} times less")
    started = time.process_time()
    for _ in range(100):
        async with sampler(config, STREAMS):
            pass
    print(f"CPU to open a sampler: {(time.process_time() - started) * 10:.2f} ms")


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as listening:
        multiprocessing.Process(target=serve, args=(listening,), daemon=True).start()
        asyncio.run(measure(model_config(model_path="m", base_url=f"http://127.0.0.1:{listening.getsockname()[1]}/v1")))
