"""Merges the steps that arrive together, since a trip to Lean costs far more than a step of arithmetic."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from hermes_agent.verify.grammar import Grammar
from hermes_agent.verify.results import StepResult, Verdict
from hermes_agent.verify.steps import Step
from hermes_agent.verify.tool import HermesReasoner

LONGEST_MERGED = 1_000  # characters, with the context
PATIENCE = 0.05  # seconds for which a slow batch holds up the next
THREADS = 16

_Waiting = list[tuple[Step, asyncio.Future[StepResult]]]


class Batcher:
    """A batch leaves when the one before it returns, so a lone step never waits for company."""

    def __init__(self, verifier: HermesReasoner) -> None:
        # A model takes minutes, so it is asked about one step at a time, and only after the grammar.
        self._translator = verifier if "translate" in verifier.graph.nodes else None
        remembers = "recall" in verifier.graph.nodes and not self._translator
        self._grammar = verifier if remembers else Grammar(verifier.scheduler)
        self._threads = ThreadPoolExecutor(THREADS, "hermes-verify")  # not the loop's, which searches can fill
        self._waiting: _Waiting = []
        self._sender: asyncio.Task[None] | None = None

    async def check(self, step: Step) -> StepResult:
        if len(step.text) + sum(map(len, step.passages)) > LONGEST_MERGED:
            [result] = await self._run([step])
        else:
            future = asyncio.get_running_loop().create_future()
            self._waiting.append((step, future))
            if self._sender is None or self._sender.done():
                self._sender = asyncio.create_task(self._send())
            result = await future
        if self._translator and result.verdict is Verdict.UNDECIDED:
            [result] = await self._translator.acheck([step])
        return result

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _send(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            running = self._run([step for step, _ in batch])
            running.add_done_callback(partial(_deliver, batch))
            await asyncio.wait([running], timeout=PATIENCE)

    def _run(self, steps: list[Step]) -> asyncio.Future[list[StepResult]]:
        return asyncio.wrap_future(self._threads.submit(self._grammar.check, steps))


def _deliver(batch: _Waiting, running: asyncio.Future[list[StepResult]]) -> None:
    for at, (_, future) in enumerate(batch):
        if future.done():  # its client has left
            continue
        if running.cancelled():
            future.cancel()
        elif error := running.exception():
            future.set_exception(error)
        else:
            future.set_result(running.result()[at])
