"""Theorems that a conclusion follows from premises, for all values of the variables."""

import math

from hermes_agent.claims.claim import Holds
from hermes_agent.claims.inference import example
from hermes_agent.claims.shapes import ALGEBRAIC, generalised
from hermes_agent.claims.terms import (
    FIELD_OPERATIONS,
    ORDERINGS,
    ZERO,
    Apply,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    operator_of,
    operators,
    substitute,
    subterms,
    variables,
)
from hermes_agent.claims.values import antidifference
from hermes_agent.lean import syntax
from hermes_agent.lean.algebra import derivation
from hermes_agent.lean.exact import Rewriter
from hermes_agent.lean.hints import sign_hints
from hermes_agent.lean.logic import conjunction, guards
from hermes_agent.lean.syntax import Sort, Unstatable, is_natural, typed
from hermes_agent.lean.theorem import ORDERED_FIELD, REALS, Theorem, block, complex_numbers

MAX_MODULUS = 30
_DIVISIBILITY = frozenset({"divides", "congruent"})
_KNOWN = ALGEBRAIC | {"max", "min", "sin", "cos", "derivative"}


def consequence(claim: Holds) -> Theorem:
    used = operators(claim.conclusion, *claim.premises)
    if "i" in used:
        return _over_complex(claim)
    if used & _DIVISIBILITY or (claim.integers and not used & {"/", "root", "sum", "abs"}):
        return _over_integers(claim)
    if any(operator_of(part) == "sum" and variables(part) for part in subterms(claim.conclusion)):
        return _closed_form(claim)
    return _over_reals(claim)


def _theorem(system: str, sort: Sort, premises: list[Term], conclusion: Term, tactics: list[str]) -> Theorem:
    names = " ".join(map(syntax.identifier, sorted(variables(conclusion, *premises))))
    parts = [syntax.proposition(part, lambda atom: syntax.atom(atom, sort)) for part in (*premises, conclusion)]
    return Theorem(f"{system} ({names} : {sort})".strip(), " → ".join(parts), block(tactics))


def _guarded(claim: Holds, premises: list[Term], conclusion: Term) -> tuple[list[Term], Term]:
    """A rewrite is claimed where it is defined. "For all x" claims that it is defined, too."""
    needed = [guard for guard in guards(conclusion) if variables(guard)]
    given = [*premises, *(guard for guard in guards(*premises) if variables(guard))]
    if claim.everywhere:
        return list(dict.fromkeys(given)), conjunction([conclusion, *needed])
    return list(dict.fromkeys([*given, *needed])), conclusion


def _over_reals(claim: Holds) -> Theorem:
    premises, conclusion = _guarded(
        claim, [generalised(premise, _KNOWN) for premise in claim.premises], generalised(claim.conclusion, _KNOWN)
    )
    formulas = [*premises, conclusion]
    used = operators(*formulas)
    powers = (part for formula in formulas for part in subterms(formula) if operator_of(part) == "^")
    needs_laws = used & syntax.IRRATIONAL or not all(is_natural(arguments(part)[1]) for part in powers)
    system = REALS if needs_laws else ORDERED_FIELD
    if found := derivation(premises, conclusion):
        names = {premise: f"h{at}" for at, premise in enumerate(premises)}
        tactics = [f"intro {' '.join(names.values())}"] * bool(names) + [f"exact {found.proof(names)}"]
        return _theorem(system, Sort.REAL, premises, conclusion, tactics)._replace(arithmetic=found.words)
    if _needs_other_laws(claim):
        raise Unstatable
    return _theorem(system, Sort.REAL, premises, conclusion, _search(formulas))


def _search(formulas: list[Term]) -> list[str]:
    """Tactics for what multipliers alone do not give. The last formula is the conclusion."""
    used = operators(*formulas)
    tactics = ["differentiate"] * ("derivative" in used)
    rewriter = Rewriter(formulas, for_algebra=True)
    simpler = [rewriter.rewritten(formula) for formula in formulas]
    tactics += [*rewriter.tactics, "intros"]
    tactics += dict.fromkeys(fact for formula in simpler for part in subterms(formula) for fact in _laws(part))
    solves = len(variables(*simpler)) == 1 and "=" in operators(*simpler[:-1])  # as x³ = 27 gives x = 3
    if solves or operators(*simpler) & (ORDERINGS | {"root", "abs"}):
        tactics += sign_hints(simpler)
    is_ring_equality = operators(*simpler) <= FIELD_OPERATIONS | {"=", "≠", "π"}
    nonzero = [arguments(part)[0] for part in simpler[:-1] if operator_of(part) == "≠" and arguments(part)[1] == ZERO]
    cancels = "".join(
        f"have := Lean.Grind.Field.mul_inv_cancel ‹{typed(factor, Sort.REAL)} ≠ 0›; " for factor in nonzero
    )
    endings = [f"({cancels}clear_denominators; grobner)" if nonzero else "grobner"] * is_ring_equality
    endings.append("grind [Hermes.abs, Hermes.max, Hermes.min]")
    if "root" in used and operator_of(formulas[-1]) == "=":
        endings.append("exact eq_of_sq_eq ((sign_mul _ _).1.mpr (by grind)) (by grind)")
    return [*tactics, "first | " + " | ".join(endings)]


def _needs_other_laws(claim: Holds) -> bool:
    """Whether it rests on a law of powers or logarithms, so that asking Lean would only waste time."""
    used = operators(claim.conclusion, *claim.premises)
    conclusion, *premises = map(generalised, (claim.conclusion, *claim.premises))
    if conclusion == claim.conclusion or {"sin", "cos"} <= used or used & {"derivative", "max", "min"}:
        return False
    return example(tuple(premises), conclusion) is None


def _laws(term: Term) -> list[str]:
    match term:
        case Apply("root", (Number(2, 0), Apply("^", (base, Number(2, 0))))) if variables(base):
            return [f"have := sqrt_sq {typed(base, Sort.REAL)}"]
        case Apply("root", (Number(n), radicand)) if variables(radicand):
            return [f"have := Reals.root_spec (n := {n}) (x := {typed(radicand, Sort.REAL)}) (by decide)"]
        case Apply("root" | "π") if not variables(term):
            return [f"have : 0 < {typed(term, Sort.REAL)} := by estimate"]
        case Apply("sin", (angle,)):
            return [f"have := Reals.sin_sq_add_cos_sq {typed(angle, Sort.REAL)}"]
    return []


def _over_complex(claim: Holds) -> Theorem:
    premises, conclusion = _guarded(claim, list(claim.premises), claim.conclusion)
    return _theorem(complex_numbers(*premises, conclusion), Sort.COMPLEX, premises, conclusion, ["grind"])


def _over_integers(claim: Holds) -> Theorem:
    names = variables(claim.conclusion, *claim.premises)
    relations = [
        part
        for formula in (claim.conclusion, *claim.premises)
        for part in subterms(formula)
        if operator_of(part) in _DIVISIBILITY
    ]
    moduli = {arguments(part)[0 if operator_of(part) == "divides" else 2] for part in relations}
    tactic = "first | omega | grind"
    if len(names) == 1 and moduli and all(isinstance(m, Number) and is_natural(m) for m in moduli):
        period = math.lcm(*(m.digits for m in moduli if isinstance(m, Number)))
        if 0 < period <= MAX_MODULUS:
            cases = f"rcases r with {'_ | ' * period}r <;> grind"
            name = syntax.identifier(min(names))
            tactic += f" | induction {name} using by_remainder {period} (by decide) with | h r _ _ => {cases}"
    return _theorem("", Sort.INTEGER, list(claim.premises), claim.conclusion, [tactic])


def _closed_form(claim: Holds) -> Theorem:
    """A sum up to a variable, by induction."""
    premises, conclusion = _guarded(claim._replace(everywhere=False), [], claim.conclusion)
    sums = [part for part in arguments(conclusion) if operator_of(part) == "sum"]
    if claim.premises or operator_of(conclusion) != "=" or len(sums) != 1 or len(variables(conclusion)) != 1:
        raise Unstatable
    index, body, first, last = arguments(sums[0])
    assert isinstance(index, Variable)
    if isinstance(last, Variable):
        other = next(side for side in arguments(conclusion) if side != sums[0])
        formula = substitute(other, {last.name: index})
    else:
        formula = antidifference(body, index, first)
    if any(variables(guard) for guard in guards(body)) and not is_natural(first):
        raise Unstatable
    function = _function(index, formula)
    step = "; ".join(
        [
            f"intro {syntax.identifier(index.name)} _",
            *(
                f"have : {syntax.atom(guard, Sort.RATIONAL)} := (by grind)"
                for guard in guards(body, formula)
                if isinstance(guard, Apply)
            ),
            "grind",
        ]
    )
    tactics = [
        "intros",
        f"rewrite [sum_eq {function} (by grind) (by {step}) (by decide +kernel) ‹_› (by grind)]",
        "grind",
    ]
    return _theorem("", Sort.RATIONAL, premises, conclusion, tactics)


def long_sum(total: Apply) -> tuple[Theorem, Term]:
    """A sum of a polynomial between numbers, by its closed form and not term by term."""
    index, body, first, last = total.args
    assert isinstance(index, Variable)
    formula = antidifference(body, index, first)
    result = substitute(formula, {index.name: last})
    proof = f"sum_eq {_function(index, formula)} (by grind) (by grind)" + " (by decide +kernel)" * 3
    return Theorem("", syntax.atom(apply("=", total, result), Sort.RATIONAL), proof), result


def _function(index: Term, body: Term) -> str:
    return f"(fun {syntax.expression(index, Sort.RATIONAL)} => {syntax.expression(body, Sort.RATIONAL)})"
