"""Runs one model for many callers. All that are waiting share each forward pass, and may join or leave between two."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from hermes_agent.models.local.cache import PrefixCache, shared_length
from hermes_agent.models.local.kernels import ATTENTION, BATCHED_TYPES, Span, empty_states

MAX_SEQUENCES = 32
MAX_RUNNING_BYTES = 4 * 2**30  # past this, new sequences wait
TOKENS_IN_A_PASS = 512
GROWTH = 128
WORTH_WAITING_FOR = 16  # tokens that another sequence is about to compute


class Task(ABC):
    """A sequence, and the positions at which the model's output is wanted."""

    def __init__(self, tokens: list[int], reads: list[int]) -> None:
        self.tokens, self.reads = tokens, deque(reads)
        self.max_tokens = 0  # that it may add
        self.is_cancelled = False

    @abstractmethod
    def take(self, logits: Tensor) -> None:
        """Gets the output at one position. It may add a token, and a position to read."""

    @abstractmethod
    def end(self, error: Exception | None) -> None: ...


class Runner(ABC):
    def __init__(self) -> None:
        self._waiting: deque[Any] = deque()
        self._thread, self._lock, self._is_busy = ThreadPoolExecutor(1, "hermes-model"), threading.Lock(), False

    def submit(self, *tasks: Task) -> None:
        with self._lock:
            self._waiting += tasks
            if not self._is_busy:
                self._is_busy = True
                self._thread.submit(self._work)

    def _work(self) -> None:
        with torch.inference_mode():
            while self._is_busy_still():
                self._drain()

    def _is_busy_still(self) -> bool:
        with self._lock:
            self._is_busy = bool(self._waiting)
            return self._is_busy

    @abstractmethod
    def _drain(self) -> None:
        """Takes at least one waiting task, and ends all that it takes. It never raises."""


@dataclass(slots=True, eq=False)
class _Running:
    task: Task
    states: Tensor
    done: int  # tokens that have their states
    is_prompt_cached: bool = False


class BatchRunner(Runner):
    def __init__(self, model: Any, cache_megabytes: int) -> None:
        super().__init__()
        model.set_attn_implementation(ATTENTION)
        self.cache = PrefixCache(cache_megabytes * 2**20)
        self.tokens_computed = 0
        self._model, self._running = model, list[_Running]()

    def _drain(self) -> None:
        try:
            while self._admit():
                self._forward()
                self._retire()
        except Exception as error:
            while self._running:
                self._running.pop().task.end(error)

    def _admit(self) -> bool:
        deferred = []
        while self._waiting and self._has_room():
            task = self._waiting.popleft()
            if task.is_cancelled:
                continue
            context = task.tokens[: task.reads[0]]
            known = self.cache.find(context)
            done = sum(piece.shape[-2] for piece in known)
            coming = (
                shared_length(context, other.task.tokens) for other in self._running if not other.is_prompt_cached
            )
            if self.cache.max_bytes and max(coming, default=0) >= done + WORTH_WAITING_FOR:
                deferred.append(task)
                continue
            self._running.append(running := _Running(task, torch.empty(0), done))
            running.states = self._joined(known, len(task.tokens))
        self._waiting.extendleft(reversed(deferred))
        return bool(self._running)

    def _has_room(self) -> bool:
        size = sum(running.states.nbytes for running in self._running)
        unread = sum(len(running.task.tokens) - running.done for running in self._running)
        return len(self._running) < MAX_SEQUENCES and size < MAX_RUNNING_BYTES and unread < TOKENS_IN_A_PASS

    def _joined(self, pieces: list[Tensor], tokens: int) -> Tensor:
        states, at = empty_states(self._model, tokens + GROWTH), 0
        for piece in pieces:
            states[..., at : at + piece.shape[-2], :] = piece
            at += piece.shape[-2]
        return states

    def _forward(self) -> None:
        tokens, positions, spans, rows, readers = list[int](), list[int](), [], [], []
        for running in self._running:
            task, start = running.task, running.done
            # A prompt ends in a pass of its own, so that it rounds the same way when the rest comes from the cache.
            last = max(len(task.tokens) - bool(task.max_tokens), start + 1)
            end = running.done = min(last, start + TOKENS_IN_A_PASS)
            if end > running.states.shape[-2]:
                running.states = self._joined([running.states], end)
            while task.reads and task.reads[0] < end:
                rows.append(len(tokens) + task.reads.popleft() - start)
                readers.append(task)
            spans.append(Span(running.states, start, end))
            tokens += task.tokens[start:end]
            positions += range(start, end)
        position_ids = torch.tensor([positions], device=self._model.device)
        logits = _logits(self._model, tokens, rows, position_ids=position_ids, spans=spans)
        self.tokens_computed += len(tokens)
        for task, row in zip(readers, logits, strict=True):
            task.take(row)

    def _retire(self) -> None:
        for running in list(self._running):
            task = running.task
            is_over = task.is_cancelled or not task.reads
            if is_over or (not running.is_prompt_cached and running.done >= len(task.tokens) - 1):
                self.cache.add(task.tokens[: running.done], running.states)
                running.is_prompt_cached = True
            if is_over:
                self._running.remove(running)
                task.end(None)


class PlainRunner(Runner):
    """For any other architecture: one sequence at a time, as transformers runs it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self._model = model

    def _drain(self) -> None:
        task = self._waiting.popleft()
        try:
            if not task.is_cancelled:
                (self._generate if task.max_tokens else self._read)(task)
        except Exception as error:
            task.end(error)
        else:
            task.end(None)

    def _read(self, task: Task) -> None:
        for row in _logits(self._model, task.tokens, list(task.reads)):
            task.take(row)

    def _generate(self, task: Task) -> None:
        def choose(_: Tensor, logits: Tensor) -> Tensor:
            task.reads.clear()
            task.take(logits[0].float().cpu())
            return torch.zeros_like(logits).index_fill(1, prompt.new_tensor(task.tokens[-1:]), 1)

        prompt = torch.tensor([task.tokens], device=self._model.device)
        self._model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=task.max_tokens,
            do_sample=False,
            logits_processor=[choose],
            stopping_criteria=[lambda *_, **__: task.is_cancelled or not task.reads],
        )


def _logits(model: Any, tokens: list[int], rows: list[int], **inputs: Any) -> Tensor:
    ids = torch.tensor([tokens], device=model.device)
    kept = ids.new_tensor(rows or [0])
    if model.can_generate():  # logits over a whole vocabulary are dear
        inputs["logits_to_keep"] = kept
    logits: Tensor = model(ids, use_cache=False, **inputs).logits[0]
    if logits.ndim == 1:  # a sequence classifier has one output, whatever the position
        logits = logits[None]
    elif not model.can_generate():
        logits = logits[kept]
    return logits[: len(rows)].float().cpu()


def runner_for(model: Any, cache_megabytes: int) -> Runner:
    return BatchRunner(model, cache_megabytes) if model.config.model_type in BATCHED_TYPES else PlainRunner(model)
