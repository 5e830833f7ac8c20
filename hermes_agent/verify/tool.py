"""The LangChain tool."""

import asyncio
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema, BaseTool, InjectedToolArg
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError
from pydantic.json_schema import SkipJsonSchema

from hermes_agent.errors import HermesError
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.verify.graph import StepGraph, step_graph
from hermes_agent.verify.reply import FAILURE, format_valid_arguments, reply
from hermes_agent.verify.results import StepResult, Verdict
from hermes_agent.verify.steps import Step

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langgraph.store.base import BaseStore

    from hermes_agent.models.chat import Model

CORRECTION = "hermes-correction-"  # how the id starts of a message that sends an answer back

# An agent hands its run to an argument of this name, which the model never sees.
AgentRuntime = Annotated[Any, InjectedToolArg]


class StepInput(BaseModel):
    proof_step: str = Field(
        description="One step of a solution, with its mathematics written out, such as 17 * 23 = 391."
    )
    context: str | list[str] | None = Field(
        None, description="The problem and the earlier steps, if this step uses their names or equations."
    )
    runtime: Annotated[SkipJsonSchema[Any], InjectedToolArg] = Field(None, exclude=True)


def _explain_invalid_arguments(error: ValidationError) -> str:
    """Show a valid call, with the step that the model sent under another name or in a list."""
    given = error.errors()[0]["input"]
    values = given.values() if isinstance(given, dict) else given if isinstance(given, list) else ()
    step = next((value for value in values if isinstance(value, str)), "")
    return (
        f"{FAILURE}\nNothing was checked: `proof_step` must be a string, and `context` a string or a list of strings. "
        f"Call the tool with {format_valid_arguments(step)}"
    )


class HermesReasoner(BaseTool):
    """Checks one step of mathematics in Lean. It is safe across threads, and never raises into an agent.

    Models are asked only where a translator is given, and only about steps that the grammar cannot read.
    Claims are remembered only where an embedding model is given.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    name: str = "verify_one_mathematical_step"
    description: str = (
        "Checks one mathematical step with the Lean 4 theorem prover: a calculation, an identity, or an equation "
        "that follows from another. The reply starts with **CORRECT**, **INCORRECT** (with the right value "
        "or a counterexample) or **VERIFICATION FAILURE** (no verdict either way)."
    )
    args_schema: ArgsSchema | None = StepInput
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    handle_validation_error: Any = _explain_invalid_arguments

    scheduler: Lean4ServerScheduler = Field(default_factory=Lean4ServerScheduler, exclude=True)
    _graph: StepGraph = PrivateAttr()
    _asks_models: bool = PrivateAttr()

    def __init__(
        self,
        scheduler: Lean4ServerScheduler | None = None,
        translator_config: "Model" = None,
        prover_config: "Model" = None,
        auxiliary_llm_config: "Model" = None,
        embedding_model: "Embeddings | str | None" = None,
        user_id: str = "default",
        memory_buffer_n: int = 3,
        backwards_check: bool = True,
        store: "BaseStore | None" = None,
        lean_workspace: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        if scheduler and lean_workspace:
            raise HermesError("give lean_workspace to the scheduler, since there is one")
        if not isinstance(memory_buffer_n, int) or memory_buffer_n < 0:
            raise HermesError(f"memory_buffer_n must be a whole number from 0, not {memory_buffer_n!r}")
        if store is not None and embedding_model is None:
            raise HermesError("a store needs an embedding_model, without which nothing is remembered")
        super().__init__(scheduler=scheduler or Lean4ServerScheduler(lean_workspace=lean_workspace), **settings)
        route = memory = None
        if translator_config is not None:
            from hermes_agent.verify.translation.route import Route

            route = Route(self.scheduler, translator_config, prover_config, auxiliary_llm_config, backwards_check)
        if embedding_model is not None and memory_buffer_n:
            from hermes_agent.verify.memory import Memory

            memory = Memory(embedding_model, store, str(user_id), memory_buffer_n)
        self._graph, self._asks_models = step_graph(self.scheduler, route, memory), route is not None

    @classmethod
    def from_setup(
        cls, file: str | os.PathLike[str] | None = None, scheduler: Lean4ServerScheduler | None = None, **settings: Any
    ) -> Self:
        """With the translator, prover and workspace that a setup.json names: `file`, or else HERMES_SETUP's."""
        from hermes_agent.models.config import load_config, load_setup

        setup = load_setup(file)
        if not setup.translator:
            return cls(scheduler, **settings)
        if setup.lean_workspace and not (scheduler and scheduler.lean_workspace):
            scheduler = scheduler or Lean4ServerScheduler()
            scheduler.use_workspace(setup.lean_workspace)
        prover = setup.prover and load_config(setup.prover)
        return cls(scheduler, load_config(setup.translator), prover, **settings)

    @property
    def graph(self) -> StepGraph:
        return self._graph

    def check(self, steps: Sequence[str | Step]) -> list[StepResult]:
        """Checks many steps in one run of the graph. Unlike the tool call, it raises where Lean cannot run."""
        results: list[StepResult] = self._graph.invoke({"steps": list(steps)})["results"]
        return results

    async def acheck(self, steps: Sequence[str | Step]) -> list[StepResult]:
        """Cancelling it drops the requests to models."""
        if not self._asks_models:  # one change of thread, and not one for each node
            return await asyncio.to_thread(self.check, steps)
        results: list[StepResult] = (await self._graph.ainvoke({"steps": list(steps)}))["results"]
        return results

    def _run(
        self,
        proof_step: str,
        config: RunnableConfig,
        context: str | list[str] | None = None,
        runtime: AgentRuntime = None,
    ) -> tuple[str, dict[str, Any]]:
        try:
            [result] = self.check([Step(proof_step, context or "", scope=_scope(config, runtime))])
        except Exception as error:
            result = _failed(proof_step, error)
        return reply(result), result.to_json()

    async def _arun(
        self,
        proof_step: str,
        config: RunnableConfig,
        context: str | list[str] | None = None,
        runtime: AgentRuntime = None,
    ) -> tuple[str, dict[str, Any]]:
        try:
            [result] = await self.acheck([Step(proof_step, context or "", scope=_scope(config, runtime))])
        except Exception as error:
            result = _failed(proof_step, error)
        return reply(result), result.to_json()


def _failed(step: str, error: Exception) -> StepResult:
    cause = str(error) if isinstance(error, HermesError) else f"{type(error).__name__}: {error}"
    return StepResult(step, Verdict.UNDECIDED, [], cause.partition("\n")[0])


def _scope(config: RunnableConfig, runtime: Any) -> str:
    """The thread, else the agent's run, which is known by the message that began it. Else the problem decides."""
    if (thread := config.get("configurable", {}).get("thread_id")) is not None:
        return f"thread {thread}"
    state = getattr(runtime, "state", None)
    messages = state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", [])
    asked = messages[at] if (at := last_question(messages)) >= 0 else None
    return f"run {asked.id} {asked.text}" if asked and asked.id else ""


def last_question(messages: Sequence[BaseMessage]) -> int:
    """Where the user last spoke, or -1."""
    is_asked = [
        isinstance(message, HumanMessage) and not str(message.id).startswith(CORRECTION) for message in messages
    ]
    return max((at for at, asked in enumerate(is_asked) if asked), default=-1)
