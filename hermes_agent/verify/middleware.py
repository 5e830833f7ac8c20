"""Middleware for agents whose model forgets to call the tool, or cannot."""

import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import AgentState, hook_config
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.runtime import Runtime

from hermes_agent import paths
from hermes_agent.claims import split_steps
from hermes_agent.errors import HermesError
from hermes_agent.models.thinking import without_thinking
from hermes_agent.verify.reply import format_claims
from hermes_agent.verify.results import ClaimResult, StepResult
from hermes_agent.verify.retraction import find_standing_claims
from hermes_agent.verify.solutions import Solution
from hermes_agent.verify.steps import Step
from hermes_agent.verify.tool import CORRECTION, HermesReasoner, last_question
from hermes_agent.verify.tool_calls import ToolCallRecovery

_CONVERSION_FACTORS = frozenset({60, 3600, *(10**exponent for exponent in range(2, 13))})
_ENDS_IN_UNIT = re.compile(r"(?:[^\W\d]|[%°])[\W\d]*$")


class HermesMiddleware(ToolCallRecovery):
    """Checks each final answer, and sends one with a refuted step back, at most `max_corrections` times a question.

    A claim that the answer itself retracts is no error.
    An answer that is still refuted after that has `hermes_refuted` in its `response_metadata`.
    """

    def __init__(self, verifier: HermesReasoner | None = None, max_corrections: int = 2) -> None:
        if not isinstance(max_corrections, int) or max_corrections < 0:
            raise HermesError(f"max_corrections must be a whole number from 0, not {max_corrections!r}")
        self.verifier, self.max_corrections = verifier or HermesReasoner(), max_corrections

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        steps = _steps(state["messages"])
        return self._update(state["messages"], self.verifier.check(steps)) if steps else None

    @hook_config(can_jump_to=["model"])
    async def aafter_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        steps = _steps(state["messages"])
        return self._update(state["messages"], await self.verifier.acheck(steps)) if steps else None

    def _update(self, messages: Sequence[BaseMessage], results: list[StepResult]) -> dict[str, Any] | None:
        refuted = format_claims([claim for claim in find_standing_claims(results) if not _may_convert_units(claim)])
        if not refuted:
            return None
        since = messages[last_question(messages) + 1 :]
        if sum(str(message.id).startswith(CORRECTION) for message in since) >= self.max_corrections:
            marked = {**messages[-1].response_metadata, "hermes_refuted": refuted}
            return {"messages": [messages[-1].model_copy(update={"response_metadata": marked})]}
        correction = paths.prompt("correct").replace("<errors>", "\n".join(refuted))
        return {"messages": [HumanMessage(correction, id=f"{CORRECTION}{uuid.uuid4()}")], "jump_to": "model"}


def _may_convert_units(claim: ClaimResult) -> bool:
    """As in "500 × 4.18 × 20 = 41.8 kJ". A model that obeyed the correction would answer 41800 kJ."""
    if not (claim.miscalculation and all(claim.miscalculation)):
        return False
    ratio = claim.miscalculation.actual / claim.miscalculation.stated
    return max(ratio, 1 / ratio) in _CONVERSION_FACTORS and bool(_ENDS_IN_UNIT.search(claim.text.rpartition("=")[2]))


def _steps(messages: Sequence[BaseMessage]) -> list[Step]:
    answer, asked = messages[-1], last_question(messages)
    if not isinstance(answer, AIMessage) or answer.tool_calls:
        return []
    steps = split_steps(without_thinking(answer.text))  # thinking slips and corrects itself
    return Solution(steps, messages[asked].text if asked >= 0 else "").as_steps()
