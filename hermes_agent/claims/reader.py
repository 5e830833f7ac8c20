"""Reads a step into claims, one sentence and one chain at a time."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from hermes_agent.claims import cues
from hermes_agent.claims.chains import Sentence, sentences
from hermes_agent.claims.claim import Claim, Fails, Holds, Unread
from hermes_agent.claims.context import Context
from hermes_agent.claims.coverage import unread_prose
from hermes_agent.claims.damage import evened
from hermes_agent.claims.discourse import DENIED, REACH, Frame, frames, outline
from hermes_agent.claims.doubts import SUPPOSED, doubt_of, flaw_of, has_other_rules, may_depend_on_order
from hermes_agent.claims.judgement import (
    NOT_TRIED,
    UNSUPPORTED,
    judge,
    judge_calculation,
    judge_converse,
    judge_quoted_identity,
)
from hermes_agent.claims.lexer import tokenize
from hermes_agent.claims.links import Link, Row, complete, links, row
from hermes_agent.claims.lists import join_alternatives
from hermes_agent.claims.marks import bare
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.quantifiers import Quantified, quantified
from hermes_agent.claims.readings import Readings, readings
from hermes_agent.claims.relation import Relation
from hermes_agent.claims.shapes import generalised
from hermes_agent.claims.terms import FIELD_OPERATIONS, Number, Term, Variable, operators, variables
from hermes_agent.claims.values import NoValue, value_or_none

MAX_STEP_LENGTH = 100_000
MAX_SUPPOSITIONS = 8
LETTERS_OF_A_FORM = 4

_STAR = pattern(r"[*∗]|\\ast")


def context_of(passages: Iterable[str]) -> Context:
    """The context that a problem and some earlier steps leave."""
    snapshot = functools.reduce(_after, filter(None, passages), _NOTHING)
    return Context() if snapshot is _NOTHING else snapshot.context.copy()


@dataclass(frozen=True, eq=False)
class _Snapshot:
    context: Context  # never changed


_NOTHING = _Snapshot(Context())


@functools.lru_cache(maxsize=4096)
def _after(before: _Snapshot, passage: str) -> _Snapshot:
    """Remembered, since a search comes with the same earlier steps for each new one."""
    context = before.context.copy()
    read(passage, context, as_given=True)
    return _Snapshot(context)


def read(text: str, context: Context | None = None, as_given: bool = False, thorough: bool = True) -> list[Claim]:
    """The step's claims, in order. The context is updated for the next step. Text `as_given` is only taken note of.

    Unless `thorough`, no premises are sought for an equation once the step can no longer be correct.
    """
    context = context or Context()
    if len(text) > MAX_STEP_LENGTH:
        context.lose_thread()
        return [Unread((0, len(text)), f"the step is longer than {MAX_STEP_LENGTH:,} characters")]
    text = evened(text)
    context.note_setting(text)
    reader = _Reader(text, context, as_given, thorough)
    for tokens in tokenize(text):
        found = sentences(tokens)
        outlines = [*map(outline, found), ""]
        for at, sentence in enumerate(found):
            try:
                reader.sentence(sentence, outlines[at], outlines[at + 1])
            except NoValue, RecursionError:
                context.lose_thread()
                reader.claims.append(Unread((sentence.start, sentence.end), "it is too large"))
    context.is_blank = context.is_blank and not text.strip()
    return reader.finish()


class _Reader:
    def __init__(self, text: str, context: Context, as_given: bool, thorough: bool) -> None:
        self.text, self.context, self.as_given, self.thorough = text, context, as_given, thorough
        self.claims: list[Claim] = []
        self.givens: dict[Unread, Term] = {}  # equations in new variables, which later claims may start from
        self.result: Term | None = None
        self.fine = 0  # so many claims from the start leave the step a chance to be correct

    def finish(self) -> list[Claim]:
        if not self.givens:
            return self.claims
        used = {premise for claim in self.claims if not isinstance(claim, Unread) for premise in claim.premises}
        return [claim for claim in self.claims if not (isinstance(claim, Unread) and self.givens.get(claim) in used)]

    def sentence(self, sentence: Sentence, text: str, next_sentence: str) -> None:
        self.opening, self.span = text[:REACH], (sentence.start, sentence.end)
        self.has_concluded = False
        self.is_counterfactual = bool(cues.COUNTERFACTUAL.search(self.opening))
        framed = list(frames(sentence, text, next_sentence))
        self.quantified = quantified(framed) if "for " in text else Quantified()
        self.supposed: list[Term] = []
        self.integers = bool(cues.INTEGERS.search(text if self.quantified.names else self.opening))
        joined: set[int] = set()
        for frame in join_alternatives(framed, joined):
            self.context.hear(frame.lead)
            complete(frame, self.context)
            if frame.chain.relations:
                self._chain(frame)
            else:
                self.context.mention(frame.chain.sides[0].term, frame.opening, frame.rest)
        self.context.hear(framed[-1].rest if framed else text)
        if text != "@":
            self.claims += unread_prose(sentence, joined, self.result)

    def _chain(self, frame: Frame) -> None:
        found, head = row(frame, self.context, self.text), None
        if frame.supposition and self.has_concluded:
            self.supposed, self.has_concluded = [], False
        for link in links(frame, found):
            if self.context.setting.new_star and _STAR.search(self.text, *link.span):
                link = Unread(link.span, "the text gives * a meaning of its own")
            if isinstance(link, Unread):
                self.claims.append(link)
                continue
            formula = self._link(frame, link)
            head = formula if link.is_first else head
        # A false identity is no equation that later steps could start from.
        is_misexpanded = any(
            isinstance(claim, Fails) and claim.point and not claim.premises and claim.readings[0] == head
            for claim in self.claims[-len(found.terms) :]
        )
        self._record(frame, found, None if is_misexpanded else head)
        self.result = frame.chain.sides[-1].term

    def _link(self, frame: Frame, link: Link) -> Term | None:
        """Judges the link, and returns its formula if it has variables."""
        setting = self.context.setting
        rounds = bool(cues.ROUNDS.search(f"{self.opening} {frame.rest} {frame.next_sentence}"))
        found = readings(
            link.left,
            link.relation,
            link.right,
            setting,
            rounds,
            link.runs_on,
            self.context.resolve(frame.chain.modulus),
        )
        formula = found.reasonable[0]
        if isinstance(number := bare(link.right), Number) and number.places and not value_or_none(formula):
            setting.rounded.add(number)
        names = frozenset(variables(formula))
        if self.as_given:
            pass
        elif (
            names
            and frame.supposition
            and (link.is_first or isinstance(link.left, Variable) or not variables(link.right))
        ):
            self.supposed += [] if frame.starts_a_range else [formula]
            if frame.supposition in ("since", "because", "using @") and link.is_first:
                self.claims += filter(None, [judge_quoted_identity(self._relation(frame, link, found, names))])
        elif frame.doubt or (frame.is_denied_after and not names and _is_tested(link)):
            self.claims.append(Unread(link.span, frame.doubt or DENIED))
        elif names and may_depend_on_order(link, frame, self.context):
            self.claims.append(Unread(link.span, "its names may not be numbers"))
        elif names:
            self._with_variables(frame, link, found, names)
        elif (frame.opening or frame.rest.strip(" .")) and has_other_rules(link, self._around(link)):
            self.claims.append(Unread(link.span, "its signs may not have their usual meaning"))
        else:
            self._without_variables(frame, link, found)
        return formula if names else None

    def _around(self, link: Link) -> str:
        """The part of its sentence that can bear on it, in lower case."""
        return self.text[max(link.span[0] - REACH, self.span[0]) : min(link.span[1] + REACH, self.span[1])].lower()

    def _without_variables(self, frame: Frame, link: Link, found: Readings) -> None:
        def doubt() -> str:
            return SUPPOSED if self.is_counterfactual else doubt_of(link, frame, self.context, self.text)

        claim = judge_calculation(link.span, found, doubt)
        if isinstance(claim, Holds) and (flaw := flaw_of(link)):
            claim = Unread(link.span, flaw)
        self.claims.append(claim)
        self.is_counterfactual |= claim == Unread(link.span, SUPPOSED)  # what follows from a falsehood may be false
        self.has_concluded = self.has_concluded or not frame.supposition

    def _relation(self, frame: Frame, link: Link, found: Readings, names: frozenset[str]) -> Relation:
        # A bare "for all x" may range over whatever the problem is about. An identity of polynomials need not care.
        formula, ranged = found.reasonable[0], self.quantified
        is_algebraic = operators(formula) <= FIELD_OPERATIONS | {"="} and generalised(formula) == formula
        is_universal = names <= ranged.names and (ranged.has_range or is_algebraic or self.context.is_blank)
        bounds = [bound for bound in ranged.bounds if is_universal and variables(bound) <= names]
        supposed = (*bounds, *self.supposed[-MAX_SUPPOSITIONS:])
        return Relation(link, found, names, frame, self.context, supposed, self.integers, is_universal)

    def _with_variables(self, frame: Frame, link: Link, found: Readings, names: frozenset[str]) -> None:
        relation = self._relation(frame, link, found, names)
        claim = judge(relation, self.thorough or self._may_be_correct())
        if claim is None:
            return
        if isinstance(claim, Holds) and frame.is_denied_after and link.is_last:
            claim = Unread(link.span, DENIED)
        only_names = isinstance(link.left, Variable) and link.is_first and not link.is_last
        self.has_concluded = self.has_concluded or not (only_names or frame.supposition)
        if isinstance(claim, Unread) and claim.reason in (UNSUPPORTED, NOT_TRIED) and link.is_first:
            subject = variables(link.left) if only_names else names
            if not any(fact.names & subject for fact in self.context.facts):
                if only_names:
                    return
                self.givens[claim] = found.reasonable[0]
        self.claims.append(claim)
        if isinstance(claim, Holds) and link.is_first:
            self.claims += filter(None, [judge_converse(relation, claim)])

    def _may_be_correct(self) -> bool:
        for at in range(self.fine, len(self.claims)):
            claim = self.claims[at]
            if isinstance(claim, Fails) or (isinstance(claim, Unread) and claim not in self.givens):
                return False
            self.fine += 1
        return True

    def _record(self, frame: Frame, found: Row, head: Term | None) -> None:
        """Keeps what the chain says about its variables for later claims."""
        context, chain, terms = self.context, frame.chain, found.terms
        first, last = context.first if found.continues else terms[0], terms[-1]
        formulas = [head] if head else []
        if isinstance(first, Variable) and chain.relations[0] in ("=", "is", "equals") and not found.continues:
            is_defined = frame.supposition.startswith(("let", "define")) and last and variables(last)
            if is_defined or (head is None and chain.relations in (["is"], ["equals"]) and isinstance(last, Number)):
                context.rebind(first.name)
        is_long = found.continues or len(terms) > 2
        if (
            is_long
            and first
            and last
            and variables(first, last)
            and set(chain.relations) <= {"=", "≈", "becomes"}
            and not chain.modulus
        ):
            formulas.append(readings(first, "=", last, context.setting).reasonable[0])
        if head and frame.lead.endswith(("form", "form :")) and len(variables(head)) >= LETTERS_OF_A_FORM:
            context.hear("@")  # as in "it has the form ax² + bx + c = 0", which interrupts no derivation
        elif formulas or None in terms or variables(*filter(None, terms)):
            is_example = cues.ILLUSTRATES.search(frame.opening) or frame.starts_a_range
            is_tried = bool(frame.doubt or is_example or cues.TRIES.match(frame.supposition))
            if frame.supposition.startswith(("let", "given", "define", "where")) or (
                self.as_given and context.is_blank and not frame.supposition and not frame.doubt
            ):
                context.stipulated.update(formulas)
            context.note_relation([] if frame.doubt == DENIED else formulas, is_tried)
        else:
            context.hear("@")
        context.first, context.tail = first, last
        label = found.label or (context.labelled[0] if found.continues and context.labelled else "")
        context.labelled = (label, last) if label and last is not None else None


def _is_tested(link: Link) -> bool:
    """Whether a denial that follows may be about this link, and not only about where it leads."""
    return link.relation != "≠" and (link.is_last or link.relation != "=")
