"""Solutions to check, from the rows of a file or from one text."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from hermes_agent.claims import split_steps
from hermes_agent.errors import HermesError
from hermes_agent.tasks.fields import PROBLEM, SOLUTION, STEPS, Row, first_of, lacking, tidied
from hermes_agent.tasks.tables import BrokenRow, read_stream
from hermes_agent.verify.solutions import Solution


def _title(words: str) -> str:
    """A heading of its own line, or a label with a colon or a full stop."""
    return rf"^[#*_ ]*+(?:{words})(?: [0-9]+)?[*_ ]*+(?:[:.][*_ ]*+|$)"


_PROBLEM_TITLE = re.compile(_title("problem|problem statement|question|q"), re.IGNORECASE | re.MULTILINE)
_SOLUTION_TITLE = re.compile(_title("solution|response|proof|working"), re.IGNORECASE | re.MULTILINE)
_ANSWER_TITLE = re.compile(_title("answer|a(?=:)"), re.IGNORECASE | re.MULTILINE)
_ONLY_TITLES = re.compile(r"\s*+(?:#[^\n]*+\s*+)*+")


def load_solutions(file: str | os.PathLike[str]) -> Iterator[Solution]:
    """Reads any file that `hermes check` does, as a stream. A broken row raises a HermesError."""
    with Path(file).open("rb") as opened:
        for row in read_solutions(opened, str(file)):
            if isinstance(row, BrokenRow):
                raise HermesError(f"{file}, {row}")
            yield row


def read_solutions(file: BinaryIO, name: str) -> Iterator[Solution | BrokenRow]:
    return read_stream(file, name, solution_of, row_of_text)


def row_of_text(text: str) -> Row:
    """A text that opens with a part headed Problem has its steps in the part headed Solution."""
    text = re.sub(r"\r\n?", "\n", text)
    problem = _PROBLEM_TITLE.search(text)
    if problem and _ONLY_TITLES.fullmatch(text, 0, problem.start()):
        title = _SOLUTION_TITLE.search(text, problem.end()) or _ANSWER_TITLE.search(text, problem.end())
        asked = text[problem.end() : title.start()].strip() if title else ""
        # Working may stand between a question and its answer, and must not pass for part of the question.
        if title and (title.re is _SOLUTION_TITLE or ("\n" not in asked and _is_worked(text[title.end() :]))):
            return {"problem": asked, "solution": text[title.end() :]}
    return {"solution": text}


def solution_of(row: Row, index: int) -> Solution:
    """A row without an `id` gets its index, from 0."""
    row = tidied(row)
    row = _chat(row.get("messages")) | row
    steps, label = first_of(row, *STEPS), row.get("label")
    if steps is None:
        steps = [row["step"]] if isinstance(row.get("step"), str) else split_steps(_text(row))
    if not isinstance(steps, list) or not all(isinstance(step, str) for step in steps):
        raise ValueError("`steps` is not a list of strings")
    return Solution(steps, _problem(row), row.get("id", index), label if type(label) is int else None)


def _problem(row: Row) -> str:
    problem = first_of(row, *PROBLEM) or ""
    if isinstance(problem := _chat(problem).get("problem", problem), str):
        return problem
    if row.get("problem"):
        raise ValueError("`problem` is not text")
    return ""  # another of the names can mean something else


def _text(row: Row) -> str:
    text = first_of(row, *SOLUTION, "text")
    if text is None and isinstance(answer := row.get("answer"), str) and _is_worked(answer):
        text = answer
    if not isinstance(text := _chat(text).get("response", text), str):
        raise lacking(row, "`steps` (a list) or `solution` (text)")
    return text


def _is_worked(answer: str) -> bool:
    return "=" in answer or len(answer.split(maxsplit=4)) > 4


def _chat(messages: Any) -> Row:
    """The last question of a conversation, and the last reply."""
    if not isinstance(messages, list):
        return {}
    names = {"user": "problem", "assistant": "response"}
    spoken = (message for message in messages if isinstance(message, dict) and str(message.get("role")) in names)
    return {names[message["role"]]: message.get("content") for message in spoken}
