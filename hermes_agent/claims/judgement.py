"""Turns one asserted relation into a claim."""

from collections.abc import Callable
from itertools import chain

from hermes_agent.claims import cues
from hermes_agent.claims.claim import Claim, Fails, Holds, Span, Unread
from hermes_agent.claims.identities import is_misquoted
from hermes_agent.claims.inference import (
    Trial,
    binding,
    consistent,
    example,
    growing,
    is_equation,
    is_integral,
    plainness,
    trial,
)
from hermes_agent.claims.marks import HUNDRED
from hermes_agent.claims.readings import Readings
from hermes_agent.claims.relation import Relation
from hermes_agent.claims.rounding import sway
from hermes_agent.claims.shapes import generalised, has_a_period, instance_of, share_a_factor
from hermes_agent.claims.sources import Source, sources
from hermes_agent.claims.terms import (
    Number,
    Term,
    Variable,
    apply,
    arguments,
    disjuncts,
    operator_of,
    operators,
    subterms,
    variables,
)
from hermes_agent.claims.values import NoValue, Point, value, value_or_none

UNSUPPORTED = "it does not follow from what was read"
NOT_TRIED = "not tried, since the verdict does not depend on it"
MAX_OTHER_SOURCES = 10
_USUALLY_COMPLEX = frozenset("iωζ")
_USUALLY_INTEGERS = frozenset("kmn")


def judge_calculation(span: Span, readings: Readings, find_doubt: Callable[[], str]) -> Claim:
    """The claim of a relation without variables. A doubt is sought only if it is false, and then spares it."""
    try:
        for reading in readings.reasonable:
            if value(reading):
                return Holds(span, reading)
    except NoValue as reason:
        return Unread(span, str(reason))
    if (doubt := find_doubt()) or any(map(value_or_none, readings.excuses)):
        return Unread(span, doubt or "it is false as written, but may be shorthand")
    return Fails(span, readings.reasonable)


def judge(relation: Relation, wants_proof: bool) -> Claim | None:
    """None where it only repeats an earlier relation, which proves nothing. Seeking premises takes most of the time."""
    if relation.supposed and consistent(relation.supposed) is False and "i" not in operators(relation.formula):
        return Unread(relation.span, "its premises have no solution")
    claim = _stated_solutions(relation)
    if not claim and wants_proof:
        claim = _supported(relation) or _refuted(relation) or Unread(relation.span, UNSUPPORTED)
    elif not claim:
        refutation = _refuted(relation)
        claim = (_supported(relation) or refutation) if refutation else Unread(relation.span, NOT_TRIED)
    if isinstance(claim, Holds) and claim.conclusion in claim.premises:
        return Unread(claim.span, "it was only supposed") if claim.conclusion in relation.context.imagined else None
    return claim


def judge_quoted_identity(relation: Relation) -> Fails | None:
    """A premise after "since" is taken on trust, unless it is a formula misquoted: since (a + b)² = a² + b²."""
    if not is_misquoted(relation) or not (failures := _failures(relation, Source(()), relation.readings.reasonable)):
        return None
    return Fails(relation.span, relation.readings.reasonable, (), min(failures, key=plainness))


def judge_converse(relation: Relation, claim: Holds) -> Claim | None:
    """To solve an inequality, or to say "if and only if", claims the way back too."""
    previous, context = relation.context.previous, relation.context
    if not previous or previous.formula not in claim.premises or previous.names != relation.names:
        return None
    is_solved = cues.SOLVES.search(f"{context.gap} {relation.frame.opening}") and not is_equation(previous.formula)
    if not is_solved and not cues.MEANS_THE_SAME.search(f"{context.gap} {relation.frame.opening}"):
        return None
    premises = tuple(claim.conclusion if premise == previous.formula else premise for premise in claim.premises)
    if (point := example(premises, previous.formula, claim.integers)) is None:
        return Unread(claim.span, "it follows, but has other solutions")
    return Holds(claim.span, previous.formula, premises, point, claim.integers)


def _supported(relation: Relation) -> Claim | None:
    """The relation as an identity, or as a consequence of the nearest facts that give it."""
    supposed = relation.supposed
    earlier = () if relation.is_universal else growing(relation.context.facts, relation.names, supposed)
    for premises in chain([()] * (not relation.is_universal or not supposed), [supposed] * bool(supposed), earlier):
        for reading in relation.readings.reasonable:
            if example(premises, reading, relation.integers) is not None:
                return _from_fewest(relation, reading, premises)
    return None


def _from_fewest(relation: Relation, conclusion: Term, premises: tuple[Term, ...]) -> Holds:
    for premise in premises[::-1]:
        fewer = tuple(other for other in premises if other != premise)
        if (is_equation(premise) or premise not in relation.supposed) and example(
            fewer, conclusion, relation.integers
        ) is not None:
            premises = fewer
    point = example(premises, conclusion, relation.integers)
    assert point is not None
    return Holds(relation.span, conclusion, premises, point, relation.integers, relation.is_universal)


def _refuted(relation: Relation) -> Claim | None:
    if relation.names & _USUALLY_COMPLEX and not relation.is_universal:
        return None  # the solver sees only real values
    for source in sources(relation):
        if relation.context.stale.intersection(source.premises).difference(relation.supposed):
            continue
        if not source.premises and not relation.is_universal and has_a_period(relation.formula):
            continue
        readings = relation.readings.reasonable if source.instead is None else (source.instead,)
        if failures := _failures(relation, source, readings):
            if _is_loosely_true(relation, source, failures) or _has_another_source(relation, source):
                return None
            if source.premises and cues.SUBSTITUTES.search(relation.context.gap) and _fills_in_a_formula(relation):
                return None
            return Fails(relation.span, readings, source.premises, min(failures, key=plainness))
    return None


def _failures(relation: Relation, source: Source, readings: tuple[Term, ...]) -> list[Point]:
    outcome = trial(source.premises, readings[0], relation.integers)
    if not outcome:
        return []
    failures = [
        point for point in outcome.failures if all(value_or_none(other, point) is False for other in readings[1:])
    ]
    if source.keeps_every_solution:
        return failures
    if not source.one_failure_refutes:
        return [] if outcome.passes or failures != outcome.failures else failures
    if not relation.context.is_blank:
        # The problem may restrict the variables in words that were not read.
        return [point for point in failures if is_integral(point, 1)]
    may_be_integers = relation.names & _USUALLY_INTEGERS and not relation.is_universal
    return [point for point in failures if is_integral(point)] if may_be_integers else failures


def _is_loosely_true(relation: Relation, source: Source, failures: list[Point]) -> bool:
    excuses = [
        *relation.readings.excuses,
        *_with_new_decimals(source.instead or relation.formula, source.premises, relation.context.setting.rounded),
    ]
    # One root may be the one that was rounded, but a shorthand must work throughout.
    enough = any if all(map(binding, disjuncts(relation.formula))) else all
    return any(enough(value_or_none(excuse, point) for point in failures[:4]) for excuse in excuses)


def _has_another_source(relation: Relation, source: Source) -> bool:
    """Whether some other earlier facts may be what the relation came from."""
    facts = (
        []
        if relation.is_universal
        else [fact for fact in relation.context.facts if fact.formula not in source.premises]
    )
    starts = [at for at, fact in enumerate(facts) if fact.names & relation.names][:MAX_OTHER_SOURCES]
    for at in starts:
        fact, names = facts[at], relation.names
        if source.is_certain and not source.premises and binding(fact.formula):
            continue  # a rewrite does not quietly use an old value
        if _shares_complex_solutions(fact.formula, relation.formula):
            return True
        for others in chain([(fact.formula,)], growing(facts[at:], names), growing(facts[at:], names, source.premises)):
            outcome = trial(others, relation.formula) or trial(
                tuple(map(generalised, others)), generalised(relation.formula)
            )
            if outcome is None:
                if not source.is_certain and fact.names <= names and is_equation(fact.formula):
                    return True
            elif outcome.passes:
                may_pick = not source.is_certain or (len(others) == 1 and not source.keeps_every_solution)
                picks_a_case = is_equation(relation.formula) and may_pick and not _is_by_chance(others, outcome)
                if not outcome.failures or picks_a_case:
                    return True
    return False


def _is_by_chance(premises: tuple[Term, ...], outcome: Trial) -> bool:
    """One pass among the samples of a free variable is no case of the premises."""
    return len(outcome.passes) == 1 and len(variables(*premises)) > sum(map(is_equation, premises))


def _fills_in_a_formula(relation: Relation) -> bool:
    """Whether it is an earlier fact with something put for a name, as A = π·12² is for A = πr², against no value."""
    facts = [fact.formula for fact in relation.context.facts]
    known = dict(filter(None, (binding(fact) for fact in reversed(facts) if fact not in relation.context.stale)))
    # With ab = 4 at hand, putting 4 for b is a slip.
    of_others = {arguments(fact)[-1] for fact in facts if not isinstance(arguments(fact)[0], Variable)}
    for fact in facts:
        values = instance_of(fact, relation.formula) if operators(*arguments(fact)) and not binding(fact) else None
        changed = {name: term for name, term in (values or {}).items() if term != Variable(name)}
        if (
            changed
            and variables(*changed.values()).isdisjoint(changed)
            and of_others.isdisjoint(changed.values())
            and all(known.get(name, term) == term for name, term in changed.items())
        ):
            return True
    return False


def _shares_complex_solutions(first: Term, second: Term) -> bool:
    """The solver sees only real solutions, and z² + z + 1 = 0 has none."""
    if not operator_of(first) == operator_of(second) == "=" or consistent((first,)):
        return False
    return bool(share_a_factor(apply("-", *arguments(first)), apply("-", *arguments(second))))


def _with_new_decimals(formula: Term, premises: tuple[Term, ...], rounded: set[Number]) -> list[Term]:
    """A decimal that is new, or was rounded before, may be inexact, so the sides need only be near."""
    known = {part for premise in premises for part in subterms(premise)}
    new = [part for part in subterms(formula) if isinstance(part, Number) and part.places and part not in known]
    if not new and known.isdisjoint(rounded):
        return []
    # From whole numbers and the four operations, a decimal needs no rounding but its own.
    is_direct = operators(*premises) <= {"+", "-", "*", "/", "neg", "="} and not any(
        isinstance(part, Number) and part.places for part in known
    )
    equations = [part for part in disjuncts(formula) if operator_of(part) == "="]
    return [
        apply("≤", apply("abs", gap), sway(gap, new) if is_direct else apply("/", apply("abs", gap.args[1]), HUNDRED))
        for gap in (apply("-", *arguments(equation)) for equation in equations)
    ]


def _stated_solutions(relation: Relation) -> Claim | None:
    """Puts each value of `x = 2 or x = 5` back into its equation. This needs no solver, nor real values."""
    previous, options = relation.context.previous, disjuncts(relation.formula)
    points = [dict([pair]) for option in options if (pair := binding(option))]
    if len(points) < len(options) or not previous or previous.names != relation.names or relation.continues:
        return None
    equation, is_complex = previous.formula, "i" in operators(relation.formula)
    if (
        operator_of(equation) != "="
        or binding(equation)
        or equation in relation.context.stale
        or not relation.is_derived
        or operators(equation) & {"sin", "cos"}
    ):
        return None
    is_rounded = (
        any(isinstance(part, Number) and part.places for part in subterms(relation.formula))
        or "≈" in relation.frame.chain.relations
    )
    if is_rounded or (len(points) == 1 and not is_complex and consistent((equation,))):
        return None
    others = [
        fact.formula for fact in relation.context.facts if fact.names == relation.names and is_equation(fact.formula)
    ]
    for point in points:
        if value_or_none(equation, point) is False and not any(value_or_none(other, point) for other in others):
            return Fails(relation.span, (equation,), (), point)
    if is_complex and all(value_or_none(equation, point) for point in points):
        return Holds(relation.span, relation.formula, (equation,), points[0])
    return None
