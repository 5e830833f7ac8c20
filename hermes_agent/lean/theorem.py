"""A theorem as Lean source."""

from typing import NamedTuple

from hermes_agent.claims.terms import Term, arguments, show, subterms
from hermes_agent.lean.syntax import identifier, is_square_root

ORDERED_FIELD = "{ℝ : Type} [OrderedField ℝ]"
REALS = "{ℝ : Type} [Reals ℝ]"
_COMPLEX = "{ℂ : Type} [Lean.Grind.Field ℂ] [Lean.Grind.IsCharP ℂ 0] (i : ℂ) (_ : i ^ 2 = -1)"


class Theorem(NamedTuple):
    binders: str
    statement: str
    proof: str
    arithmetic: str | None = None  # the statement for the worker's fast path, which needs no proof
    preamble: str = ""  # the commands that it relies on, where a model wrote it
    imports: tuple[str, ...] = ()  # a workspace's modules, where it does not rest on Hermes's library

    @classmethod
    def of_signature(cls, signature: str, proof: str, preamble: str, imports: tuple[str, ...]) -> "Theorem":
        """A signature is what follows a theorem's name: binders, a colon and the statement."""
        depth = 0
        for at, character in enumerate(signature):
            depth += (character in "([{⦃") - (character in ")]}⦄")
            if character == ":" and not depth:
                return cls(signature[:at].strip(), signature[at + 1 :].strip(), proof, None, preamble, imports)
        raise ValueError("a signature has a colon")

    @property
    def is_closed(self) -> bool:
        """Whether it has no variable and no hypothesis, and so means the same in any problem."""
        return self.binders in ("", ORDERED_FIELD, REALS) and not any(sign in self.statement for sign in "∀∃→")

    @property
    def text(self) -> str:
        return f"{self.binders} : {self.statement}" if self.binders else self.statement

    def source(self, name: str) -> str:
        return f"theorem {name}{' ' * bool(self.binders)}{self.binders} : {self.statement} := {self.proof}"


def complex_numbers(*formulas: Term) -> str:
    roots = dict.fromkeys(part for formula in formulas for part in subterms(formula) if is_square_root(part))
    defined = (
        f" ({name} : ℂ) (_ : {name} ^ 2 = {show(arguments(root)[1])})"
        for root in roots
        for name in [identifier(show(root))]
    )
    return _COMPLEX + "".join(defined)


def block(tactics: list[str]) -> str:
    return "(by" + "".join(f"\n    {tactic}" for tactic in tactics) + ")"
