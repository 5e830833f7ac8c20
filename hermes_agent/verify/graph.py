"""The step graph: read a batch of steps and prove or refute what they claim, then ask models about the rest."""

import asyncio
import re
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from hermes_agent.claims.judgement import NOT_TRIED, UNSUPPORTED
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.verify.candidates import Candidate
from hermes_agent.verify.grammar import Grammar, read_steps, settle
from hermes_agent.verify.results import StepResult, Verdict
from hermes_agent.verify.steps import Step, with_passages
from hermes_agent.verify.translation.question import Question

if TYPE_CHECKING:
    from hermes_agent.verify.memory import Memory
    from hermes_agent.verify.translation.route import Route

MAX_TRANSLATED_LENGTH = 4_000

# The grammar's other reasons are its judgement on what it has read, and a model would only guess.
_BEYOND_THE_GRAMMAR = frozenset({"not read", "not proved", "time-out", UNSUPPORTED, NOT_TRIED})
# Where the grammar finds no claim, one may still hide in words, but not in a heading or a lone plan.
_CLAIMS_NOTHING = re.compile(
    r"\W*+(?:step [0-9]+\W*+)?(?:\w*+\W*+\w*+\W*+"
    r"|(?:let|suppose|assume|define|(?:we|i) (?:need|want|will))\b(?:(?!\. ).)*)",
    re.IGNORECASE,
)


class Input(TypedDict):
    steps: list[str | Step]


class Output(TypedDict):
    results: list[StepResult]


class State(Input, Output):
    candidates: list[list[Candidate]]
    recalled: dict[int, tuple[str, ...]]


StepGraph = CompiledStateGraph[State, None, Input, Output]


def step_graph(
    scheduler: Lean4ServerScheduler, route: "Route | None" = None, memory: "Memory | None" = None
) -> StepGraph:
    nodes: dict[str, Any] = {
        "read": lambda state: {"candidates": read_steps(state["steps"])},
        "prove_or_refute": lambda state: {"results": settle(state["steps"], state["candidates"], scheduler)},
    }
    if memory:
        nodes["recall"] = lambda state: _recall(state, memory, scheduler)
    if route:
        nodes["translate"] = _translation_node(route)
    if memory:
        nodes["remember"] = lambda state: _remember(state, memory)
    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    graph.add_sequence(list(nodes.items())).add_edge(START, "read").add_edge(list(nodes)[-1], END)
    # An agent's checkpointer has no use for the inside of one tool call.
    return graph.compile(checkpointer=False, name="verify_steps")


def _is_open(result: StepResult) -> bool:
    if result.verdict is not Verdict.UNDECIDED or len(result.text) > MAX_TRANSLATED_LENGTH:
        return False
    return bool(_reasons(result) & _BEYOND_THE_GRAMMAR if result.claims else not _CLAIMS_NOTHING.fullmatch(result.text))


def _reasons(result: StepResult) -> set[str]:
    return {claim.detail for claim in result.claims if claim.verdict is Verdict.UNDECIDED}


def _scope(step: Step, passages: tuple[str, ...]) -> str:
    return step.scope or (f"problem {passages[0]}" if passages[0].strip() else "")


def _recall(state: State, memory: "Memory", scheduler: Lean4ServerScheduler) -> dict[str, Any]:
    """What memory recalls may be out of date, so it can prove a step and never refute one."""
    results, recalled = list(state["results"]), {}
    for at, (step, passages) in enumerate(with_passages(state["steps"])):
        if not _is_open(results[at]):
            continue
        scope = _scope(step, passages)
        claims = memory.recall(step.text, scope, passages[1:] if scope and step.scope is None else None)
        recalled[at] = tuple(map(str, claims))
        if step.scope is not None and (texts := [claim.text for claim in claims if claim.text]):
            [result] = Grammar(scheduler).check([Step(step.text, [*texts, *passages])])
            results[at] = result if result.verdict is Verdict.CORRECT else results[at]
    return {"results": results, "recalled": recalled}


def _remember(state: State, memory: "Memory") -> None:
    for (step, passages), result in zip(with_passages(state["steps"]), state["results"], strict=True):
        memory.remember(result, _scope(step, passages))


def _translation_node(route: "Route") -> RunnableLambda[State, Output]:
    def start(state: State) -> tuple[list[int], Future[list[StepResult]]]:
        questions = {
            at: Question(
                step.text,
                passages if any(passages) else (),
                state.get("recalled", {}).get(at, ()),
                _reasons(result) <= _BEYOND_THE_GRAMMAR,
            )
            for at, (step, passages) in enumerate(with_passages(state["steps"]))
            if _is_open(result := state["results"][at])
        }
        return list(questions), route.settle(list(questions.values()))

    def merged(state: State, places: list[int], translated: list[StepResult]) -> Output:
        results = list(state["results"])
        for at, result in zip(places, translated, strict=True):
            # Where the models settle nothing, what the grammar proved still stands.
            results[at] = replace(result, claims=results[at].claims) if result.verdict is Verdict.UNDECIDED else result
        return {"results": results}

    def translate(state: State) -> Output:
        places, future = start(state)
        try:
            return merged(state, places, future.result())
        finally:
            future.cancel()

    async def atranslate(state: State) -> Output:
        places, future = start(state)
        return merged(state, places, await asyncio.wrap_future(future))

    return RunnableLambda(translate, atranslate)
