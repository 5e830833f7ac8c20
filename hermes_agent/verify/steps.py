"""Steps as they enter the step graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Step:
    text: str
    context: str | list[str] = ""  # the problem and the earlier steps
    continues: bool = False  # its context is that of the step before it in the batch, and that step too
    thorough: bool = True  # false: skip slow proofs that cannot change the step's verdict
    scope: str | None = None  # whose memory it shares; None: that of its problem, from the steps in its context

    @property
    def passages(self) -> list[str]:
        return [self.context] if isinstance(self.context, str) else self.context


def as_step(given: str | Step | dict[str, Any]) -> Step:
    return given if isinstance(given, Step) else Step(given) if isinstance(given, str) else Step(**given)


def with_passages(steps: Sequence[str | Step]) -> Iterator[tuple[Step, tuple[str, ...]]]:
    """Each step with all that came before it: the problem first, even where it is empty."""
    passages: tuple[str, ...] = ("",)
    for step in map(as_step, steps):
        passages = passages if step.continues else tuple(step.passages or [""])
        yield step, passages
        passages += (step.text,)
