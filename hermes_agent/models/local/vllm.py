"""vLLM's engine in this process. It batches, and caches prefixes, by itself."""

import functools
import itertools
import json
from typing import Any

from vllm import EngineArgs, LLMEngine, SamplingParams  # type: ignore[import-not-found]

from hermes_agent.models.local.generation import Generation, Generator
from hermes_agent.models.local.loading import load_tokenizer
from hermes_agent.models.local.runner import Runner


class VllmRunner(Runner):
    def __init__(self, engine: Any) -> None:
        super().__init__()
        self._engine, self._names = engine, map(str, itertools.count())
        self._running: dict[str, Generation] = {}

    def _drain(self) -> None:
        try:
            while self._waiting or self._running:
                while self._waiting:
                    self._add(self._waiting.popleft())
                self._step()
        except Exception as error:
            while self._running:
                self._running.popitem()[1].end(error)

    def _add(self, task: Generation) -> None:
        name, settings = next(self._names), task.settings.model_dump(include={"temperature", "top_p", "top_k", "seed"})
        self._running[name] = task
        sampling = SamplingParams(**settings, max_tokens=task.max_tokens, logprobs=0)
        self._engine.add_request(name, {"prompt_token_ids": list(task.tokens)}, sampling)

    def _step(self) -> None:
        for output in self._engine.step():
            if task := self._running.get(output.request_id):
                made = output.outputs[0]
                for at in range(len(task.tokens) - task.prompt_tokens, len(made.token_ids)):
                    task.accept(made.token_ids[at], made.logprobs[at][made.token_ids[at]].logprob)
                if output.finished:
                    self._running.pop(output.request_id).end(None)
        for name in [name for name, task in self._running.items() if task.is_cancelled]:
            self._engine.abort_request([name])
            del self._running[name]


@functools.lru_cache(maxsize=1)
def load_vllm(name: str, arguments: str) -> Generator:
    """`arguments` is JSON, so that it can key the cache."""
    settings = {"enable_prefix_caching": True, "load_format": "safetensors", **json.loads(arguments)}
    engine = LLMEngine.from_engine_args(EngineArgs(model=name, **settings))
    return Generator(name, load_tokenizer(name), VllmRunner(engine), engine.model_config.max_model_len)
