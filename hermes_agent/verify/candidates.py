"""Each claim of a step, with the verdict that it will have if Lean accepts its theorems."""

from dataclasses import dataclass
from fractions import Fraction

from hermes_agent.claims import Claim, Context, Fails, Holds, Unread, read
from hermes_agent.claims.inference import binding
from hermes_agent.claims.judgement import NOT_TRIED
from hermes_agent.claims.terms import COMPARISONS, Number, Term, arguments, operator_of, show
from hermes_agent.claims.values import Value, is_exact, value, value_or_none
from hermes_agent.lean.syntax import Unstatable, prefix
from hermes_agent.lean.theorem import Theorem
from hermes_agent.lean.theorems import correction, refuted_relation, theorems
from hermes_agent.verify.results import ClaimResult, Miscalculation, Verdict, clipped

MAX_ESTIMATED = 10**100


@dataclass(slots=True)
class Candidate:
    text: str
    span: tuple[int, int]
    expected: Verdict
    detail: str
    theorems: tuple[Theorem, ...] = ()
    miscalculation: Miscalculation | None = None

    @classmethod
    def of(cls, claim: Claim, step: str) -> "Candidate":
        text = clipped(step[slice(*claim.span)])
        if isinstance(claim, Unread):
            return cls(text, claim.span, Verdict.UNDECIDED, claim.reason)
        try:
            needed = tuple(theorems(claim))
        except Unstatable:
            return cls(text, claim.span, Verdict.UNDECIDED, "not proved")
        if isinstance(claim, Fails):
            return cls(text, claim.span, Verdict.INCORRECT, _why_false(claim), needed, find_miscalculation(claim))
        return cls(
            text, claim.span, Verdict.CORRECT, f"given {_listed(claim.premises)}" if claim.premises else "", needed
        )

    def settled(self, failures: dict[Theorem, str]) -> ClaimResult:
        for theorem in self.theorems if failures else ():
            if theorem in failures:
                return ClaimResult(self.text, self.span, Verdict.UNDECIDED, failures[theorem])
        return ClaimResult(self.text, self.span, self.expected, self.detail, self.theorems, self.miscalculation)


def candidates(step: str, context: Context, thorough: bool) -> list[Candidate]:
    """Unless `thorough`, only plain arithmetic is confirmed in a step that cannot be correct."""
    try:
        claims = read(step, context, thorough=thorough)
        if not thorough and not all(isinstance(claim, Holds) for claim in claims):
            claims = [Unread(claim.span, NOT_TRIED) if _is_slow_to_confirm(claim) else claim for claim in claims]
        return [Candidate.of(claim, step) for claim in claims]
    except Exception as error:  # a fault in reading one step must not cost the rest of a file
        context.lose_thread()
        return [Candidate.of(Unread((0, len(step)), f"Hermes failed to read it ({type(error).__name__})"), step)]


def find_miscalculation(claim: Fails) -> Miscalculation | None:
    """The stated value is the right side of the equation, unless the left side is a numeral."""
    relation = claim.readings[0]
    if claim.point or operator_of(relation) != "=":
        return None
    left, right = arguments(relation)
    values: list[Value] = list(map(value_or_none, (left, right) if isinstance(left, Number) else (right, left)))
    return Miscalculation(*map(Fraction, values)) if all(map(is_exact, values)) else None


def _is_slow_to_confirm(claim: Claim) -> bool:
    return isinstance(claim, Holds) and prefix(claim.conclusion) is None


def _listed(formulas: tuple[Term, ...]) -> str:
    return " and ".join(map(show, formulas))


def _why_false(claim: Fails) -> str:
    relation, exact = refuted_relation(claim), dict(correction(claim))
    sides = [*exact, *(side for side in relation.args if side not in exact and relation.op in COMPARISONS)]
    outcome = (
        " and ".join(filter(None, (_value_of(side, exact.get(side)) for side in sides))) or f"{show(relation)} is false"
    )
    if not claim.point:
        return outcome
    point = ", ".join(f"{name} = {show(term)}" for name, term in claim.point.items())
    if conditions := tuple(premise for premise in claim.premises if not binding(premise)):
        return f"{point} satisfies {_listed(conditions)}, but there {outcome}"
    return f"{'with' if claim.premises else 'at'} {point}, {outcome}"


def _value_of(side: Term, exact: Term | None) -> str:
    """The exact value is part of the theorem. A decimal beside it is only for the reader."""
    values = [] if exact is None else [f"= {show(exact)}"]
    number = value(side)
    is_plain = isinstance(side, Number) or (exact is not None and operator_of(exact) != "/")
    if not is_plain and not isinstance(number, complex) and abs(number) < MAX_ESTIMATED and number != round(number):
        values.append(f"≈ {float(number):.7g}")
    return " ".join([show(side), *values]) if values else ""
