"""Why a calculation that is false as written may still not be a slip, and why one that is true may be."""

from hermes_agent.claims import cues, edges
from hermes_agent.claims.context import Context
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.links import Link
from hermes_agent.claims.marks import bare
from hermes_agent.claims.measures import has_odd_dimensions, labels
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.shorthands import agrees_in_part, is_a_size
from hermes_agent.claims.terms import ORDERINGS, Number, arguments, operator_of, operators, subterms, variables

SUPPOSED = "it is only supposed"
_OPENS_A_QUOTE = pattern(r"""["“‘'](?:\$|\\\()?$""")


def doubt_of(link: Link, frame: Frame, context: Context, text: str) -> str:
    """The reason, or "" where there is none."""
    if _is_reported(link, frame, text):
        return "it may be only quoted"
    if link.is_first and link.is_last and (reason := _doubt_of_lone(link, frame, context)):
        return reason
    is_target = link.is_first and isinstance(link.left, Number) and context.facts
    if is_target and cues.TESTS.search(f"{context.gap} {frame.opening}"):
        return "it may be a trial against a target"
    if is_a_size(link.left, link.right) and cues.DROPS_THE_SIGN.search(
        " ".join([frame.opening, *labels(link.right), frame.rest])
    ):
        return "the sign may be in the words"
    if link.is_worded and agrees_in_part(link.left, link.right):
        return "the words beside it may be only a remark"
    return "it goes on in words" if link.is_last and link.relation not in "∣∤" and edges.ends_midway(frame) else ""


def has_other_rules(link: Link, sentence: str) -> bool:
    """Whether the sentence is about a program's arithmetic, or an order that is not by size."""
    if cues.ON_A_MACHINE.search(sentence):
        return True
    if link.relation in ORDERINGS and isinstance(link.left, Number) and isinstance(link.right, Number):
        return bool(cues.OTHER_ORDERS.search(sentence))
    return bool(cues.IN_CODE.search(sentence)) and any(
        operator_of(term) in ("^", "/") or (isinstance(term, Number) and term.places)
        for term in (*subterms(link.left), *subterms(link.right))
    )


def flaw_of(link: Link) -> str:
    """What the truth of its numbers would not make right, or ""."""
    if ("±" in operators(link.left)) != ("±" in operators(link.right)) and link.relation == "=":
        return "only one side has two values"
    return "its units do not fit" if labels(link.left, link.right) and has_odd_dimensions(link.left, link.right) else ""


def may_depend_on_order(link: Link, frame: Frame, context: Context) -> bool:
    """Whether it multiplies different names, where they may be matrices or the like. Theorems take them for numbers."""
    if not (context.setting.may_not_commute or cues.VECTORS.search(frame.opening)):
        return False
    for term in (*subterms(link.left), *subterms(link.right)):
        factors = arguments(term)[:1] * 2 if operator_of(term) == "^" else arguments(term)
        if operator_of(term) in ("*", "^") and len(variables(*factors)) > 1 and all(map(variables, factors)):
            return True
    return False


def _doubt_of_lone(link: Link, frame: Frame, context: Context) -> str:
    """A relation that is a whole chain may be a statement under discussion."""
    if cues.IMAGINES.match(frame.supposition):
        return SUPPOSED
    ends_in_a_number = isinstance(bare(link.right), Number)
    are_numbers = ends_in_a_number and isinstance(bare(link.left), Number)
    if are_numbers and context.facts and link.relation not in ("holds", "∣", "∤"):
        return "it may be a deliberate contradiction"
    # "We need 3 × 4 = 12 eggs" states a value.
    states_a_value = link.relation in "=≈" and ends_in_a_number and not frame.opening.endswith("or")
    return "it may be a condition to be met" if cues.DEMANDS.search(frame.opening) and not states_a_value else ""


def _is_reported(link: Link, frame: Frame, text: str) -> bool:
    """Whether the sentence quotes it, or puts it right."""
    start = link.span[0]
    return bool(
        (frame.opening and _OPENS_A_QUOTE.search(text, max(start - 3, 0), start))
        or (cues.REPORTS.search(frame.opening) and not labels(link.right))
        or frame.next_sentence.startswith(("wait , no", "no , wait", "no wait"))
        or frame.rest.startswith(("should be @", "should read @", "should have been @"))
        or (frame.opening.endswith(("replace", "change")) and frame.rest.startswith(("with @", "by @", "to @")))
    )
