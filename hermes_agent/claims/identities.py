"""Tells when two expressions are presented as one. An equation is not an identity, so this takes evidence."""

from hermes_agent.claims import cues
from hermes_agent.claims.inference import example, trial
from hermes_agent.claims.relation import Relation
from hermes_agent.claims.shapes import (
    collects_like_terms,
    has_arithmetic_left,
    is_expanded,
    same_degree,
    same_leading_terms,
    share_a_factor,
)
from hermes_agent.claims.terms import (
    ZERO,
    Term,
    Variable,
    apply,
    arguments,
    operator_of,
    operators,
    subterms,
    variables,
)


def is_meant_as_identity(relation: Relation) -> bool:
    context, frame = relation.context, relation.frame
    if operator_of(relation.formula) != "=" or frame.is_denied_after:
        return False
    left, right = arguments(relation.formula)
    if operators(left) & {"derivative", "sum"} or relation.evaluates_a_definition:
        return bool(variables(right)) and variables(right) <= variables(left) and not cues.EQUATES.search(frame.opening)
    if variables(left) != variables(right) or isinstance(left, Variable) or isinstance(right, Variable):
        return False
    are_expanded = is_expanded(left) and is_expanded(right)
    collects = context.is_blank and collects_like_terms(left, right)
    if are_expanded and not same_leading_terms(left, right) and not collects:
        return False
    reshapes = cues.RESHAPES.search(frame.opening) or cues.RESHAPES.search(context.gap[-150:])
    related = [
        fact.formula for fact in context.facts if fact.names & relation.names and operator_of(fact.formula) == "="
    ]
    ahead = f"{frame.rest} {frame.next_sentence}"
    stands_alone = not related and not cues.EQUATES.search(f"{context.gap} {ahead}") and "@" not in ahead
    if stands_alone and (
        (reshapes and context.is_blank) or collects or (same_leading_terms(left, right) and not are_expanded)
    ):
        return True
    sides = [side for formula in related for side in arguments(formula)]
    if not reshapes or cues.EQUATES.search(frame.opening) or right in sides or (context.is_blank and not related):
        return False
    is_part = left in context.mentioned or any(left in subterms(side) and left != side for side in sides)
    return (same_degree(left, right) or (left == context.tail and not related)) and (is_part or not related)


def is_misquoted(relation: Relation) -> bool:
    if (
        operator_of(relation.formula) != "="
        or len(relation.names) < 2
        or any(fact.names & relation.names for fact in relation.context.facts)
    ):
        return False
    left, right = arguments(relation.formula)
    is_expansion = operator_of(left) == "^" and not is_expanded(left) and is_expanded(right)
    return is_expansion and variables(left) == variables(right) and not relation.context.is_blank


def changed_side(relation: Relation) -> Term | None:
    """Where simplifying a relation leaves one side as it was, the claim that the other is unchanged in value."""
    context, formula = relation.context, relation.formula
    if (
        not context.previous
        or operator_of(formula) != "="
        or operator_of(context.previous.formula) != operator_of(formula)
    ):
        return None
    before, gap = context.previous.formula, context.gap
    is_announced = bool(cues.RESHAPES.search(gap))
    if (
        relation.supposed
        or cues.turns_away(gap)
        or cues.SUBSTITUTES.search(gap)
        or (gap.strip(" ,.:@⇒⇔") and not is_announced)
    ):
        return None
    pairs = list(zip(arguments(before), arguments(formula), strict=True))
    for (kept, _), (old, new) in (pairs, pairs[::-1]):
        if (
            example((), apply("=", kept, _)) is None
            or not variables(new)
            or variables(new) != variables(old)
            or new in subterms(old)
            or isinstance(old, Variable)
        ):
            continue
        if not is_announced and not (
            has_arithmetic_left(before) and context.previous_was_derived and relation.is_derived
        ):
            continue
        if kept == ZERO and (cues.BOTH_SIDES.search(gap) or not is_announced or share_a_factor(old, new) is not False):
            continue
        outcome = trial((before,), formula)
        return None if outcome and outcome.passes else apply("=", old, new)
    return None
