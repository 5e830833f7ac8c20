"""How well first errors were found, by the measure of ProcessBench."""

from dataclasses import dataclass


@dataclass(slots=True)
class FirstErrorScore:
    wrong: int = 0
    found: int = 0
    clean: int = 0
    left_alone: int = 0

    def add(self, label: int, first_error: int) -> None:
        if label < 0:
            self.clean += 1
            self.left_alone += first_error < 0
        else:
            self.wrong += 1
            self.found += first_error == label

    def __bool__(self) -> bool:
        return bool(self.wrong or self.clean)

    @property
    def f1(self) -> float:
        """The harmonic mean of the two shares, out of 100."""
        found, left_alone = self.found / max(self.wrong, 1), self.left_alone / max(self.clean, 1)
        return 200 * found * left_alone / (found + left_alone) if found or left_alone else 0.0

    def __str__(self) -> str:
        shares = (
            ("first errors found", self.found, self.wrong),
            ("clean solutions left alone", self.left_alone, self.clean),
        )
        parts = [f"{name} {part / whole:.1%} ({part} of {whole})" for name, part, whole in shares if whole]
        return ", ".join(parts + [f"F1 {self.f1:.1f}"] * (len(parts) == 2))
