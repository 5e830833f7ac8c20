"""Finds the final answer of a solution, and tells when two answers are the same."""

import asyncio
from functools import lru_cache

from hermes_agent.tasks.algebra_process import AlgebraProcess
from hermes_agent.tasks.comparison import same
from hermes_agent.tasks.extraction import MAX_ANSWER_LENGTH, bare, stated_answer
from hermes_agent.tasks.spelling import tidy

__all__ = ["asame_answer", "extract_answer", "same_answer", "stated_answer"]

TIME_LIMIT = 5.0

_process = AlgebraProcess()


def extract_answer(solution: str, is_cut_off: bool = False) -> str | None:
    """The final answer as a bare value, with no unit, box or sentence. None if the solution gives none."""
    stated = stated_answer(solution, is_cut_off)
    return bare(stated) if stated else None


def same_answer(first: str | None, second: str | None) -> bool:
    """Whether two answers mean the same, in either order. A missing answer equals none.

    What SymPy cannot settle in `TIME_LIMIT` seconds counts as different. Any thread may call this.
    """
    pair = sorted((first or "", second or ""))
    verdict = _without_algebra(*pair)
    return _with_algebra(*pair) if verdict is None else verdict


async def asame_answer(first: str | None, second: str | None) -> bool:
    """`same_answer`, without holding up the event loop."""
    verdict = _without_algebra(*sorted((first or "", second or "")))
    return await asyncio.to_thread(same_answer, first, second) if verdict is None else verdict


@lru_cache(maxsize=65_536)
def _without_algebra(first: str, second: str) -> bool | None:
    """The verdict, unless it hangs on a formula."""
    if first == second or not (first.strip() and second.strip()):
        return first == second and bool(first.strip())
    if max(len(first), len(second)) > MAX_ANSWER_LENGTH:
        return False

    def algebra(left: str, right: str) -> bool:
        raise LookupError

    try:
        return same(tidy(first), tidy(second), algebra)
    except LookupError:
        return None
    except RecursionError:
        return False


@lru_cache(maxsize=65_536)
def _with_algebra(first: str, second: str) -> bool:
    seconds = TIME_LIMIT

    def algebra(left: str, right: str) -> bool:
        nonlocal seconds
        if not (_is_tractable(left) and _is_tractable(right)):
            raise TimeoutError
        verdict, spent = _process.ask(left, right, seconds)
        seconds -= spent
        return verdict

    try:
        return same(tidy(first), tidy(second), algebra)
    except TimeoutError, RecursionError:
        return False


@lru_cache(maxsize=4096)
def _is_tractable(formula: str) -> bool:
    """Remembered, so that a tower of powers costs a vote one time-out, and not one for each of its rivals."""
    try:
        _process.ask(formula, "1", TIME_LIMIT)
    except TimeoutError:
        return False
    return True
