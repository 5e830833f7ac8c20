"""A language model as the judge of each step."""

import asyncio
import json
import math
import re
from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage

from hermes_agent import paths
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model, as_config
from hermes_agent.models.sampling import Sample, Sampler, sampler
from hermes_agent.scoring.scorer import BatchScorer, Job, Rating, ScoringUsage

YES, UNSURE, NO = 0.9, 0.5, 0.1

_WORDS = {"yes": YES, "correct": YES, "right": YES, "unsure": UNSURE, "no": NO, "incorrect": NO, "wrong": NO}
_ANY_WORD = "|".join(_WORDS)
_OPENS = re.compile(
    r"\W*(?:(?:answer|verdict)\W+)?(yes|no|unsure|(?:in)?correct)[*_\"']*(?:[.,:;!\n]| [-–—])", re.IGNORECASE
)
_ENDS = re.compile(rf"(?:^|[.:?!\n{{]|\b(?:is|so)\b)[\s*_\"',]*({_ANY_WORD})\W*$", re.IGNORECASE)


class JudgeScorer(BatchScorer):
    """One request for each step. `max_tokens` leaves room for a model that thinks."""

    threshold = UNSURE

    def __init__(
        self, model: Model = None, prompt: str | None = None, concurrency: int = 16, max_tokens: int = 2048
    ) -> None:
        self._model = model if isinstance(model, BaseChatModel) else as_config(model)
        self._prompt, self._concurrency, self._max_tokens = prompt or paths.prompt("judge"), concurrency, max_tokens

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[Rating]]:
        async with sampler(self._model, self._concurrency) as judge, asyncio.TaskGroup() as group:
            asked = [
                [group.create_task(self._ask(judge, job, at, usage)) for at in range(job.start, len(job.steps))]
                for job in jobs
            ]
        return [[task.result() for task in row] for row in asked]

    async def _ask(self, judge: Sampler, job: Job, at: int, usage: ScoringUsage) -> Rating:
        # As JSON, no step can pass for the end of the material.
        material = {"problem": job.problem, "earlier_steps": job.steps[:at], "step": job.steps[at]}
        messages = [SystemMessage(self._prompt), HumanMessage(json.dumps(material, ensure_ascii=False))]
        sample = Sample()
        try:
            async with judge.stream(messages, 0, self._max_tokens, until=_end_of_lecture, logprobs=True) as stream:
                sample = stream.sample
                async for _ in stream:
                    pass
        finally:
            usage.spend(sample.requests, sample.prompt_tokens, sample.completion_tokens)
            usage.is_estimate |= sample.is_estimate
        return _rating(sample)


def _end_of_lecture(text: str) -> int | None:
    """A judge that gives its word and then explains it is cut short."""
    opening = _OPENS.match(text)
    return opening.end() if opening and text[opening.end() :].strip() else None


def _rating(sample: Sample) -> Rating:
    if sample.fault:
        return HermesError(f"the judge: {sample.fault}")
    opening = _OPENS.match(f"{sample.text}\n")
    word = opening or (None if sample.is_cut_off else _ENDS.search(sample.text[-200:]))
    if not word:
        return HermesError(f"the judge said neither Yes nor No: {sample.text[:80]!r}")
    score = _WORDS[word[1].lower()]
    if score == UNSURE or word.start(1) or not opening or sample.thinking or not sample.logprobs:
        return score
    # The word was the first token, so its probability says how sure the judge is.
    sureness = 0.49 * min(math.exp(sample.logprobs[0]), 1)
    return UNSURE + sureness if score == YES else UNSURE - sureness
