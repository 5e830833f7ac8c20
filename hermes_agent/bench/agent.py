"""The paper's own method: agents that call the checker as a tool, and a vote on their answers."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, cast

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage

from hermes_agent import paths
from hermes_agent.models.chat import chat_model
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.dialects import count_completion_tokens
from hermes_agent.models.http import describe, http_client, is_outage
from hermes_agent.models.request import DEFAULT_TEMPERATURE
from hermes_agent.search import HermesEngine, SearchConfig
from hermes_agent.search.ballot import Ballot
from hermes_agent.search.engine import Outcome
from hermes_agent.search.results import Chain, ChainStep, Limit, SearchFailed, SearchResult, Stats, estimate_confidence
from hermes_agent.tasks.answers import extract_answer
from hermes_agent.tasks.domain import Domain
from hermes_agent.verify.tool import HermesReasoner
from hermes_agent.verify.tool_calls import MAX_MODEL_CALLS, ToolCallRecovery

Handler = Callable[[Any], Awaitable[Any]]


async def solve_each(
    engine: HermesEngine, problems: Sequence[str], config: SearchConfig
) -> AsyncGenerator[tuple[int, Outcome]]:
    """Like `HermesEngine.solve_each`, with `config.budget` agents for each problem."""
    places = asyncio.Semaphore(max(config.concurrency // config.budget, 1))
    requests = asyncio.Semaphore(config.concurrency)

    async def solve(index: int) -> tuple[int, Outcome]:
        async with places:
            return index, await _solve(engine, models, problems[index], config, _Meter(config, requests))

    # The tool never raises, so without Lean the agents would be measured unaided.
    await asyncio.to_thread(cast(HermesReasoner, engine.prm.verifier).scheduler.start)
    async with AsyncExitStack() as stack:
        models = await _models(engine.generator, config, stack)
        tasks = [asyncio.create_task(solve(index)) for index in range(len(problems))]
        try:
            for next_done in asyncio.as_completed(tasks):
                yield await next_done
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _models(
    model: ModelConfig | BaseChatModel, config: SearchConfig, stack: AsyncExitStack
) -> list[BaseChatModel]:
    """One for each agent. A lone agent is greedy, like the one chain that it is compared with."""
    if isinstance(model, BaseChatModel):
        return [model] * config.budget
    temperature = model.model_args.get("temperature", DEFAULT_TEMPERATURE) if config.budget > 1 else 0.0
    asked = config.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
    arguments = model.model_args | {"temperature": temperature} | asked
    seeds = [{} if arguments.get("seed") is None else {"seed": arguments["seed"] + at} for at in range(config.budget)]
    # LangChain's own client is shared by all event loops, and its connections belong to one.
    client = {"http_async_client": await stack.enter_async_context(http_client(model))} if model.url else {}
    return [chat_model(model.model_copy(update={"model_args": arguments | seed}), **client) for seed in seeds]


class _Meter(AgentMiddleware[Any, Any]):
    """Counts what the agents on one problem spend, and holds them to the limits."""

    def __init__(self, config: SearchConfig, requests: asyncio.Semaphore) -> None:
        self.stats, self._config, self._requests = Stats(), config, requests
        self.stopped_by: Limit | None = None

    async def awrap_model_call(self, request: Any, handler: Handler) -> Any:
        async with self._requests:
            if limit := self._limit_reached(request.messages):
                self.stopped_by = limit
                return AIMessage("")
            self.stats.requests += 1
            response = await handler(request)
        usage = response.result[0].usage_metadata or {}
        self.stats.prompt_tokens += usage.get("input_tokens", 0)
        self.stats.completion_tokens += count_completion_tokens(
            usage.get("input_tokens", 0), usage.get("output_tokens", 0), usage.get("total_tokens")
        )
        self.stats.tokens_are_estimated |= not usage
        return response

    async def awrap_tool_call(self, request: Any, handler: Handler) -> Any:
        message = await handler(request)
        checked = message.artifact or {}
        self.stats.checker_prompt_tokens += checked.get("prompt_tokens", 0)
        self.stats.checker_completion_tokens += checked.get("completion_tokens", 0)
        self.stats.scorer_prompt_tokens = self.stats.checker_prompt_tokens
        self.stats.scorer_completion_tokens = self.stats.checker_completion_tokens
        return message

    def _limit_reached(self, messages: Sequence[object]) -> Limit | None:
        calls, tokens = self._config.call_limit, self._config.token_limit
        if tokens and self.stats.completion_tokens >= tokens:
            return "tokens"
        turns = sum(isinstance(message, AIMessage) for message in messages)
        return "calls" if turns >= MAX_MODEL_CALLS or (calls and self.stats.requests >= calls) else None


async def _solve(
    engine: HermesEngine, models: Sequence[BaseChatModel], problem: str, config: SearchConfig, meter: _Meter
) -> Outcome:
    tool, started = cast(HermesReasoner, engine.prm.verifier), time.monotonic()
    prompt, chains, faults = config.system_prompt or paths.prompt("agent"), list[Chain](), list[Exception]()

    async def run(model: BaseChatModel) -> None:
        agent: Any = create_agent(model, [tool], system_prompt=prompt, middleware=[ToolCallRecovery(), meter])
        try:
            state = await agent.ainvoke({"messages": [HumanMessage(problem)]}, {"recursion_limit": 4 * MAX_MODEL_CALLS})
        except Exception as error:
            faults.append(error)
        else:
            last = state["messages"][-1]
            answer = extract_answer(last.text, last.response_metadata.get("finish_reason") == "length")
            chains.append(Chain(steps=[ChainStep(text=last.text)], answer=answer))

    with suppress(TimeoutError):
        async with asyncio.timeout(config.time_limit):
            await asyncio.gather(*map(run, models))
    meter.stats.wall_time_seconds = time.monotonic() - started
    source = engine.generator if isinstance(engine.generator, ModelConfig) else None
    notes = [describe(fault, source) for fault in faults[:1]]
    if len(faults) == len(models):
        return SearchFailed(notes[0], meter.stats, is_outage(faults[0]))
    best, votes = await _vote(chains, engine.domain)
    return SearchResult(
        answer=best.answer,
        confidence=estimate_confidence(votes, len(models)),
        best_chain=best,
        all_chains=chains,
        stats=meter.stats,
        stopped_by="time" if len(chains) + len(faults) < len(models) else meter.stopped_by,
        notes=notes,
    )


async def _vote(chains: Sequence[Chain], domain: Domain) -> tuple[Chain, int]:
    """A tie goes to the answer that came first."""
    ballot, groups = Ballot(domain), defaultdict[str, list[Chain]](list)
    for chain in chains:
        if chain.answer:
            groups[await ballot.admit(chain.answer, domain.unit(chain.steps[0].text, False))].append(chain)
    if not groups:
        return next(iter(chains), Chain(steps=[])), 0
    largest = max(groups.values(), key=len)
    return largest[0], len(largest)
