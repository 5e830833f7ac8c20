"""What a request may hold. No field names an endpoint, a file or a model."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, JsonValue, model_validator

from hermes_agent.claims import split_steps
from hermes_agent.claims.reader import MAX_STEP_LENGTH
from hermes_agent.search.config import SearchAlgorithm, Vote
from hermes_agent.verify.solutions import Solution
from hermes_agent.verify.steps import Step

MAX_STEPS = 10_000
MAX_SOLUTION_LENGTH = 1_000_000
MAX_TOKENS = 1_000_000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[str, Field(max_length=MAX_STEP_LENGTH)]
FilledText = Annotated[Text, AfterValidator(_not_blank)]
Texts = Annotated[list[Text], Field(max_length=MAX_STEPS)]


class VerifyBody(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"step": "48 * 37 = 1786"}]})

    step: FilledText
    context: Text | Texts | None = Field(None, description="The problem and the earlier steps that it relies on.")

    def as_step(self) -> Step:
        return Step(self.step, self.context or "")


class CheckBody(BaseModel):
    """A row of `hermes check`, with `steps` or `solution`. Its other fields are passed over."""

    model_config = ConfigDict(
        allow_inf_nan=False, json_schema_extra={"examples": [{"steps": ["2x + 3 = 11", "So 2x = 8.", "So x = 5."]}]}
    )

    problem: Text | None = Field(None, validation_alias=AliasChoices("problem", "question"))
    steps: Texts | None = None
    solution: str | None = Field(
        None,
        max_length=MAX_SOLUTION_LENGTH,
        validation_alias=AliasChoices("solution", "response"),
        description="Hermes splits it into steps.",
    )
    id: JsonValue = None

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if self.steps is None and self.solution is None:
            raise ValueError("a row needs `steps` (a list) or `solution` (text)")
        return self

    def as_solution(self, index: int = 0) -> Solution:
        steps = split_steps(self.solution or "") if self.steps is None else self.steps
        return Solution(steps, self.problem or "", self.id if "id" in self.model_fields_set else index)


class SolveBody(BaseModel):
    """What is left out is as the server was started."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"problem": "What is 48 * 37?", "algorithm": "auto"}]}
    )

    problem: FilledText
    algorithm: SearchAlgorithm | None = None
    budget: int | None = Field(None, ge=1, strict=True)
    effort: Literal["low", "medium", "high"] | None = Field(None, description="A budget of 4, 8 or 32.")
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=MAX_TOKENS, description="It cannot raise the server's own.")
    system_prompt: Text | None = None
    prune: bool | None = None
    vote: Vote | None = None
    return_all_chains: bool = Field(False, description="Adds `all_chains` and `tree` to the result.")

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"problem", "return_all_chains"}, exclude_none=True)
