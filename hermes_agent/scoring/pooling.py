"""A reward model in Qwen's format behind vLLM's `/pooling`."""

import asyncio
import json
from collections.abc import Sequence

import httpx2
from pydantic import SecretStr

from hermes_agent.errors import HermesError
from hermes_agent.models.config import model_config
from hermes_agent.models.http import address, body_of, describe, http_client, limit_idle_time, post, with_retries
from hermes_agent.scoring.layouts import qwen_turns
from hermes_agent.scoring.scorer import CALIBRATED_THRESHOLD, BatchScorer, Job, Rating, ScoringUsage, failed


class PoolingScorer(BatchScorer):
    """`model` is needed only where the server has several."""

    threshold = CALIBRATED_THRESHOLD

    def __init__(
        self, url: str, model: str | None = None, api_key: SecretStr | str | None = None, concurrency: int = 16
    ) -> None:
        self._config = model_config("the scorer", model_path=model or "pooling", base_url=url, api_key=api_key)
        self._url, self._model, self._concurrency = url, {"model": model} if model else {}, concurrency

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[Sequence[Rating]]:
        slots = asyncio.Semaphore(self._concurrency)

        async def one(job: Job) -> Sequence[Rating]:
            try:
                async with slots:
                    return await with_retries(lambda: self._ask(client, job, usage), self._config)
            except Exception as error:
                return failed(job, HermesError(describe(error, self._config)))

        async with await asyncio.to_thread(http_client, self._config) as client:
            return await asyncio.gather(*map(one, jobs))

    async def _ask(self, client: httpx2.AsyncClient, job: Job, usage: ScoringUsage) -> Sequence[Rating]:
        usage.requests += 1
        body = {**self._model, "messages": qwen_turns(job.problem, job.steps), "task": "token_classify"}
        async with limit_idle_time(self._config), post(client, self._url, body) as response:
            text = await body_of(response)
        try:
            answer = json.loads(text)
            scores = [float(right) for _, right in answer["data"][0]["data"]]
            usage.prompt_tokens += (answer.get("usage") or {}).get("prompt_tokens") or 0
        except ValueError, LookupError, TypeError:
            raise HermesError(f"{address(self._config)} did not reply with a pair of scores for each step") from None
        if len(scores) != len(job.steps):
            raise HermesError(f"{address(self._config)} gave {len(scores)} scores for {len(job.steps)} steps")
        return scores[job.start :]
