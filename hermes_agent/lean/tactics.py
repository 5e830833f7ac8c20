"""Proofs to try on a model's statement before any prover model is asked.

One that a workspace's Lean does not know fails at once, so the lists serve every version.
"""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from hermes_agent.claims.terms import Number, Term, arguments, literal, operator_of, subterms
from hermes_agent.claims.values import Point, is_exact, value
from hermes_agent.lean.dialect import Dialect
from hermes_agent.lean.hints import sign_hints
from hermes_agent.lean.survey import INTEGERS, NATURALS, Survey
from hermes_agent.lean.syntax import Sort, Unstatable, expression

MAX_CASES = 64
MAX_WITNESS = 200

_CORE = ("omega", "decide +kernel", "grind", "simp_all [Even, Odd] <;> grind")
_WORKSPACE = (
    *("omega", "norm_num", "decide +kernel", "decide", "linarith", "positivity", "ring1", "nlinarith"),
    *("(field_simp; ring1)", "grind", "simp_all", "(subst_vars; norm_num)", "aesop"),
)
_DOMAIN_TACTICS = (
    "(constructor <;> linarith)",
    "exact Set.toFinite _",
    "infer_instance",
    "(apply Continuous.intervalIntegrable; fun_prop)",
)
# Tactics cannot guess the `k` of "n = 2 * k + 1 for some k".
_AS_REMAINDERS = "simp only [{}] at *".format(
    ", ".join(
        f"show ∀ a m : {kind}, (∃ k, a = m * k) ↔ m ∣ a from fun _ _ => Iff.rfl, "
        f"show ∀ a : {kind}, (∃ k, a = 2 * k + 1) ↔ a % 2 = 1 from "
        "fun a => ⟨fun ⟨_, _⟩ => by omega, fun _ => ⟨a / 2, by omega⟩⟩"
        for kind in ("Nat", "Int")
    )
)


def quick(dialect: Dialect) -> tuple[str, ...]:
    return ("assumption", *(_WORKSPACE if dialect.imports else _CORE))


def list_side_condition_tactics(dialect: Dialect) -> tuple[str, ...]:
    """Return the tactics for side conditions, such as that a divisor is not zero or that an integral exists."""
    return (*quick(dialect), *(_DOMAIN_TACTICS if dialect.imports else ()))


def proofs(survey: Survey, dialect: Dialect) -> Iterator[str]:
    """For a goal with the statement's variables and hypotheses."""
    yield from (f"by intros; {tactic}" for tactic in quick(dialect))
    if "∃" in survey.written:
        yield from (f"by intros; {_AS_REMAINDERS} <;> {tactic}" for tactic in ("omega", "grind"))
        yield f"by refine Exists.imp (fun (n : Nat) (h : n < {MAX_WITNESS} ∧ _) => h.2) ?_; decide +kernel"
    terms = [part.term for part in (*survey.hypotheses, survey.conclusion) if part.term]
    whole = [name for name, kind in survey.variables.items() if kind in NATURALS | INTEGERS]
    for modulus in _moduli(terms) if whole else ():
        if modulus ** len(whole) <= MAX_CASES:
            yield f"by {' <;> '.join(_by_remainder(name, modulus) for name in whole)} <;> {_closing(dialect)}"
    for name in (name for name in whole if survey.variables[name] in NATURALS):
        yield f"by induction {name} <;> grind"
        yield f"by induction {name} <;> simp_all [Finset.sum_range_succ] <;> nlinarith"
        yield f"by sum_induction {name}"
    if integers := [name for name in whole if survey.variables[name] in INTEGERS]:
        roots = [*integers, *(f"({a} {sign} {b})" for a, b in itertools.combinations(integers[:3], 2) for sign in "+-")]
        yield f"by {''.join(f'have := Int.sq_nonneg {root}; ' for root in roots)}grind"
    if survey.field:
        with suppress(Unstatable):
            yield f"by {'; '.join([*sign_hints(terms), *_root_facts(terms), 'grind'])}"
        yield "by open Hermes in estimate"


def proofs_at(point: Point, survey: Survey, dialect: Dialect) -> Iterator[str]:
    """For a goal that some values exist. Lean reads those that the point lacks off their definitions."""
    steps = [
        f"refine Exists.intro ({_written(point[name])}) ?_" if name in point else "apply Exists.intro"
        for name in survey.variables
    ]
    if len(point) < len(survey.variables):
        steps += ["repeat' apply And.intro", "all_goals try first | exact fun _ => rfl | (intros; rfl) | exact default"]
    steps += [f"try {_AS_REMAINDERS}"] * ("∃" in survey.written)
    steps += _root_facts(list(point.values())) if survey.field else []
    for tactic in quick(dialect):
        yield f"by {'; '.join(f'({step})' for step in [*steps, f'all_goals {tactic}'])}"


def _closing(dialect: Dialect) -> str:
    return "(try ring_nf at *) <;> omega" if "Mathlib" in dialect.imports else "grind"


def _by_remainder(name: str, modulus: int) -> str:
    cases = " ∨ ".join(f"{name} = {modulus} * q + {remainder}" for remainder in range(modulus))
    return f"(obtain ⟨q, {' | '.join(['rfl'] * modulus)}⟩ : ∃ q, {cases} := ⟨{name} / {modulus}, by omega⟩)"


def _moduli(terms: list[Term]) -> list[int]:
    places = {"mod": 1, "divides": 0}
    found = (
        arguments(part)[places[op]] for term in terms for part in subterms(term) if (op := operator_of(part)) in places
    )
    return sorted({number.digits for number in found if isinstance(number, Number) and number.digits > 1})[-2:]


def _root_facts(terms: list[Term]) -> list[str]:
    roots = dict.fromkeys(part for term in terms for part in subterms(term) if operator_of(part) == "root")
    return [f"have := sqrt_spec ({expression(arguments(root)[1], Sort.REAL)} : ℝ)" for root in roots]


def _written(number: Term) -> str:
    return expression(literal(exact) if is_exact(exact := value(number)) else number, Sort.REAL)
