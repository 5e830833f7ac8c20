"""Whether the ends of a chain are really its ends, or only part of something that goes on in words."""

from hermes_agent.claims import cues
from hermes_agent.claims.chains import VERBS, Side
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.marks import bare, is_fraction
from hermes_agent.claims.measures import counted
from hermes_agent.claims.shapes import is_expanded
from hermes_agent.claims.terms import ZERO, Number, Term, arguments, operator_of, operators, subterms, variables
from hermes_agent.claims.tokens import WORD


def words_before(frame: Frame) -> list[str]:
    """The words that run right up to the chain."""
    before = frame.chain.before
    start = next((at + 1 for at in range(len(before) - 1, -1, -1) if before[at].kind != WORD), 0)
    return [token.text for token in before[start:][-8:]]


def starts_midway(frame: Frame) -> bool:
    """As in "the cube of 3 + 4 = 343" or "2 shirts at $5 + 3 = 13"."""
    lead, first = words_before(frame), frame.chain.sides[0].term
    if frame.opening.endswith("# and") and first is not None and operator_of(bare(first)) == "/":
        return True  # 1 and 1/4
    if (
        not lead
        or cues.MEETS.search(frame.lead)
        or cues.INTRODUCES.fullmatch(lead[-1])
        or (frame.chain.in_latex and cues.NAMES_AN_EXPRESSION.fullmatch(lead[-1]))
        or lead[-3:] == ["a", "total", "of"]
        or cues.NAMES_A_SOLUTION.search(frame.lead)
    ):
        return False
    if frame.chain.in_latex:
        return bool(cues.TAKES_AN_OPERAND.fullmatch(lead[-1]))
    follows_number = len(lead) == len(frame.chain.before) and frame.opening.removesuffix(frame.lead).endswith("# ")
    return bool(
        cues.TAKES_AN_OPERAND.search(" ".join(lead[-3:]))
        or (follows_number and cues.JOINS_OPERANDS.search(" ".join(lead)))
    )


def starts_with_label(frame: Frame) -> bool:
    """As in "Day 2 = 5 + 3" or "Pages 12-19 = 8": the first side ends a name for the value."""
    lead, side = words_before(frame), frame.chain.sides[0]
    if frame.chain.spelt_out and not side.worded:
        return True  # half = 150/2
    if not lead or side.term is None or (cues.INTRODUCES.fullmatch(lead[-1]) and "unit" not in operators(side.term)):
        return False
    if operator_of(side.term) == "-":
        low, high = map(bare, arguments(side.term))
        if not isinstance(low, Number) or not isinstance(high, Number):
            return False
        return (lead[-1] == "from" and not frame.chain.in_latex) or (low < high and _is_plural(lead[-1]))
    is_decimal = isinstance(number := bare(side.term), Number) and number.places > 0
    return isinstance(number, Number) and not is_decimal and not frame.chain.in_latex


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not cues.INTRODUCES.fullmatch(word) and word not in ("was", "has", "equals", "leaves")


def ends_midway(frame: Frame) -> bool:
    """As in "7/2 = 3 and 1/2"."""
    return frame.rest.startswith(("#", "and #", "or #", "with #", ", #", "to #")) or bool(
        cues.QUALIFIES.match(frame.rest)
    )


def relates(frame: Frame, at: int, left: Term, right: Term) -> bool:
    """Whether a relation in words, such as "is" or "is prime", is about the sides next to it and nothing more."""
    chain = frame.chain
    verb, (subject, complement) = chain.relations[at], chain.sides[at : at + 2]
    if not complement.after_words or cues.MEETS.search(frame.lead):
        return True
    if at == 0 and not _is_subject(frame, subject):
        return False
    trailing = (
        chain.after[0].text if at + 1 == len(chain.relations) and chain.after and chain.after[0].kind == WORD else ""
    )
    if trailing and not subject.worded and not cues.ENDS_A_STATEMENT.fullmatch(trailing):
        return False
    if "unit" in operators(left if verb == "holds" else right) and not subject.worded and operator_of(left) != "*":
        return False
    if verb == "holds" and "divisorCount" in operators(right) and frame.rest not in ("", "."):
        return False  # "12 has 2 divisors which are prime"
    if verb in VERBS and not counted(left) <= counted(right):
        return False  # "75% of one pan is 12"
    if verb == "becomes" or (variables(left) and _is_reshaped(frame, verb, left, right)):
        return variables(right) <= variables(left) and (bool(variables(right)) or not variables(left) or at == 0)
    if verb not in VERBS:
        return True
    if variables(left, right):
        return "derivative" in operators(left)
    return _computes(subject) or (verb in ("is", "equals") and complement.worded and _computes(complement))


def _is_reshaped(frame: Frame, verb: str, left: Term, right: Term) -> bool:
    """As in "Expanding (x + 1)² gives …", and not in "Factoring 2x gives 2x(x + 3)", which takes a factor out."""
    if frame.rest.startswith("as "):
        return False  # "as a factor"
    is_announced = verb == "gives" and cues.RESHAPES.fullmatch("".join(words_before(frame)[-1:]))
    is_whole = not is_expanded(left) or operator_of(left) in ("+", "-")
    is_same = variables(left) == variables(right) and left not in subterms(right)
    return bool(is_announced or verb == "equals") and is_whole and is_same


def _is_subject(frame: Frame, side: Side) -> bool:
    lead = words_before(frame)
    if lead and side.term is not None and operator_of(side.term) == "divisors":
        return bool(cues.INTRODUCES.fullmatch(lead[-1]))  # and not "the odd divisors of 30"
    if not lead:
        goes_on = side.worded and frame.opening.endswith("# ,")  # "Take 10, add 3 and 4 to get 17"
        return not goes_on and not _follows_closely(frame)
    if cues.NAMES_AN_EXPRESSION.fullmatch(lead[-1]) and not isinstance(bare(side.term or ZERO), Number):
        return True
    return bool(
        cues.INTRODUCES.fullmatch(lead[-1]) or (side.worded and not cues.JOINS_OPERANDS.fullmatch(lead[-1]))
    ) and not (lead[-1] == "and" and frame.opening.endswith("# and"))


def _follows_closely(frame: Frame) -> bool:
    """Whether another expression ends right before the chain, with nothing between."""
    return not frame.chain.before and frame.opening.endswith("#") and not frame.chain.in_latex


def _computes(side: Side) -> bool:
    term = side.term or ZERO
    return not isinstance(bare(term), Number) and (side.worded or not is_fraction(term))
