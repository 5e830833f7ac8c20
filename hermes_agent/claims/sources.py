"""What the text presents a relation as following from. A relation with no such source is never refuted."""

from collections.abc import Iterator
from typing import NamedTuple

from hermes_agent.claims import cues
from hermes_agent.claims.identities import changed_side, is_meant_as_identity
from hermes_agent.claims.inference import MAX_PREMISES, binding, consistent, growing, is_equation, trial
from hermes_agent.claims.marks import bare
from hermes_agent.claims.relation import Relation
from hermes_agent.claims.shapes import (
    generalised,
    has_arithmetic_left,
    is_expanded,
    is_linear,
    is_near_miss,
    is_rational_rewrite,
    keeps_degree,
    looks_rewritten,
)
from hermes_agent.claims.terms import (
    FIELD_OPERATIONS,
    ORDERINGS,
    ZERO,
    Number,
    Term,
    Variable,
    apply,
    arguments,
    conjuncts,
    disjuncts,
    fold,
    operator_of,
    operators,
    show,
    subterms,
    variables,
)
from hermes_agent.claims.values import value_or_none

MAX_GAP = 60  # characters of prose, past which an equation may come from new reasoning


class Source(NamedTuple):
    premises: tuple[Term, ...]
    # Most relations are wrong only if they fail at every solution, since picking one root is a valid step.
    one_failure_refutes: bool = False
    keeps_every_solution: bool = False  # so one solution that fails is enough, whatever its sign
    is_certain: bool = False  # the prose leaves little room for another source
    instead: Term | None = None  # what is claimed, where that is not the relation itself


def sources(relation: Relation) -> Iterator[Source]:
    is_conditional = cues.CONDITIONS.match(relation.frame.rest.lstrip(",( ")) and not relation.is_universal
    if is_conditional or (relation.link.relation == "≈" and variables(relation.link.right)):
        return
    if relation.is_universal:
        if not relation.frame.is_denied_after:
            yield Source(relation.supposed, one_failure_refutes=True)
    elif relation.continues:
        yield from _of_link(relation)
    else:
        if is_meant_as_identity(relation):
            yield Source((), is_certain=True)
        yield from _of_equation(relation) if is_equation(relation.formula) else _of_inequality(relation)
        if identity := changed_side(relation):
            yield Source((), is_certain=True, instead=identity)


def _contradicts(relation: Relation, premises: tuple[Term, ...]) -> bool:
    """Equations that share no real solution may share complex ones, unless they are linear or fix every variable."""
    names = variables(*premises)
    if not relation.names <= names or not consistent(premises):
        return False
    is_determined = sum(map(is_equation, premises)) >= len(names)
    is_decisive = is_determined or all(map(is_linear, (*premises, relation.formula)))
    return is_decisive and consistent((*premises, relation.formula)) is False


def _of_equation(relation: Relation) -> Iterator[Source]:
    context, supposed = relation.context, relation.supposed
    is_stated_outright = context.is_blank and all(map(is_equation, supposed)) and relation.names <= variables(*supposed)
    can_contradict = context.is_blank or all(map(is_equation, supposed))
    if (
        supposed
        and not relation.frame.is_denied_after
        and (is_stated_outright or (can_contradict and _contradicts(relation, supposed)))
    ):
        yield Source(supposed)
    if not _is_solved(relation.formula) and _uses_known_values(relation):
        yield Source(_values(relation))
    previous = context.previous
    if previous and previous.names == relation.names and _is_solved(generalised(previous.formula)):
        if relation.is_derived and _finishes(relation, generalised(previous.formula)):
            yield from _from_previous(relation, previous.formula)
        return
    is_related = previous and is_equation(previous.formula) and previous.names & relation.names
    if previous and is_related and relation.is_derived:
        if not cues.JOINS_EQUATIONS.search(context.gap):
            yield from _from_previous(relation, previous.formula)
        gap = context.gap.strip(" ,.:@")
        if (len(gap) < MAX_GAP or cues.EQUATES.search(gap) or cues.SUBSTITUTES.search(gap)) and (
            gap or context.previous_was_derived
        ):
            yield from _from_several(relation, MAX_PREMISES)
    elif cues.COMBINES.search(context.gap) and not supposed and "set up" not in context.gap:
        yield from (
            source
            for source in _from_several(relation, 3)
            if len(source.premises) > 1 and not any(map(binding, source.premises))
        )
    elif relation.is_derived and _is_solved(relation.formula) and not supposed:
        yield from _from_several(relation, 1)  # the quadratic formula or the like came in between
    elif supposed and cues.SUBSTITUTES.search(relation.frame.opening) and not cues.TRIES.search(relation.frame.opening):
        yield from (source for source in _from_several(relation, len(supposed) + 1) if not binding(source.premises[-1]))


def _uses_known_values(relation: Relation) -> bool:
    """As in "Let x = 3. Then 2x = 7". A zero on the right marks the next factor of an equation, and so another case."""
    context, values = relation.context, _values(relation)
    if not relation.names <= variables(*values) or cues.turns_away(context.gap) or relation.frame.is_denied_after:
        return False
    if "solve for #" in context.gap:
        return False
    is_drawn = (
        relation.is_derived and context.gap.strip(" ,.:@") and context.previous and context.previous.formula in values
    )
    return set(values) <= context.stipulated or bool(is_drawn and ZERO not in arguments(relation.formula))


def _from_previous(relation: Relation, previous: Term) -> Iterator[Source]:
    is_alike = variables(previous) == relation.names
    is_rewrite = cues.REWRITES.search(relation.context.gap) or (
        relation.context.gap.strip(" ,.:@") and is_near_miss(previous, relation.formula)
    )
    if (is_alike and is_rewrite and previous not in relation.supposed) or _contradicts(relation, (previous,)):
        # A rewrite that keeps the degree has discarded no solution.
        keeps_all = (
            bool(cues.REWRITES.search(relation.context.gap) or not relation.context.gap)
            and is_alike
            and keeps_degree(previous, relation.formula)
        )
        yield Source((previous,), is_certain=is_alike, keeps_every_solution=keeps_all)
    before, after = generalised(previous), generalised(relation.formula)
    if before != previous and len(variables(before, after)) == 1 and consistent((before,)):
        yield Source((before,), is_certain=True, instead=after)  # equations in sin x alone, or in 2^x


def _from_several(relation: Relation, most: int) -> Iterator[Source]:
    context = relation.context
    if any(premise in context.imagined for premise in relation.supposed) and not context.is_blank:
        return  # a new case, to which the values of the last one do not apply
    if "formula" in context.gap and len(relation.names) > 2:
        return  # a general formula, whose letters are its own
    if cues.JOINS_EQUATIONS.search(context.gap) and _adds_facts(relation):
        return
    unsettled = context.varying - variables(*relation.supposed)
    equations = [fact for fact in context.facts if operator_of(fact.formula) == "="]
    for premises in growing(equations, relation.names, relation.supposed):
        if len(premises) > most or variables(*premises) & unsettled or not all(map(is_equation, premises)):
            return
        if _is_solved(relation.formula) and any(
            _is_solved(premise) and variables(premise) == relation.names for premise in premises
        ):
            return  # a name that gets a second value has probably been given a new meaning
        if (outcome := trial(premises, relation.formula)) and outcome.passes:
            return
        if _contradicts(relation, premises) or (len(premises) == 2 and _eliminates(relation, *premises)):
            yield Source(premises)
            return


def _adds_facts(relation: Relation) -> bool:
    """Whether its left side adds those of earlier equations, which need not have a common solution."""
    sides = [arguments(fact.formula) for fact in relation.context.facts if operator_of(fact.formula) == "="]
    if operator_of(relation.formula) != "=":
        return False
    left, right = arguments(relation.formula)
    added = [theirs for ours, theirs in sides if ours in subterms(left)]
    return len(added) > 1 and bool(value_or_none(apply("=", fold("+", added), right)))


def _eliminates(relation: Relation, first: Term, second: Term) -> bool:
    """Whether the prose substitutes one equation into another, and just the variable that they share is gone."""
    gone = variables(first, second) - relation.names
    is_announced = cues.SUBSTITUTES.search(f"{relation.context.gap} {relation.frame.opening}")
    return (
        bool(is_announced)
        and len(gone) == 1
        and gone <= variables(first) & variables(second)
        and relation.names <= variables(first, second)
    )


def _is_solved(formula: Term) -> bool:
    return all(map(binding, disjuncts(formula)))


def _finishes(relation: Relation, solved: Term) -> bool:
    """As in "x = 3 + 4, so x = 8", and not in "x = 9" followed by the next case."""
    value = arguments(disjuncts(solved)[0])[1]
    is_final = isinstance(bare(value), Number) or (
        operator_of(value) == "/" and not operators(*arguments(value)) and not relation.context.previous_was_derived
    )
    return (
        _is_solved(generalised(relation.formula))
        and not is_final
        and not _is_another_root(solved, relation.formula)
        and not cues.CONVERTS.search(relation.context.gap)
    )


def _is_another_root(first: Term, second: Term) -> bool:
    """Whether two formulas differ in one sign alone, as (1 + √5)/2 and (1 - √5)/2 do."""
    return show(first).replace("+", "-") == show(second).replace("+", "-")


def _of_inequality(relation: Relation) -> Iterator[Source]:
    context, supposed, previous = relation.context, relation.supposed, relation.context.previous
    is_stated_outright = (
        context.is_blank and cues.CONCLUDES.search(relation.frame.lead) and not relation.frame.is_denied_after
    )
    if supposed and relation.names <= variables(*supposed) and is_stated_outright:
        yield Source(supposed, one_failure_refutes=True)
    if not previous or previous.names != relation.names or not relation.is_derived:
        return
    if (
        operator_of(relation.formula) == operator_of(previous.formula) == "congruent"
        and len(relation.names) == 1
        and not variables(arguments(previous.formula)[2], arguments(relation.formula)[2])
    ):
        yield Source((previous.formula,))
    adds_a_bound = len(conjuncts(relation.formula)) > len(conjuncts(previous.formula))
    if adds_a_bound or not all(operators(formula) & ORDERINGS for formula in (relation.formula, previous.formula)):
        return
    if cues.REWRITES.search(context.gap):
        yield Source((previous.formula,), one_failure_refutes=True, is_certain=True)
    elif is_stated_outright and len(context.facts) == 1 and cues.OPENS_A_CLAUSE.search(relation.frame.lead):
        yield Source((previous.formula,))


def _of_link(relation: Relation) -> Iterator[Source]:
    equation = next((part for part in subterms(relation.formula) if operator_of(part) == "="), None)
    if (
        equation is None
        or not is_equation(relation.formula)
        or (relation.frame.is_denied_after and relation.link.is_last)
    ):
        return
    left, right = arguments(equation)
    if not variables(right):
        substitutes = (
            not isinstance(bare(right), Number) or relation.supposed or cues.SUBSTITUTES.search(relation.frame.opening)
        )
        values = _values(relation)
        if substitutes and relation.names <= variables(*values):
            yield Source(values)
        return
    if "derivative" in operators(left) and variables(right) <= variables(left):
        yield Source((), is_certain=True)
    is_name = isinstance(left, Variable) or isinstance(right, Variable)
    # Past algebra, a rewrite may rest on any equation that its names satisfy.
    is_alike = variables(left) == variables(right) and generalised(left) != left and generalised(right) != right
    is_free = is_alike and not any(
        fact.names <= relation.names and is_equation(fact.formula) for fact in relation.context.facts
    )
    is_rewrite = is_rational_rewrite(left, right) or (is_free and not operators(equation) & {"sin", "cos"})
    if is_name or not is_rewrite or relation.frame.rest.startswith("#"):
        return
    if not _may_be_a_condition(relation, left, right):
        yield Source(
            (),
            is_certain=True,
            keeps_every_solution=operators(left, right) <= FIELD_OPERATIONS and generalised(equation) == equation,
        )


def _may_be_a_condition(relation: Relation, left: Term, right: Term) -> bool:
    """As in r² = (h - 2)² + k² = (h - 4)² + k², which is an equation for h."""
    link, opening = relation.link, relation.frame.opening
    left, right = generalised(left), generalised(right)
    if cues.RESHAPES.search(opening) or consistent((relation.formula,)) is False:
        return False
    if link.follows_an_equation and cues.COMPARES.search(opening) and not is_expanded(right):
        return True
    is_in_place = not has_arithmetic_left(left) or (link.follows_an_equation and link.is_last)
    return is_in_place and not looks_rewritten(left, right)


def _values(relation: Relation) -> tuple[Term, ...]:
    """The newest value of each of the relation's variables."""
    newest: dict[str, Term] = {}
    for fact in relation.context.facts:
        if (pair := binding(fact.formula)) and (
            pair[0] not in relation.context.varying or fact.formula in relation.supposed
        ):
            newest.setdefault(pair[0], fact.formula)
    return tuple(formula for name, formula in newest.items() if name in relation.names)
