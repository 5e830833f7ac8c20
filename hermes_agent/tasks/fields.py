"""The names that users give the fields of a row, and the values that a spreadsheet's cell can stand for."""

import ast
import functools
import json
import re
from contextlib import suppress
from typing import Any

from hermes_agent.claims import split_steps

Row = dict[str, Any]

# In each, the first that a row has is used.
PROBLEM = ("problem", "question", "prompt", "query", "instruction", "input")
STEPS = ("steps", "completions")
SOLUTION = ("solution", "response", "completion", "output", "generation", "reasoning", "model_output", "model_response")
ANSWER = ("answer", "ground_truth", "final_answer", "gold_answer", "expected_answer", "correct_answer")
TESTS = ("test_list", "tests", "test_imports")
KNOWN = frozenset(
    {*PROBLEM, *STEPS, *SOLUTION, *ANSWER, *TESTS, "id", "step", "target", "label", "labels", "text", "task_id"}
)

_LISTS = frozenset({*STEPS, *TESTS, "labels", "neutral", "messages"})
_QUOTED = r"'(?:[^'\\\n]|\\.)*+'" r'|"(?:[^"\\\n]|\\.)*+"'
_LIST_OF_TEXTS = re.compile(rf"\[\s*(?:(?:{_QUOTED})[\s,]*)+\]")
_WHOLE_NUMBER = re.compile(r"\s*([-+−]?[0-9]{1,9})(?:[.,]0+)?\s*")


class CommaNumber(str):
    """A cell such as 1,250, in a file whose separator says that the comma may be a decimal mark."""


@functools.lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """`Final Answer` is `final_answer`."""
    return re.sub(r"[\s-]+", "_", name.strip(" \t\r\n\xa0\ufeff").lower())


def tidied(given: Row) -> Row:
    """With plain names. Of two names that differ only in case, the plain one counts."""
    row = {(plain if (plain := plain_name(name)) not in given else name): value for name, value in given.items()}
    if type(label := row.get("label")) in (str, float) and (whole := _WHOLE_NUMBER.fullmatch(str(label))):
        row["label"] = int(whole[1].replace("−", "-"))
    return row


def first_of(row: Row, *names: str) -> Any:
    return next((row[name] for name in names if row.get(name) is not None), None)


def lacking(row: Row, needed: str) -> ValueError:
    return ValueError(f"the row needs {needed}, and has {', '.join(list(row)[:8]) or 'nothing'}")


def cell_value(column: str, cell: str) -> Any:
    """Where a list is due, it may be written as by JSON, Python or NumPy. Other steps are one text."""
    if column not in _LISTS:
        return cell
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(cell), list):
            return listed
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        if _LIST_OF_TEXTS.fullmatch(cell.strip()):  # NumPy writes no commas, and Python would then join the texts
            return [ast.literal_eval(text) for text in re.findall(_QUOTED, cell)]
        if cell.lstrip().startswith("[") and isinstance(listed := ast.literal_eval(cell.strip()), list):
            return listed
    return split_steps(cell) if column in STEPS else cell
