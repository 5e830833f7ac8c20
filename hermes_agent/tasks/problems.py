"""Problems with a known answer, and the files that hold them."""

import math
import os
import random
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from hermes_agent.errors import HermesError
from hermes_agent.tasks.answers import stated_answer
from hermes_agent.tasks.code import MBPP_TEST_TASKS, CodeProblem
from hermes_agent.tasks.datasets import dataset_file
from hermes_agent.tasks.fields import (
    ANSWER,
    PROBLEM,
    SOLUTION,
    TESTS,
    CommaNumber,
    Row,
    cell_value,
    first_of,
    lacking,
    tidied,
)
from hermes_agent.tasks.tables import BrokenRow, read_table

_ALL_OF_MBPP = list(range(1, 975))


class Problem(NamedTuple):
    text: str
    answer: str | CodeProblem  # the known answer, or the tests that a program must pass
    id: Any = None  # None: its index in the data set

    @property
    def domain(self) -> str:
        return "code" if isinstance(self.answer, CodeProblem) else "math"


def load_problems(
    file: str | os.PathLike[str],
    on_broken: Callable[[str], None] | None = None,
    on_note: Callable[[str], None] = lambda _: None,
) -> list[Problem]:
    """Reads a data set by its name, or a JSONL, JSON, CSV or Parquet file.

    A row that cannot be used raises a HermesError. With `on_broken` it is described to that function, and skipped.
    `on_note` is told of the rows that are left out on purpose.
    """
    path, problems, unanswered = dataset_file(file), list[Problem](), 0
    for row in read_table(path, _problem):
        if row is None:
            unanswered += 1
        elif not isinstance(row, BrokenRow):
            problems.append(row)
        elif on_broken:
            on_broken(f"{path}, {row}")
        else:
            raise HermesError(f"{path}, {row}")
    if not problems:
        raise HermesError(f"{path} has no problems with a known answer")
    if unanswered:
        on_note(f"{path} has solutions in place of answers, so {unanswered:,} rows with no right one are left out")
    if problems[0].domain == "code" and [str(problem.id) for problem in problems] == list(map(str, _ALL_OF_MBPP)):
        on_note(f"{path} is the whole of MBPP, so only its {len(MBPP_TEST_TASKS)} test tasks are used")
        return [problem for problem in problems if int(problem.id) in MBPP_TEST_TASKS]
    return problems


def sample_problems(problems: Sequence[Problem], count: int, seed: int = 0) -> list[Problem]:
    """At most so many, in their order. With one seed, a larger sample holds every smaller one."""
    if count < 1:
        raise HermesError("a sample has at least one problem")
    order = list(range(len(problems)))
    random.Random(seed).shuffle(order)
    return [problems[at]._replace(id=at) if problems[at].id is None else problems[at] for at in sorted(order[:count])]


def _problem(given: Row, index: int) -> Problem | None:
    row = {name: field for name, field in tidied(given).items() if field is not None}
    if row.keys() & {"entry_point", *TESTS}:
        code = _code(row)
        return Problem(code.text, code, row.get("id", row.get("task_id", index)))
    text = first_of(row, *PROBLEM)
    field = next((name for name in (*ANSWER, *SOLUTION, "target") if name in row), None)
    if field is None and isinstance(text, str) and isinstance(steps := row.get("steps"), list) and "label" in row:
        is_right = row.get("final_answer_correct", row["label"] == -1) is True
        final = stated_answer("\n\n".join(map(str, steps))) if is_right else None
        return Problem(text, final, row.get("id", index)) if final else None
    answer = _as_text(row[field]) if field else None
    if not isinstance(text, str) or answer is None:
        raise lacking(given, "`problem` (text) and `answer` (text or a number)")
    if not text.strip() or not answer.strip():
        raise ValueError("the problem or its answer is empty")
    return Problem(text, _final(answer, field in SOLUTION), row.get("id", index))


def _as_text(answer: Any) -> str | None:
    if isinstance(answer, CommaNumber):
        raise ValueError(f"the comma in the answer {answer} is ambiguous: write 1.25, 1250, or a list as 1, 25")
    if isinstance(answer, list):
        parts = [part for part in map(_as_text, answer) if part is not None]
        return ", ".join(parts) if len(parts) == len(answer) else None
    if type(answer) is int or (type(answer) is float and math.isfinite(answer)):
        return f"{Decimal(str(answer)):f}"
    return answer if isinstance(answer, str) else None


def _final(answer: str, is_solution: bool) -> str:
    """A worked solution, as in GSM8K, stands for its final answer."""
    *working, last = re.split(r"(?:^|\s)#### ", answer)
    if working:
        return last.strip()
    is_worked = "\\boxed" in answer or (is_solution and re.search(r"(?<![\\\w])[A-Za-z]{2,} [a-z]{2,}", answer))
    return (is_worked and stated_answer(answer)) or answer.strip()


def _code(row: Row) -> CodeProblem:
    # A list that was saved as text would, as a test, pass every program.
    row |= {name: cell_value(name, row[name]) for name in TESTS if isinstance(row.get(name), str)}
    try:
        return CodeProblem.from_row(row)
    except HermesError as error:
        raise ValueError(str(error)) from None
