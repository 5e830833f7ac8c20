"""Runs steps through the translation graph, each of them once."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from dataclasses import replace

from hermes_agent.lean.dialect import Dialect
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.models.chat import Model
from hermes_agent.sharing import Shared, results_of
from hermes_agent.verify.results import ClaimResult, StepResult, Translation, Verdict, clipped
from hermes_agent.verify.translation.background import in_background
from hermes_agent.verify.translation.decision import Decision
from hermes_agent.verify.translation.graph import Models, State, translation_graph
from hermes_agent.verify.translation.models import Calls, ModelFault, Role
from hermes_agent.verify.translation.proving import Prover
from hermes_agent.verify.translation.question import Question

STEPS_AT_ONCE = 8
RESULTS_KEPT = 10_000
MAX_REASON_LENGTH = 400


class Route:
    def __init__(
        self, scheduler: Lean4ServerScheduler, translator: Model, prover: Model, auxiliary: Model, backwards_check: bool
    ) -> None:
        workspace = scheduler.workspace
        self._scheduler, self._dialect = scheduler, Dialect.of(workspace)
        self._translator = Role.of("translator", translator, workspace)
        self._prover = None if prover is None else Role.of("prover", prover, workspace)
        checker = self._translator if auxiliary is None else Role.of("auxiliary model", auxiliary, workspace)
        self._auxiliary = checker if backwards_check else None
        self._graph = translation_graph().with_config(recursion_limit=2 * self._translator.config.pass_k + 3)
        self._kept = OrderedDict[bytes, StepResult]()
        self._running: dict[bytes, Shared[StepResult]] = {}
        self._places = asyncio.Semaphore(STEPS_AT_ONCE)

    def settle(self, questions: Sequence[Question]) -> Future[list[StepResult]]:
        """Cancelling the future drops the requests that nobody else waits for."""

        async def together() -> list[StepResult]:
            return await asyncio.gather(*map(self._once, questions))

        return in_background(together())

    async def _once(self, question: Question) -> StepResult:
        key = _key(question)
        if result := self._kept.get(key) or self._settled_alone(question):
            return _at_no_cost(result)
        if is_first := key not in self._running:
            self._running[key] = Shared(self._work(question, key), forget=lambda: self._running.pop(key, None))
        [result] = await results_of([self._running[key]])
        return result if is_first else _at_no_cost(result)

    def _settled_alone(self, question: Question) -> StepResult | None:
        """A verdict that needed no memory stands, until memory speaks of one of the step's names."""
        result = None if question.recalled_names else self._kept.get(_key(replace(question, recalled=())))
        return result if result and result.verdict is not Verdict.UNDECIDED else None

    async def _work(self, question: Question, key: bytes) -> StepResult:
        calls = Calls(AsyncExitStack())
        models = Models(self._translator, self._auxiliary, Prover(self._scheduler, self._dialect, self._prover, calls))
        async with self._places, calls.connections:
            try:
                decision: Decision = (await self._graph.ainvoke(State(question), context=models))["decision"]
            except ModelFault as fault:
                decision = Decision.none(str(fault))
            except (ArithmeticError, RecursionError, ValueError) as error:  # one odd statement must not cost a batch
                decision = Decision.none(f"Hermes failed to check its translation ({type(error).__name__})")
        result = _result(question.step, decision, calls, self._auxiliary is not None)
        if decision.verdict is not Verdict.UNDECIDED or not calls.had_fault:
            self._kept[key] = result
            if len(self._kept) > RESULTS_KEPT:
                self._kept.popitem(last=False)
        self._running.pop(key, None)
        return result


def _at_no_cost(result: StepResult) -> StepResult:
    return replace(result, model_calls=0, prompt_tokens=0, completion_tokens=0)


def _key(question: Question) -> bytes:
    return hashlib.sha256(ascii(question).encode()).digest()


def _result(step: str, decision: Decision, calls: Calls, was_read_back: bool) -> StepResult:
    survey, detail = decision.survey, clipped(" ".join(decision.detail.split()), MAX_REASON_LENGTH)
    return replace(
        StepResult.of(step, [ClaimResult(clipped(step), (0, len(step)), decision.verdict, detail, decision.theorems)]),
        translation=Translation(f"theorem step {survey.holds}" if survey else None, was_read_back),
        model_calls=calls.count,
        prompt_tokens=calls.prompt_tokens,
        completion_tokens=calls.completion_tokens,
    )
