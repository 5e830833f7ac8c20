"""A trained scorer with no language model: a logistic regression on what steps do with the problem's quantities."""

import asyncio
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from hermes_agent.errors import HermesError, first_fault
from hermes_agent.scoring.cues import step_cues
from hermes_agent.scoring.scorer import BatchScorer, Job, Rating, ScoringUsage

WEIGHTS = "hermes_weights.json"


class Weights(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    intercept: float
    cues: dict[str, float]

    @classmethod
    def read(cls, folder: Path) -> "Weights":
        try:
            return cls.model_validate_json((folder / WEIGHTS).read_bytes())
        except ValidationError as error:
            raise HermesError(f"{folder / WEIGHTS}: {first_fault(error)}") from None

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS).write_text(self.model_dump_json(indent=0), encoding="utf-8")

    def chances(self, problem: str, steps: Sequence[str]) -> list[float]:
        odds = (self.intercept + sum(self.cues.get(cue, 0) for cue in cues) for cues in step_cues(problem, steps))
        return [(1 + math.tanh(each / 2)) / 2 for each in odds]


class LinearScorer(BatchScorer):
    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> Sequence[Sequence[Rating]]:
        return await asyncio.to_thread(
            lambda: [self._weights.chances(job.problem, job.steps)[job.start :] for job in jobs]
        )
