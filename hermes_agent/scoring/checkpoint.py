"""A trained reward model in this process."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import Future

import torch
from transformers import AutoConfig

from hermes_agent.errors import HermesError
from hermes_agent.models.local.loading import CACHE_MEGABYTES, context_length, load_tokenizer, loading
from hermes_agent.models.local.runner import PlainRunner, Task, runner_for
from hermes_agent.scoring.families import file_of, layout_of, load_model
from hermes_agent.scoring.layouts import lay_out, sign_tokens
from hermes_agent.scoring.manifest import MANIFEST, Manifest
from hermes_agent.scoring.scorer import CALIBRATED_THRESHOLD, BatchScorer, Job, Rating, ScoringUsage


class CheckpointScorer(BatchScorer):
    """`name` is a folder or a name on the hub. `allow_pickle` admits weights that are not safetensors."""

    def __init__(
        self,
        name: str | os.PathLike[str],
        layout: str | None = None,
        allow_pickle: bool = False,
        cache_megabytes: int = CACHE_MEGABYTES,
    ) -> None:
        name = os.path.expanduser(name)
        with loading(f"the scorer {name}"):
            config, self._tokenizer = AutoConfig.from_pretrained(name, trust_remote_code=False), load_tokenizer(name)
            saved = Manifest.read(file) if (file := file_of(name, MANIFEST)) else None
            layout = layout or (saved.layout if saved else layout_of(name, config, self._tokenizer))
            self.manifest = Manifest.model_validate({**dict(saved or ()), "layout": layout})
            model = load_model(name, layout, allow_pickle)
            self.runner = PlainRunner(model) if layout == "outcome" else runner_for(model, cache_megabytes)
        self._context, self._signs = context_length(config), sign_tokens(self._tokenizer, layout)
        self.scores_outcomes = self.manifest.scores_outcomes or layout == "outcome"
        self.threshold, self.is_calibrated = self.manifest.threshold, self.manifest.calibration is not None
        if self.threshold is None and (self.is_calibrated or not self.scores_outcomes):
            self.threshold = CALIBRATED_THRESHOLD

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[Rating]]:
        readings = await asyncio.to_thread(lambda: [self._reading(job) for job in jobs])
        started = [reading for reading in readings if reading.reads]
        self.runner.submit(*started)
        try:
            await asyncio.gather(*(asyncio.wrap_future(reading.ended) for reading in started))
        finally:
            for reading in started:
                reading.is_cancelled = True
        return [
            [
                *map(self._calibrated, reading.scores),
                *[reading.fault] * (len(job.steps) - job.start - len(reading.scores)),
            ]
            for job, reading in zip(jobs, readings, strict=True)
        ]

    def _reading(self, job: Job) -> "_Reading":
        tokens, ends = lay_out(self._tokenizer, job.problem, job.steps, self.manifest.layout)
        reads = [end for end in ends[job.start :] if end < self._context]
        too_long = HermesError(f"the solution has {len(tokens):,} tokens, and the scorer reads {self._context:,}")
        return _Reading(tokens[: max(reads, default=0) + 1], reads, self._signs, too_long)

    def _calibrated(self, score: float) -> float:
        return self.manifest.calibration(score) if self.manifest.calibration else score


class _Reading(Task):
    def __init__(self, tokens: list[int], reads: list[int], signs: list[int], fault: Exception) -> None:
        super().__init__(tokens, reads)
        self.scores: list[float] = []
        self.fault = fault  # of the steps that get no score
        self.ended: Future[None] = Future()
        self.ended.set_running_or_notify_cancel()
        self._signs = signs

    def take(self, logits: torch.Tensor) -> None:
        """Classes run from wrong to right, so a neutral one in the middle counts half."""
        logits = logits[self._signs] if self._signs else logits
        chance = logits.sigmoid() if len(logits) == 1 else logits.softmax(0) @ torch.linspace(0, 1, len(logits))
        self.scores.append(float(chance.clamp(max=1)))

    def end(self, error: Exception | None) -> None:
        self.fault = error or self.fault
        self.ended.set_result(None)
