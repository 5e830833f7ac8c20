"""What "for all" ranges over. A range that is narrowed in words which were not read makes no universal claim."""

from typing import NamedTuple

from hermes_agent.claims import cues
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.terms import ZERO, Term, Variable, apply

_SIGNS = {"positive": ">", "natural": ">", "negative": "<", "nonnegative": "≥", "whole": "≥", "nonzero": "≠"}
_RANGE = pattern(rf"(?:({'|'.join(_SIGNS)})\b ?)?(?:(?:real|integer)s? ?)?(?:numbers?|angles?|values?(?: of)?)?")
_ENDS_THE_RANGE = pattern(
    r"$|(?:[,:] )?(?:[@#.]|(?:we|it|if|then|so|the)\b)|[,:]$|\)|(?:, )?(?:with|such that|where|and) @"
)


class Quantified(NamedTuple):
    names: frozenset[str] = frozenset()
    bounds: tuple[Term, ...] = ()  # what words such as "positive" say of them
    has_range: bool = False  # the words say what kind of number they are


def quantified(framed: list[Frame]) -> Quantified:
    """The variables that a sentence names after "for all"."""
    names, bounds, words = set[str](), list[Term](), ""
    is_listing = False
    for at, frame in enumerate(framed):
        if cue := cues.QUANTIFIES.search(frame.lead):
            words = frame.lead[cue.end() :].strip().replace("non ", "non")
        is_listing = bool(cue) or (is_listing and _lists_another(frame))
        if not is_listing:
            continue
        term, kind = frame.chain.sides[0].term, _RANGE.fullmatch(words)
        goes_on = at + 1 < len(framed) and _lists_another(framed[at + 1])
        if not kind or not isinstance(term, Variable) or not (goes_on or _ENDS_THE_RANGE.match(frame.rest)):
            return Quantified()
        names.add(term.name)
        bounds += [apply(_SIGNS[kind[1]], term, ZERO)] if kind[1] else []
    return Quantified(frozenset(names), tuple(bounds), bool(words))


def _lists_another(frame: Frame) -> bool:
    is_name = isinstance(frame.chain.sides[0].term, Variable) and not frame.chain.relations
    return is_name and frame.lead in ("and", ",", ", and")
