"""Joins the alternatives of a solution into one chain: "x = 2 or x = 5", "x = 2, 5", "x - 2 = 0 or x + 3 = 0"."""

from collections.abc import Iterator
from itertools import pairwise

from hermes_agent.claims import cues
from hermes_agent.claims.chains import Chain, Side
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.terms import ZERO, Term, Variable, apply, fold, variables
from hermes_agent.claims.tokens import BREAK

MAX_ALTERNATIVES = 12
_OR, _AND = ("or", ", or"), ("and", ", and", ",")


def join_alternatives(framed: list[Frame], joined: set[int]) -> Iterator[Frame]:
    """Adds to `joined` the start of each lone value that becomes an alternative."""
    for equation, frame in pairwise(framed):
        _name_the_root(equation, frame)
    at = 0
    while at < len(framed):
        end = at + 1
        while end < min(len(framed), at + MAX_ALTERNATIVES) and _is_alternative(framed[at], framed[end]):
            end += 1
        group, at = framed[at:end], end
        if len(group) == 1:
            yield group[0]
            continue
        joined.update(frame.chain.sides[0].start for frame in group)
        yield from _merged(group)


def _name_the_root(equation: Frame, frame: Frame) -> None:
    """Reads "x² = 4 has the roots 2 and -2" as if it had "x =" before the first."""
    chain, side = frame.chain, frame.chain.sides[0]
    if chain.relations or side.term is None or variables(side.term) or not cues.LISTS_ROOTS.search(frame.opening):
        return
    names = variables(*(side.term for side in equation.chain.sides if side.term))
    if _is_equation(equation.chain) and len(names) == 1 and frame.rest.startswith(("and #", ", #")):
        chain.sides.insert(0, Side(Variable(names.pop()), side.start, side.start))
        chain.relations.append("=")


def _is_alternative(first: Frame, other: Frame) -> bool:
    chain = other.chain
    is_next_line = other.lead == "," and any(token.kind == BREAK for token in chain.before)
    if is_next_line or other.lead not in _OR + _AND or not _is_equation(first.chain) or not _is_read(chain):
        return False
    unknown, value = first.chain.sides[0].term, first.chain.sides[-1].term
    assert unknown is not None and value is not None and chain.sides[-1].term is not None
    lists_values = isinstance(unknown, Variable) and not variables(value, chain.sides[-1].term) - {"i"}
    if not chain.relations:
        return (lists_values and not other.rest.partition(" ")[0].isalpha()) or (
            lists_values and other.rest.startswith(("or", "and #"))
        )
    if other.lead in _OR:
        # Otherwise "or" may only bring in another form: "2x = 4, or x = 2".
        are_parallel = chain.sides[0].term == unknown or chain.sides[-1].term == value == ZERO
        are_solved = isinstance(unknown, Variable) and isinstance(chain.sides[0].term, Variable)
        return (
            _is_equation(chain)
            and bool(variables(unknown))
            and (are_solved or (are_parallel and (other.lead == "or" or lists_values)))
        )
    return lists_values and _is_equation(chain) and chain.sides[0].term == unknown and not first.supposition


def _is_read(chain: Chain) -> bool:
    return all(side.term is not None and not side.ambiguous for side in chain.sides)


def _is_equation(chain: Chain) -> bool:
    return set(chain.relations) == {"="} and _is_read(chain) and chain.modulus is None


def _merged(group: list[Frame]) -> Iterator[Frame]:
    """The calculations inside each alternative, and then the alternatives as one relation."""
    first, last = group[0], group[-1]
    unknown = first.chain.sides[0]
    equations: list[Term] = []
    for frame in group:
        sides = frame.chain.sides
        if len(sides) > 2:
            yield Frame(Chain(sides[1:], frame.chain.relations[1:]), "", first.opening, last.rest, last.next_sentence)
        left, right = (sides[0] if len(sides) > 1 else unknown).term, sides[-1].term
        assert left is not None and right is not None
        equations.append(apply("=", left, right))
    whole = Side(fold("or", equations), unknown.start, last.chain.sides[-1].end)
    chain = Chain(
        [unknown, whole], ["holds"], before=first.chain.before, after=last.chain.after, in_latex=first.chain.in_latex
    )
    yield Frame(chain, first.lead, first.opening, last.rest, last.next_sentence)
