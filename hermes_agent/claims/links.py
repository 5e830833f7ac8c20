"""Cuts a chain into links, each a relation between two terms whose names have been given their meaning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hermes_agent.claims import cues, edges
from hermes_agent.claims.chains import VERBS, Chain, Side
from hermes_agent.claims.claim import Span, Unread
from hermes_agent.claims.context import Context
from hermes_agent.claims.definitions import define
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.inference import example
from hermes_agent.claims.marks import bare, is_fraction, plain
from hermes_agent.claims.shapes import same_degree
from hermes_agent.claims.terms import (
    ORDERINGS,
    ZERO,
    Number,
    Term,
    Variable,
    addends,
    apply,
    fold,
    literal,
    operator_of,
    subterms,
    variables,
)
from hermes_agent.claims.values import is_exact, value, value_or_none

LABEL_WORDS = 6
MAX_BRIDGE = 160  # characters of prose between an expression and its next form
_MEANINGS = {"is": "=", "gives": "=", "becomes": "=", "equals": "=", "is about": "≈"}


class Link(NamedTuple):
    span: Span
    left: Term
    relation: str
    right: Term
    is_first: bool  # it opens its chain, where later links only rewrite a value
    is_last: bool
    is_worded: bool = False
    runs_on: bool = False  # its right side may start a new calculation, as in 3 + 4 = 7 × 2 = 14
    follows_an_equation: bool = False  # the chain's first link was no rewrite, as in d = 60t = 40(t + 1)


class Row(NamedTuple):
    """A chain's sides as terms, with None for those that were not read."""

    terms: list[Term | None]
    label: str  # the words or unread notation that name its value: "Total cost = …"
    is_named: bool  # its first side is such a label, or the head of a definition
    continues: bool  # its first term is the last of the chain before it


def complete(frame: Frame, context: Context) -> None:
    """Makes a relation of a lone expression where the prose does: "This simplifies to 2x", "they meet at (3, 5)"."""
    chain = frame.chain
    side = chain.sides[0]
    if chain.relations:
        may_follow = context.first is None or bool(cues.CONTINUES.search(context.since_tail))
        if (
            side.term is not None
            and may_follow
            and _rewrites_tail(context, side.term)
            and _is_one_value(chain, context)
        ):
            chain.sides.insert(0, Side(None, side.start, side.start))
            chain.relations.insert(0, "becomes")
    elif side.term is not None and operator_of(side.term) == "tuple" and cues.MEETS.search(frame.lead):
        chain.sides.insert(0, Side(apply("tuple", Variable("x"), Variable("y")), side.start, side.start))
        chain.relations.append("=")
    elif side.term is not None and not frame.rest[:1].isalpha() and _rewrites_tail(context, side.term):
        chain.sides.insert(0, Side(None, side.start, side.start))
        chain.relations.append("becomes")


def _is_one_value(chain: Chain, context: Context) -> bool:
    """Whether the chain starts by rewriting an expression, and is no equation or calculation of its own."""
    left, right = (context.resolve(side.term) for side in chain.sides[:2])
    if left is None or right is None or chain.relations[0] not in ("=", *VERBS):
        return False
    if not variables(left, right):
        is_lone = context.first is None and not is_fraction(context.tail or ZERO)
        return is_lone and bool(cues.CONTINUES.search(context.since_tail))
    return _is_identity(left, right)


def _rewrites_tail(context: Context, written: Term) -> bool:
    """Whether the prose presents an expression as the one before it, in another form."""
    tail, between = context.tail, context.since_tail
    if tail is None or isinstance(bare(tail), Number | Variable):
        return False
    if cues.CONTINUES.search(between):
        return not context.tail_is_listed
    if (
        not cues.RESHAPES.search(between)
        or cues.TAKES_UP.search(context.gap)
        or cues.turns_away(between)
        or len(between) > MAX_BRIDGE
        or not (term := context.resolve(written))
    ):
        return False
    if not variables(term):
        is_announced = cues.SIMPLIFIES.search(between.rpartition(" . ")[2]) and context.gap.endswith(":")
        is_partial = cues.PARTS.search(between) or cues.ROUNDS.search(between)
        return bool(is_announced) and not is_partial and not variables(tail) and context.first is None
    if tail in subterms(term) or set(addends(term)) < set(addends(tail)):
        return False
    others = [*subterms(tail), *context.mentioned]
    is_another = any(
        variables(other) == variables(term) and _is_identity(other, term) for other in others[1:40] if other != tail
    )
    return (
        variables(term) == variables(tail)
        and not is_another
        and not isinstance(term, Variable)
        and same_degree(plain(tail), plain(term))
    )


def row(frame: Frame, context: Context, text: str) -> Row:
    defines = define(frame, context)
    terms = [context.resolve(side.term) for side in frame.chain.sides]
    side, label = frame.chain.sides[0], ""
    if frame.chain.relations[0] in ("=", "≈") and (terms[0] is None or edges.starts_with_label(frame)):
        name = cues.LEADS_TO_A_LABEL.split(" ".join(edges.words_before(frame)))[-1].split()
        label = " ".join([*name[-LABEL_WORDS:], "".join(text[side.start : side.end].split())]).strip()
    earlier = (
        _under_label(context, label)
        if label
        else _before_leading_sign(frame, context)
        if side.start == side.end and side.term is None
        else None
    )
    if label and earlier is not None and terms[1] is not None and terms[1] in list(subterms(earlier))[1:]:
        earlier = earlier if isinstance(bare(terms[1]), Number) else None  # it is worked out one part at a time
    if earlier is not None or defines or label:
        terms[0] = earlier
    return Row(terms, label, bool(defines or label) and earlier is None, earlier is not None)


def _under_label(context: Context, label: str) -> Term | None:
    """The unfinished value that the chain before gave to the same label."""
    between = re.sub(r"\([^()]*\)", "", context.gap.rpartition("@")[2].strip(" .,:").removesuffix(label))
    sentences = [sentence for sentence in re.split(r"[.:]", between) if sentence.strip(" ,")]
    # What is left of a long label is one more such piece.
    bridges = [
        sentence
        for sentence in sentences[: -1 if len(label.split()) >= LABEL_WORDS else None]
        if not cues.LEADS_TO_A_LABEL.fullmatch(sentence.strip(" ,"))
    ]
    if (
        not context.labelled
        or len(bridges) > 1
        or any(cues.turns_away(bridge) or not cues.EVALUATES.search(bridge) for bridge in bridges)
    ):
        return None
    known, term = context.labelled
    is_same = known == label or (min(len(known), len(label)) > 12 and (known.endswith(label) or label.endswith(known)))
    return term if is_same and (variables(term) or _is_unfinished(term)) else None


def _is_unfinished(term: Term) -> bool:
    """Unlike 12, 3/4 or 4 + 2√2, which may be followed by the value of something else."""
    operations = (part for part in subterms(plain(term)) if operator_of(part) in ("+", "-", "*", "/", "^"))
    return any(is_exact(value_or_none(part)) and part != literal(value(part)) for part in operations)


def _before_leading_sign(frame: Frame, context: Context) -> Term | None:
    following = frame.chain.sides[1].term
    if not context.since_tail:
        is_lone_number = context.first is None and context.tail is not None and isinstance(bare(context.tail), Number)
        return None if is_lone_number else context.tail
    if (
        following is not None
        and context.tail is not None
        and not isinstance(bare(context.tail), Number)
        and cues.RESHAPES.search(context.since_tail)
        and len(context.since_tail) < MAX_BRIDGE // 2
    ):
        term = context.resolve(following)
        return context.tail if term and variables(term) == variables(context.tail) else None
    return context.tail if following is not None and _rewrites_tail(context, following) else None


def links(frame: Frame, row: Row) -> Iterator[Link | Unread]:
    chain, terms = frame.chain, row.terms
    count, read = len(chain.relations), [term for term in terms if term is not None]
    if count > 1 and set(chain.relations) <= ORDERINGS and len(read) > count and variables(*read):
        bounds = [apply(op, plain(a), plain(b)) for a, op, b in zip(read, chain.relations, read[1:], strict=False)]
        yield Link((chain.sides[0].start, chain.sides[-1].end), read[0], "holds", fold("and", bounds), True, True)
        return
    for at, relation in enumerate(chain.relations):
        left, right, sides = terms[at], terms[at + 1], chain.sides[at : at + 2]
        span, opens = (sides[0].start, sides[1].end), at == 0 and not row.continues
        if opens and row.is_named:
            if right is None or (count == 1 and not frame.supposition):
                yield Unread(span)
        elif left is None or right is None or ((opens or at > 0) and not edges.relates(frame, at, left, right)):
            yield Unread(span)
        elif sides[0].ambiguous or sides[1].ambiguous or (opens and edges.starts_midway(frame)):
            yield Unread(span, "its notation is ambiguous")
        else:
            yield Link(
                span,
                left,
                _MEANINGS.get(relation, relation),
                right,
                opens and (relation not in VERBS or (relation == "equals" and bool(variables(left)))),
                at + 1 == count,
                relation == "=" and (sides[0].worded or sides[1].worded),
                chain.relations[at + 1 : at + 2] == ["="] and _may_run_on(sides[0].term, sides[1].term),
                at == 1 and chain.relations[0] == "=" and bool(variables(right)) and not _is_identity(terms[0], left),
            )


def _is_identity(left: Term | None, right: Term) -> bool:
    return left is not None and example((), apply("=", plain(left), plain(right))) is not None


def _may_run_on(left: Term | None, right: Term | None) -> bool:
    """Brackets around a side, or a fraction on each, show that it is meant as a whole."""
    shapes = [operator_of(side) if side else "" for side in (left, right)]
    return "group" not in shapes and shapes != ["/", "/"]
