"""Finds the prose that asserts something, so that a step with an unread conclusion is never called correct."""

from collections.abc import Iterator

from hermes_agent.claims import cues
from hermes_agent.claims.chains import Chain, Sentence
from hermes_agent.claims.claim import Unread
from hermes_agent.claims.discourse import words
from hermes_agent.claims.marks import bare
from hermes_agent.claims.terms import Term, Variable
from hermes_agent.claims.tokens import BREAK, WORD, Token

MAX_TRAILING_WORDS = 5
Clause = list[Token | Chain]


def unread_prose(sentence: Sentence, joined: set[int], result: Term | None) -> Iterator[Unread]:
    """`joined` has the starts of lone expressions that became part of a claim. `result` is the last value."""
    clauses = _clauses(sentence)
    has_claim = [
        any(isinstance(part, Chain) and (part.relations or part.sides[0].start in joined) for part in clause)
        for clause in clauses
    ]
    last_claim = max((at for at, found in enumerate(has_claim) if found), default=-1)
    for at, clause in enumerate(clauses):
        if has_claim[at]:
            asserts = _says_more(clause, joined)
        elif _restates(clause, result):
            asserts = False
        elif _gives_a_result(clause):
            asserts = True
        elif last_claim < 0:
            asserts = not _narrates(clause)
        else:
            asserts = _concludes(clause) if at < last_claim else not _is_remark(clause)
        if asserts:
            first, last = clause[0], clause[-1]
            yield Unread(
                (
                    first.start if isinstance(first, Token) else first.sides[0].start,
                    last.end if isinstance(last, Token) else last.sides[-1].end,
                )
            )


def _clauses(sentence: Sentence) -> list[Clause]:
    clauses: list[Clause] = [[]]
    parts: Clause = []
    for chain in sentence.chains:
        parts += [*chain.before, chain]
    parts += sentence.prose
    for part in parts:
        if isinstance(part, Chain):
            clauses[-1].append(part)
        elif part.kind == WORD:
            if cues.OPENS_A_CLAUSE.match(part.text):
                clauses.append([])
            clauses[-1].append(part)
        elif part.kind != BREAK or (clauses[-1] and isinstance(clauses[-1][-1], Chain)):
            clauses.append([])
    return [clause for clause in clauses if clause]


def _prose(clause: Clause) -> str:
    return words([part for part in clause if isinstance(part, Token)])


def _mentions(clause: Clause) -> list[Chain]:
    return [part for part in clause if isinstance(part, Chain) and not part.relations]


def _says_more(clause: Clause, joined: set[int]) -> bool:
    """Whether a clause goes on after its last relation: "3 + 4 = 7 is the largest prime"."""
    last = max(
        at
        for at, part in enumerate(clause)
        if isinstance(part, Chain) and (part.relations or part.sides[0].start in joined)
    )
    trailing = clause[last + 1 :]
    text = _prose(trailing)
    if (
        text in ("holds", "is true", "is correct")
        or cues.QUANTIFIES.match(text)
        or text.startswith(("by", "into", "from", "to ", "gives", "yields"))
    ):
        return False
    numbers = [mention for mention in _mentions(trailing) if not isinstance(mention.sides[0].term, Variable)]
    if cues.ASSERTS.search(text) or numbers or len(trailing) > MAX_TRAILING_WORDS or cues.PROPERTIES.search(text):
        return True
    if cues.DESCRIBES.search(_prose(clause[:last])) and not cues.PLANS.search(_prose(clause)):
        return True
    earlier = _prose(clause[:last]).rpartition(" and ")[0]
    return bool(cues.ASSERTS.search(earlier) and cues.PROPERTIES.search(earlier))


def _restates(clause: Clause, result: Term | None) -> bool:
    mentions = _mentions(clause)
    if len(mentions) != 1 or result is None or mentions[0].sides[0].term is None:
        return False
    text = _prose(clause)
    return bare(mentions[0].sides[0].term) == bare(result) and (
        not text or (bool(cues.RESTATES.search(text)) and clause[-1] is mentions[0])
    )


def _gives_a_result(clause: Clause) -> bool:
    """Whether what sounds like a plan also says how it comes out: "Adding 5 to 5 lands on 11"."""
    outline = " ".join(part.text if isinstance(part, Token) else "#" for part in clause)
    return _is_plan(clause) and bool(cues.RESULTS.search(outline))


def _is_plan(clause: Clause) -> bool:
    text = cues.FILLERS.sub("", _prose(clause)).strip()
    return bool(
        cues.PLANS.search(_prose(clause)) or cues.COMMANDS.match(text) or text.partition(" ")[0].endswith("ing")
    )


def _narrates(clause: Clause) -> bool:
    text = _prose(clause)
    if not cues.FILLERS.sub("", text).strip() and not _mentions(clause):
        return True
    return _is_plan(clause) and not (cues.ASSERTS.search(text) and not cues.PLANS.search(text))


def _concludes(clause: Clause) -> bool:
    """Whether a clause before a claim asserts something of its own."""
    text = _prose(clause)
    introduces = text.endswith((" is", " are")) and not isinstance(clause[-1], Chain)
    if introduces or cues.PLANS.search(text) or cues.IMAGINES.match(text) or text.startswith(("let", "given")):
        return False
    drawn = (
        cues.OPENS_A_CLAUSE.match(text)
        and cues.FILLERS.sub("", text).strip()
        and not _is_plan(clause)
        and not cues.CONCLUDES.fullmatch(text.partition(" ")[2])
    )
    return bool(drawn or (cues.ASSERTS.search(text) and (cues.PROPERTIES.search(text) or _mentions(clause))))


def _is_remark(clause: Clause) -> bool:
    """Whether a clause after the last claim only says how it was rounded, or what it counts."""
    text = _prose(clause)
    if cues.ASSERTS.search(text) or cues.OPENS_A_CLAUSE.match(text):
        return text == "which is correct"
    return bool(cues.ROUNDS.search(text) or text in ("correct", "respectively") or cues.QUANTIFIES.match(text))
