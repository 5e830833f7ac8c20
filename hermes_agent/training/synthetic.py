"""Rows made by putting errors into right solutions."""

import itertools
from collections.abc import Sequence
from random import Random

from hermes_agent.errors import HermesError
from hermes_agent.training.formats import problem_of, steps_of
from hermes_agent.training.mistakes import KINDS, Flawed, Original
from hermes_agent.training.rows import Item, Row, Unusable
from hermes_agent.training.styles import Style


def synthetic_rows(
    item: Item,
    seed: int = 0,
    error_rate: float = 0.3,
    versions: int = 1,
    kinds: Sequence[str] = tuple(KINDS),
    restyle: bool = False,
) -> list[Row]:
    """Up to `versions` different rows, each wrong with the chance `error_rate`."""
    if not kinds or set(kinds) - set(KINDS):
        raise HermesError(f"the kinds of error are {', '.join(KINDS)}")
    if not 0 <= error_rate <= 1 or versions < 1:
        raise HermesError("the error rate runs from 0 to 1, and there is at least one version of each solution")
    problem, steps = problem_of(item), steps_of(item)
    random = Random(f"{seed} {problem} {steps}".encode(errors="replace"))
    wrong = sum(random.random() < error_rate for _ in range(versions))
    flawed = list(itertools.islice(Original(problem, steps).flawed(kinds, random), max(wrong, 1)))
    if not flawed:  # if such solutions were kept, their kind of wording would always be labelled right
        raise Unusable("no calculation in it can take an error")
    style = Style(problem, str(random.random())) if restyle else None
    rows = []
    right = [Flawed(steps, len(steps))] if wrong < versions else []
    for lines, first_error in right + flawed[:wrong]:
        written = style.steps(lines) if style else [(line, at) for at, line in enumerate(lines) if line]
        rows.append(Row(problem, [text for text, _ in written], [at < first_error for _, at in written]))
    return rows
