"""The settings of one search."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_serializer, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from hermes_agent.errors import HermesError, first_fault

MAX_BUDGET = 1024
BUDGETS = {"low": 4, "medium": 8, "high": 32}

Aggregate = Literal["product", "min", "mean", "last"]
Vote = Literal["plain", "weighted", "reranked", "argmax"]


class SearchAlgorithm(StrEnum):
    AUTO = "auto"
    GREEDY = "greedy"
    BEST_OF_N = "best_of_n"
    MAJORITY = "majority"
    BEAM = "beam"
    MCTS = "mcts"
    BACKTRACKING = "backtracking"
    REBASE = "rebase"


class SearchConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # A policy of your own is given as its class, so no JSON can name code to run.
    algorithm: SearchAlgorithm | SkipJsonSchema[type] = SearchAlgorithm.AUTO
    effort: Literal["low", "medium", "high"] = Field(default="medium", description="A budget of 4, 8 or 32.")
    budget: int = Field(
        default=BUDGETS["medium"],
        ge=1,
        le=MAX_BUDGET,
        description="The most samples drawn; for MCTS, simulations; for step searches, candidates at one depth.",
    )

    temperature: float | None = Field(default=None, ge=0, le=2, description="Unset: the generator's own, or else 0.7.")
    max_tokens: int | None = Field(default=None, ge=1, description="For each solution. Unset: the generator's own.")
    system_prompt: str | None = None
    concurrency: int = Field(default=16, ge=1, description="The most requests in flight.")

    token_limit: int | None = Field(default=None, ge=1, description="Completion tokens for the whole search.")
    call_limit: int | None = Field(default=None, ge=1, description="Requests for the whole search.")
    time_limit: float | None = Field(default=None, gt=0, description="Seconds for the whole search.")

    prune: bool | None = Field(default=None, description="Unset: on, except in greedy and majority.")
    threshold: float | None = Field(default=None, ge=0, le=1, description="For pruning. Unset: the scorer's own.")
    resumes: int = Field(default=2, ge=0, le=16, description="How often a sample may go on from its last good step.")
    repair: bool | None = Field(default=None, description="Mend slips where resuming fails. Unset: only in auto.")
    aggregate: Aggregate = Field(default="product", description="How step scores make a chain's score.")

    vote: Vote = Field(default="plain", description="How scores select the answer. In plain they only break ties.")
    top_answers: int = Field(default=3, ge=1, description="How many answers a reranked vote chooses among.")
    beam_width: int | None = Field(default=None, ge=1, description="Unset: the square root of the budget.")
    candidates: int = Field(default=3, ge=1, description="Tries at each step, in MCTS and backtracking.")
    exploration: float = Field(default=2**0.5, ge=0, description="The constant of UCT.")
    softmax_temperature: float = Field(default=0.2, gt=0, description="For rebase.")
    max_steps: int = Field(default=40, ge=1, le=1000, description="The depth at which a search stops branching.")

    @classmethod
    def of(cls, settings: "SearchConfig | dict[str, Any] | None") -> "SearchConfig":
        """Like the constructor, but a bad setting raises a HermesError."""
        try:
            return cls.model_validate(settings or {})
        except ValidationError as error:
            raise HermesError(first_fault(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _budget_from_effort(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("budget") is None:
            return {**given, "budget": BUDGETS.get(str(given.get("effort")), BUDGETS["medium"])}
        return given

    @field_validator("algorithm", mode="before")
    @classmethod
    def _is_known(cls, algorithm: Any) -> Any:
        if not isinstance(algorithm, type) and algorithm not in list(SearchAlgorithm):
            raise ValueError(f"{algorithm!r} is not one of {', '.join(SearchAlgorithm)}")
        return algorithm

    @field_serializer("algorithm", when_used="json")
    def _by_name(self, algorithm: SearchAlgorithm | type) -> str:
        return algorithm.__name__ if isinstance(algorithm, type) else algorithm.value
