"""Checks the steps of a program by its syntax and the problem's visible tests."""

import ast
import asyncio
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from hermes_agent.tasks.code.replies import read_reply
from hermes_agent.tasks.code.sandbox import Sandbox, Tests
from hermes_agent.tasks.code.statement import read_statement
from hermes_agent.tasks.code.syntax import parse, syntax_fault, with_gaps
from hermes_agent.verify.results import ClaimResult, StepResult, Verdict
from hermes_agent.verify.steps import Step, with_passages

_RETURNS = re.compile(r"\breturn\b")


class CodeChecker:
    """A step is incorrect if no later lines could make the program pass. Only the last can be correct."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._threads = ThreadPoolExecutor(os.process_cpu_count(), "hermes-sandbox")

    async def acheck(self, steps: Sequence[Step]) -> list[StepResult]:
        return await asyncio.gather(*(self._check(step.text, *passages) for step, passages in with_passages(steps)))

    async def _check(self, step: str, problem: str, *earlier: str) -> StepResult:
        def result(verdict: Verdict, detail: str) -> StepResult:
            return StepResult.of(step, [ClaimResult(step, (0, len(step)), verdict, detail)])

        statement = read_statement(problem)
        reading = read_reply("\n".join([*earlier, step, ""]), statement.is_answered_by)
        is_whole = reading.end is not None
        # Until it is clear whether the lines are a function's body or stand alone, they cannot be judged.
        if statement.stub and not statement.is_answered_by(reading.code):
            return result(Verdict.UNDECIDED, "the function has not begun")
        program = statement.program(reading.code)
        if fault := syntax_fault(program, is_whole):
            return result(Verdict.INCORRECT, fault)
        if not statement.tests.cases:
            return result(Verdict.UNDECIDED, "the problem shows no tests")
        runnable = program if is_whole else None
        if not is_whole and _RETURNS.search(step):
            runnable = _runnable_start(program, statement.tests)
        if runnable:
            running = self._threads.submit(self._sandbox.run, runnable, statement.tests, not is_whole)
            if not (report := await asyncio.wrap_future(running)).passed:
                return result(Verdict.INCORRECT, report.detail)
        if is_whole:
            return result(Verdict.CORRECT, "it passes the visible tests")
        return result(Verdict.UNDECIDED, "the program is not finished")


def _runnable_start(program: str, tests: Tests) -> str | None:
    """A test that reaches a `return` of the function being written has its result, whatever comes after."""
    match parse(program):
        case ast.Module([*_, ast.FunctionDef(name=tests.entry_point)]) as tree:
            try:
                return with_gaps(tree)
            except RecursionError, ValueError:
                return None
    return None
