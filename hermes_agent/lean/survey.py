"""A model's statement as Lean took it apart, and the theorems that can be asked about it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from hermes_agent.claims.terms import ONE, PI, TWO, ZERO, Apply, Number, Term, Variable, apply

NATURALS, INTEGERS, RATIONALS = frozenset({"ℕ", "Nat"}), frozenset({"ℤ", "Int"}), frozenset({"ℚ", "Rat"})
REALS = frozenset({"ℝ", "Real"})
NUMBERS = NATURALS | INTEGERS | RATIONALS | REALS

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# By the last part of a Lean function's name. These only guide a guess, so a wrong match does no harm.
_OPERATIONS = {
    **{"hAdd": "+", "hSub": "-", "hMul": "*", "hDiv": "/", "hPow": "^", "hMod": "mod", "dvd": "divides"},
    **{"Eq": "=", "Ne": "≠", "lt": "<", "le": "≤", "gt": ">", "ge": "≥", "And": "and", "Or": "or", "Not": "not"},
    "Prime": "prime",
    **{name: name for name in "neg abs max min gcd lcm factorial choose root log sin cos".split()},
}


class Part(NamedTuple):
    text: str
    term: Term | None  # None where Python cannot evaluate it


@dataclass(frozen=True, slots=True)
class Survey:
    field: str
    written: str  # the signature as the model wrote it
    variables: dict[str, str]  # the type of each
    hypotheses: tuple[Part, ...]
    conclusion: Part
    flaws: tuple[tuple[str, str], ...]  # each one's kind, and the formula that it concerns

    @classmethod
    def of(cls, field: str, written: str, found: dict[str, Any]) -> "Survey":
        conclusion, *hypotheses = (
            Part(part["text"], _term(part["shape"])) for part in (found["conclusion"], *found["hypotheses"])
        )
        variables = {variable["name"]: variable["type"] for variable in found["variables"]}
        return cls(field, written, variables, tuple(hypotheses), conclusion, tuple(map(tuple, found["flaws"])))

    @property
    def may_be_vacuous(self) -> bool:
        return bool(self.hypotheses) or not NUMBERS.issuperset(self.variables.values())

    @property
    def holds(self) -> str:
        return f"{self.field} {self.written}".strip()

    @property
    def never_holds(self) -> str:
        """No hypothesis that was left out could undo this."""
        return self._given_hypotheses(f"¬({self.conclusion.text})")

    @property
    def is_absurd(self) -> str:
        return self._given_hypotheses("False")

    @property
    def has_example(self) -> str:
        return self._somewhere()

    @property
    def has_counterexample(self) -> str:
        """Zero is no counterexample, since not everyone counts it as a natural number."""
        positive = [f"0 < {name}" for name, kind in self.variables.items() if kind in NATURALS]
        return self._somewhere(*positive, f"¬({self.conclusion.text})")

    def _binders(self) -> list[str]:
        return [f"({name} : {kind})" for name, kind in self.variables.items()]

    def _given_hypotheses(self, conclusion: str) -> str:
        named = [f"(h{str(at).translate(_SUBSCRIPTS)} : {part.text})" for at, part in enumerate(self.hypotheses)]
        return " ".join([self.field, *self._binders(), *named, ":", conclusion]).strip()

    def _somewhere(self, *more: str) -> str:
        facts = " ∧ ".join([*(f"({part.text})" for part in self.hypotheses), *more]) or "True"
        return f"{self.field} : {'∃ ' + ' '.join(self._binders()) + ', ' if self.variables else ''}{facts}".strip()


def _term(shape: Any) -> Term | None:
    match shape:
        case int():
            return Number(shape)
        case str():
            return Variable(shape)
        case ["OfScientific.ofScientific", int(digits), ["Bool.true"], int(places)]:
            return Number(digits, places)
        case [str(name), *rest] if None not in (found := [_term(argument) for argument in rest]):
            return _applied(name.rpartition(".")[2], tuple(filter(None, found)))
    return None


def _applied(name: str, args: tuple[Term, ...]) -> Term | None:
    match name, args:
        case "ofNat" | "cast", (inner,):
            return inner
        case "Even" | "Odd", (number,):
            return apply("=", apply("mod", number, TWO), ONE if name == "Odd" else ZERO)
        case "Iff", (a, b):
            return apply("or", apply("and", a, b), apply("and", apply("not", a), apply("not", b)))
        case "sqrt", (radicand,):
            return apply("root", TWO, radicand)
        case "pi" | "π", ():
            return PI
    return Apply(_OPERATIONS[name], args) if name in _OPERATIONS else None
