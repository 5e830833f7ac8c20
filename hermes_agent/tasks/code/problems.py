"""Code problems from the rows of HumanEval, MBPP and files like them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from hermes_agent.errors import HermesError
from hermes_agent.tasks.code.replies import FENCE
from hermes_agent.tasks.code.sandbox import Report, Sandbox, Tests
from hermes_agent.tasks.code.statement import entry_point_of, read_statement
from hermes_agent.tasks.code.syntax import syntax_fault

MBPP_TEST_TASKS = range(11, 511)
MBPP_TRAINING_TASKS = range(601, 975)

_SHAPES = "`prompt`, `test` and `entry_point` (HumanEval), `text` and `test_list` (MBPP), or `problem` and `tests`"


@dataclass(frozen=True)
class CodeProblem:
    text: str  # all that a search may see
    tests: Tests  # all of them, the hidden ones too
    reference: str | None = None  # a solution, where the row has one

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "CodeProblem":
        if "entry_point" in row and "test" in row:
            problem = _humaneval(row)
        elif "test_list" in row:
            problem = _mbpp(row)
        elif "tests" in row:
            problem = _plain(row)
        else:
            raise HermesError(
                f"a code problem needs {_SHAPES}, and the row has {', '.join(list(row)[:8]) or 'nothing'}"
            )
        for source in (problem.tests.setup, *problem.tests.cases):
            if fault := syntax_fault(source):
                raise HermesError(f"a test is {fault}")
        return problem

    def grade(self, answer: str | None, sandbox: Sandbox) -> Report:
        """Runs all the tests on a program, or on the body of the problem's function."""
        if not (answer and answer.strip()):
            return Report(False, "there is no program")
        return sandbox.run(read_statement(self.text).program(answer), self.tests)


def _humaneval(row: Mapping[str, Any]) -> CodeProblem:
    prompt, function = _text(row, "prompt"), _text(row, "entry_point")
    if not function.isidentifier():
        raise HermesError("`entry_point` is not the name of a function")
    tests = Tests((f"check({function})",), function, read_statement(prompt).preamble + _text(row, "test"))
    if fault := syntax_fault(tests.helpers) or ("def check(" not in tests.helpers and "without a function `check`"):
        raise HermesError(f"`test` is {fault}")
    return CodeProblem(prompt, tests, _reference(row, "canonical_solution"))


def _mbpp(row: Mapping[str, Any]) -> CodeProblem:
    cases = _cases(row, "test_list")
    # The sanitized edition has `prompt` and `test_imports`.
    setup = "\n".join(
        line for name in ("test_imports", "test_setup_code") if row.get(name) for line in _cases(row, name)
    )
    visible = "\n".join([*setup.splitlines(), cases[0]])
    task = _text(row, "text" if "text" in row else "prompt")
    text = f"{task}\nIt must pass this test:\n{FENCE}python\n{visible}\n{FENCE}"
    return CodeProblem(text, Tests(cases, entry_point_of(cases, setup), setup=setup), _reference(row, "code"))


def _plain(row: Mapping[str, Any]) -> CodeProblem:
    text, cases = _text(row, "problem"), _cases(row, "tests")
    visible = read_statement(text).tests
    tests = replace(visible, cases=cases, entry_point=visible.entry_point or entry_point_of(cases, visible.setup))
    return CodeProblem(text, tests, _reference(row, "solution"))


def _text(row: Mapping[str, Any], name: str) -> str:
    if not (isinstance(text := row.get(name), str) and text.strip()):
        raise HermesError(f"`{name}` is missing, empty or not text")
    return text


def _cases(row: Mapping[str, Any], name: str) -> tuple[str, ...]:
    cases = [row[name]] if isinstance(row[name], str) else row[name]
    if not (isinstance(cases, list) and cases and all(isinstance(case, str) and case.strip() for case in cases)):
        raise HermesError(f"`{name}` is not a list of statements")
    return tuple(case.strip() for case in cases)


def _reference(row: Mapping[str, Any], name: str) -> str | None:
    return row[name].replace("\r\n", "\n") if isinstance(row.get(name), str) else None
