"""The process reward tool: a score for each step of a solution."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from langchain_core.tools import ArgsSchema, BaseTool
from pydantic import BaseModel, ConfigDict, Field, field_validator

from hermes_agent.blocking import run_to_end
from hermes_agent.scoring.loading import load_scorer
from hermes_agent.scoring.scorer import BatchScorer, PlainScorer, Scorer
from hermes_agent.scoring.session import ScoringSession, StepScore
from hermes_agent.tasks.domain import Verifier
from hermes_agent.verify.solutions import Solution
from hermes_agent.verify.tool import HermesReasoner


class ScoreInput(BaseModel):
    steps: list[str] = Field(description="The steps of one solution, in order.")
    problem: str = Field("", description="The problem that they solve.")


class ProcessRewardTool(BaseTool):
    """A step that Lean refutes scores 0. Any other has the scorer's score: a true calculation may be the wrong one."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    name: str = "score_reasoning_steps"
    description: str = (
        "Scores each step of a mathematical solution from 0 (wrong) to 1, or null if it cannot be judged."
    )
    args_schema: ArgsSchema | None = ScoreInput

    scorer: Scorer | None = Field(None, exclude=True)
    verifier: Verifier | None = Field(default_factory=HermesReasoner, exclude=True)
    threshold: float | None = Field(None, ge=0, le=1)  # a step under it counts as wrong; by default the scorer's own

    def __init__(self, scorer: Scorer | str | os.PathLike[str] | None = None, **settings: Any) -> None:
        super().__init__(scorer=scorer, **settings)
        if "threshold" not in settings:
            self.threshold = getattr(self.scorer, "threshold", None)

    @cached_property
    def batch_scorer(self) -> BatchScorer | None:
        return self.scorer if self.scorer is None or isinstance(self.scorer, BatchScorer) else PlainScorer(self.scorer)

    @field_validator("scorer", mode="before")
    @classmethod
    def _load(cls, scorer: Any) -> Any:
        return load_scorer(scorer) if isinstance(scorer, str | os.PathLike) else scorer

    def session(self) -> ScoringSession:
        """For solutions that grow, or share their first steps."""
        return ScoringSession(self.batch_scorer, self.verifier)

    def score(self, solutions: Sequence[Solution]) -> list[list[StepScore]]:
        """Scores many solutions in one batch."""
        return run_to_end(self.session().score(solutions))

    def _run(self, steps: list[str], problem: str = "") -> list[dict[str, Any]]:
        return run_to_end(self._arun(steps, problem))

    async def _arun(self, steps: list[str], problem: str = "") -> list[dict[str, Any]]:
        [scores] = await self.session().score([Solution(steps, problem)])
        return [step.to_json() for step in scores]
