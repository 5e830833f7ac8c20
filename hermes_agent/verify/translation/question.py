"""A step as it is put to the models."""

import re
from dataclasses import dataclass

MAX_CONTEXT_LENGTH = 12_000


@dataclass(frozen=True, slots=True)
class Question:
    step: str
    context: tuple[str, ...] = ()  # the problem, then the earlier steps
    recalled: tuple[str, ...] = ()  # what memory holds
    is_asserted: bool = True  # false where the grammar saw that the step may not mean what it writes

    @property
    def given(self) -> str:
        return "\n".join(self.context)

    @property
    def background(self) -> str:
        return "\n".join([*self.context, *self.recalled])

    @property
    def recalled_names(self) -> list[str]:
        """The step's names that memory speaks of."""
        return sorted(letters(self.step) & letters("\n".join(self.recalled)))

    @property
    def text(self) -> str:
        """A long context keeps its two ends: the problem and the latest steps."""
        given, half = self.given, MAX_CONTEXT_LENGTH // 2
        given = given if len(given) <= MAX_CONTEXT_LENGTH else f"{given[:half]}\n[…]\n{given[-half:]}"
        sections = {"Context": given, "Proved earlier": "\n".join(self.recalled), "Step": self.step}
        if not self.background:
            return self.step
        return "\n\n".join(f"{title}:\n{text}" for title, text in sections.items() if text)


def letters(text: str) -> set[str]:
    """The one-letter names in a text. "a" and "I" count only beside a sign."""
    found = re.findall(r"(?<![^\W\d_])(?<!['\\])[^\W\d_aAIℕℤℚℝ](?![^\W\d_])|(?<![^\W\d_])[aAI](?= ?[^\w\s$]|$)", text)
    return {letter for run in (*found, *re.findall(r"(?<=[0-9])[a-z]{2}\b(?<!st|nd|rd|th)", text)) for letter in run}
