"""Labelled solutions, in TRL's stepwise format."""

import hashlib
from dataclasses import dataclass
from typing import Any

from hermes_agent.errors import HermesError

Label = bool | None  # right, wrong or neutral
Item = dict[str, Any]  # one row of an input file


class Unusable(HermesError):
    """An item that can give no rows, however often it is tried."""


@dataclass(slots=True)
class Row:
    prompt: str
    completions: list[str]
    labels: list[Label]

    def __post_init__(self) -> None:
        if len(self.labels) != len(self.completions):
            raise Unusable(f"there are {len(self.labels)} labels for {len(self.completions)} steps")
        if not self.completions:
            raise Unusable("there are no steps")

    @classmethod
    def wrong_from(cls, prompt: str, steps: list[str], first_error: int) -> "Row":
        """Every step from `first_error` on is wrong. With -1, none is."""
        return cls(prompt, steps, [not 0 <= first_error <= at for at in range(len(steps))])

    @property
    def first_error(self) -> int:
        return self.labels.index(False) if False in self.labels else -1

    @property
    def problem_key(self) -> str:
        return " ".join(self.prompt.casefold().split())

    def is_held_out(self, share: float, seed: int) -> bool:
        """It depends on the problem's words alone, so a problem falls on the same side in every file."""
        digest = hashlib.sha256(f"{seed} {self.problem_key}".encode(errors="replace")).digest()
        return int.from_bytes(digest[:6]) < share * 2**48

    def to_first_error(self) -> "Row":
        end = self.first_error + 1 or None
        return Row(self.prompt, self.completions[:end], self.labels[:end])

    def to_json(self) -> Item:
        """TRL's labels are booleans, so a neutral step is `true` there, and is listed in `neutral`."""
        return {
            "prompt": self.prompt,
            "completions": self.completions,
            "labels": [label is not False for label in self.labels],
            "neutral": [at for at, label in enumerate(self.labels) if label is None],
        }
