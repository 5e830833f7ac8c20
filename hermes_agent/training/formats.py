"""Reads the formats that problems and labelled solutions come in."""

import re
from typing import Any

from hermes_agent.claims import split_steps
from hermes_agent.tasks.fields import ANSWER, PROBLEM, SOLUTION, STEPS, first_of, lacking, tidied
from hermes_agent.training.rows import Item, Label, Row, Unusable

_CALCULATOR_NOTE = re.compile(r"<<[^<>]*>>")
_GSM8K_ANSWER = re.compile(r"^#### *(.+?)\s*\Z", re.MULTILINE)
_SHEPHERD_TAG = "ки"
_SHEPHERD_STEP = re.compile(r"\bStep 1:")
_END_OF_A_QUESTION = re.compile(r"(?<=\?)\s")
_STEP_NUMBER = re.compile(r"\AStep \d+:\s*")
_RATINGS: dict[Any, Label] = {1: True, 0: None, -1: False}


def problem_of(item: Item) -> str:
    problem = first_of(tidied(item), *PROBLEM)
    if not isinstance(problem, str):
        raise Unusable(str(lacking(item, "`problem` (text)")))
    return problem


def steps_of(item: Item) -> list[str]:
    """A GSM8K reference loses its calculator notes, and its `#### 72` becomes a sentence."""
    steps = _needed(item, *STEPS, *SOLUTION, "answer")
    if isinstance(steps, str) and _GSM8K_ANSWER.search(steps):
        text = _GSM8K_ANSWER.sub(r"The answer is \1.", _CALCULATOR_NOTE.sub("", steps))
        return [line.strip() for line in text.splitlines() if line.strip()]
    if isinstance(steps, str):
        return split_steps(steps)
    if not isinstance(steps, list) or not all(isinstance(step, str) for step in steps):
        raise Unusable("the steps are not a list of strings")
    return steps


def has_steps(item: Item) -> bool:
    return first_of(tidied(item), *STEPS, *SOLUTION) is not None


def answer_of(item: Item) -> str:
    answer = str(_needed(item, *ANSWER))
    if not (answer := (final[1] if (final := _GSM8K_ANSWER.search(answer)) else answer).strip()):
        raise Unusable("its answer is empty")
    return answer


def is_labelled(item: Item) -> bool:
    return first_of(tidied(item), "labels", "label") is not None


def labelled_rows(item: Item) -> list[Row]:
    """The rows in one line of TRL's stepwise format, PRM800K, Math-Shepherd or ProcessBench."""
    item = tidied(item)
    label = _needed(item, "labels", "label")
    if isinstance(label, list):
        return [_stepwise(item, label)]
    if isinstance(label, dict):
        try:
            return _prm800k(item["question"]["problem"], label)
        except (LookupError, TypeError) as error:
            raise Unusable(f"it is not a row of PRM800K ({type(error).__name__}: {error})") from None
    if isinstance(label, str) and isinstance(item.get("input"), str):
        return [_math_shepherd(item["input"], label)]
    steps = steps_of(item)
    if type(label) is not int or not -1 <= label < len(steps):
        raise Unusable("it needs `labels`, one for each step, or `label`: the first wrong step from 0, or -1 for none")
    return [Row.wrong_from(problem_of(item), steps, label).to_first_error()]


def _stepwise(item: Item, labels: list[Any]) -> Row:
    neutral = item.get("neutral") or []
    if not isinstance(neutral, list) or any(label not in (True, False, None) for label in labels):
        raise Unusable("a label is true, false, or null for neutral, and `neutral` is a list of steps")
    read = [None if label is None or (label and at in neutral) else bool(label) for at, label in enumerate(labels)]
    return Row(problem_of(item), steps_of(item), read)


def _prm800k(problem: str, label: Item) -> list[Row]:
    """The path that the labeller took, and a row for each rated step beside it."""
    if label.get("finish_reason") == "bad_problem":
        return []
    rows, steps, labels = [], list[str](), list[Label]()
    for step in label["steps"]:
        chosen, completions = step.get("chosen_completion"), step["completions"] or []
        for at, other in enumerate(completions):
            if at != chosen and other["rating"] is not None and not other.get("flagged"):
                rows.append(Row(problem, [*steps, other["text"]], [*labels, _RATINGS[other["rating"]]]))
        taken = step.get("human_completion") if chosen is None else completions[chosen]
        if not taken:
            break
        taken = {"text": taken} if isinstance(taken, str) else taken
        steps.append(taken["text"])
        labels.append(True if taken.get("rating") is None else _RATINGS[taken["rating"]])
    is_covered = not steps or any(row.completions[: len(steps)] == steps for row in rows)
    return rows if is_covered else [Row(problem, steps, labels), *rows]


def _math_shepherd(tagged: str, signed: str) -> Row:
    """The texts differ only where a tag became a sign, so they are walked together."""
    pieces, at = list[tuple[str, Label]](), 0
    pending = ""
    for piece in tagged.split(_SHEPHERD_TAG)[:-1]:
        if not signed.startswith(piece, at):
            raise Unusable("its `input` and `label` differ in more than their tags")
        at += len(piece)
        pending += piece
        if signed.startswith(_SHEPHERD_TAG, at):  # these two letters belong to the text
            pending, at = pending + _SHEPHERD_TAG, at + len(_SHEPHERD_TAG)
        elif signed[at : at + 1] in ("+", "-"):
            pieces.append((pending, signed[at] == "+"))
            pending, at = "", at + 1
        else:
            raise Unusable("a tag in its `input` has no + or - in its `label`")
    if not pieces:
        raise Unusable("its `input` has no tags")
    first = next((at for at, (text, _) in enumerate(pieces) if _SHEPHERD_STEP.search(text)), 0)
    opening = _SHEPHERD_TAG.join(text for text, _ in pieces[: first + 1])
    if not (start := _SHEPHERD_STEP.search(opening) or _END_OF_A_QUESTION.search(opening)):
        raise Unusable("with no `Step 1:` and no question, the problem cannot be told from the solution")
    problem, first_step = opening[: start.start()], opening[start.end() :]
    texts = [first_step, *(text for text, _ in pieces[first + 1 :])]
    steps = [_STEP_NUMBER.sub("", text.strip()) for text in texts]
    return Row(problem.strip(), steps, [label for _, label in pieces[first:]])


def _needed(item: Item, *names: str) -> Any:
    if (value := first_of(tidied(item), *names)) is None:
        raise Unusable(str(lacking(item, f"`{names[0]}`")))
    return value
