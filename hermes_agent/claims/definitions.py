"""Definitions of functions, sequences and operators: `f(x) = …`, `a_n = …`, `a ⋆ b = …`."""

from hermes_agent.claims import cues
from hermes_agent.claims.context import Context
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.inference import example
from hermes_agent.claims.marks import plain
from hermes_agent.claims.names import Definition, depends_unseen
from hermes_agent.claims.terms import Term, Variable, apply, arguments, operator_of, show, subterms, variables

_CONDITIONS = ("if", "for @", "for #", "for even", "for odd", "when")
_USUALLY_FUNCTIONS = frozenset("fghCPφ")


def define(frame: Frame, context: Context) -> bool:
    """Records the chain as a definition, if it is one. A function that is met first as an unknown stays one."""
    sides = [side.term for side in frame.chain.sides if side.term is not None]
    calls = [arguments(part) for side in sides for part in subterms(side) if operator_of(part) == "call"]
    if not calls:
        return False
    if _defines(frame, context, [show(call[0]) for call in calls]):
        return True
    for name, *given in calls:
        is_function = show(name) in _USUALLY_FUNCTIONS and (show(name) in "fgh" or variables(*given))
        if show(name) not in context.names.quantities and (
            is_function or (show(name).endswith("_") and variables(*given))
        ):
            context.names.definitions.setdefault(show(name), None)
    return False


def _defines(frame: Frame, context: Context, called: list[str]) -> bool:
    head, body = frame.chain.sides[0].term, frame.chain.sides[1].term
    if head is None or operator_of(head) != "call" or frame.chain.relations[0] != "=":
        return False
    name, parameters, definitions = called[0], _parameters(head), context.names.definitions
    if not parameters or name.endswith("'") or _is_in_doubt(frame) or _is_to_be_solved(frame):
        return False
    is_introduced = frame.supposition.startswith(("let", "define", "consider"))
    is_restated = name in definitions and not is_introduced
    if called.count(name) > 1 or body is None or frame.rest.lstrip(",( ").startswith(_CONDITIONS):
        definitions[name] = None
    elif not variables(body) & set(parameters):
        return False
    elif is_restated and not cues.RESHAPES.search(context.gap) and not _agrees(head, body, context):
        definitions[name] = None
    elif not is_restated and (meaning := context.resolve(body)):
        is_explicit = not depends_unseen(meaning, set(parameters))
        definitions[name] = Definition(parameters, plain(meaning)) if is_explicit else None
        return is_explicit
    return False


def _agrees(head: Term, body: Term, context: Context) -> bool:
    known, stated = context.resolve(head), context.resolve(body)
    return bool(known and stated and example((), apply("=", known, plain(stated))) is not None)


def _is_in_doubt(frame: Frame) -> bool:
    """A question does not doubt the function that it is about: "If f(x) = 2x, what is f(3)?", "Is f(x) = x² even?"."""
    is_subject = frame.supposition or frame.rest.startswith(("a ", "an ", "even", "odd"))
    return bool(frame.doubt) and not (frame.rest.endswith("?") and is_subject)


def _is_to_be_solved(frame: Frame) -> bool:
    return bool(cues.SEEKS.search(frame.opening[-60:]))


def _parameters(head: Term) -> tuple[str, ...]:
    given = arguments(head)[1:]
    names = tuple(dict.fromkeys(part.name for part in given if isinstance(part, Variable)))
    return names if len(names) == len(given) else ()
