"""Proves or refutes a statement: Lean's own tactics first, and a prover model after them."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from hermes_agent import paths
from hermes_agent.lean.dialect import Dialect
from hermes_agent.lean.protocol import PROVED, STANDARD_AXIOMS, Message, Proof, Reply, Statement
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.lean.survey import Survey
from hermes_agent.lean.tactics import list_side_condition_tactics
from hermes_agent.lean.theorem import Theorem
from hermes_agent.verify.translation.models import Calls, ModelFault, Role, fill
from hermes_agent.verify.translation.replies import proof_in

TACTIC_HEARTBEATS, TACTIC_SECONDS = 20_000, 20
PROVER_HEARTBEATS = 400_000
MAX_ERRORS_SHOWN = 4
MAX_ERROR_LENGTH = 800


class NotCompiled(Exception):
    """The message is Lean's errors."""


class Proved(NamedTuple):
    goal: str
    theorem: Theorem


@dataclass(slots=True)
class Prover:
    """Puts one step's statements and proofs to Lean."""

    scheduler: Lean4ServerScheduler
    dialect: Dialect
    model: Role | None
    calls: Calls
    obstacle: str = ""  # the latest time-out or model error

    async def survey(self, signature: str) -> Survey:
        field = self.dialect.field(signature)
        reply = await self._ask(
            Statement(
                self.dialect.header(PROVER_HEARTBEATS), field, signature, list_side_condition_tactics(self.dialect)
            )
        )
        if not reply.accepted or not reply.survey:
            raise NotCompiled(reply.fault or "\n".join(_brief(error) for error in reply.errors[:MAX_ERRORS_SHOWN]))
        return Survey.of(field, signature, reply.survey)

    async def by_tactics(self, goal: str, proofs: Iterable[str]) -> Theorem | None:
        for proof in proofs:
            reply, theorem, _ = await self._check(goal, "", proof, TACTIC_HEARTBEATS, TACTIC_SECONDS)
            if reply.accepted:
                return theorem
            if reply.fault:  # the other tactics would most likely run out of time too
                break
        return None

    async def by_model(self, goals: list[str]) -> Proved | None:
        """Works on all the goals at once. The first proof cancels the rest."""
        if not self.model:
            return None
        tasks = [asyncio.create_task(self._with_repairs(goal, self.model)) for goal in goals]
        try:
            for task in asyncio.as_completed(tasks):
                if proved := await task:
                    return proved
            return None
        finally:
            for running in tasks:
                running.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _with_repairs(self, goal: str, model: Role) -> Proved | None:
        opening = fill(
            model.config.theorem_prompt or paths.prompt("prove"),
            header=self.dialect.file_header(PROVER_HEARTBEATS),
            body=f"theorem {PROVED} {goal} {model.config.theorem_ending}",
            library=self.dialect.guide,
        )
        repair: list[BaseMessage] = []
        for _ in range(model.config.pass_k):
            try:
                text, flaw = await self.calls.ask(model, [HumanMessage(opening), *repair])
            except ModelFault as fault:
                self.obstacle = str(fault)
                return None
            if flaw:
                self.obstacle = flaw
                continue
            found = proof_in(text)
            reply, theorem, source = await self._check(goal, found.before, found.proof, PROVER_HEARTBEATS, None)
            if reply.accepted:
                return Proved(goal, theorem)
            repair = [AIMessage(text), HumanMessage(fill(paths.prompt("repair_proof"), errors=_why(reply, source)))]
        return None

    async def _check(
        self, goal: str, lemmas: str, proof: str, heartbeats: int, seconds: float | None
    ) -> tuple[Reply, Theorem, str]:
        header = self.dialect.header(heartbeats)
        theorem = Theorem.of_signature(goal, proof, f"{header}\n{lemmas}".strip(), self.dialect.imports)
        source = f"{lemmas}\n{theorem.source(PROVED)}".strip()
        return await self._ask(Proof(header, goal, source), seconds), theorem, source

    async def _ask(self, request: Statement | Proof, seconds: float | None = None) -> Reply:
        [reply] = await self.scheduler.acheck([request], seconds)
        if reply.fault:
            self.obstacle, self.calls.had_fault = reply.fault, True
        return reply


def _why(reply: Reply, source: str) -> str:
    """In the form that the public provers were trained to repair from."""
    lines = source.split("\n")
    errors = [f"{_marked(error, lines)}\n{_brief(error)}" for error in reply.errors[:MAX_ERRORS_SHOWN]]
    extra = ", ".join(sorted(set(reply.axioms) - STANDARD_AXIOMS))
    return reply.fault or "\n\n".join(errors) or f"The proof is unfinished, or rests on {extra or 'sorry'}."


def _marked(error: Message, lines: list[str]) -> str:
    line = lines[min(error.line, len(lines)) - 1]
    end = error.end_column if error.end_line == error.line else len(line)
    return f"{line[: error.column]}<error>{line[error.column : end]}</error>{line[end:]}"


def _brief(error: Message) -> str:
    return re.sub(r"^<statement>[0-9:]* *", "", error.text)[:MAX_ERROR_LENGTH]
