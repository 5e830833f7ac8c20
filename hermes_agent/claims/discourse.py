"""Tells from the prose around each chain whether it is asserted, supposed, asked about or denied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hermes_agent.claims import cues
from hermes_agent.claims.chains import Chain, Sentence
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.tokens import BREAK, BULLET, END, Token

REACH = 300  # characters of prose that can bear on a chain
DENIED = "the step may be denying it"
_KEEPS_SUPPOSING = pattern(r"system|equations|given|let|define|suppose|assume")


@dataclass(slots=True)
class Frame:
    """A chain with the prose around it, in the form that the cues match."""

    chain: Chain
    lead: str  # since the previous chain
    opening: str  # since the start of the sentence
    rest: str  # to the end of the sentence
    next_sentence: str
    supposition: str = field(init=False)  # the cue under which it is taken as true, or "" where it is asserted
    doubt: str = field(init=False)  # why it may not be meant as true, or ""

    def __post_init__(self) -> None:
        has_prose = self.opening or self.rest or self.next_sentence
        self.supposition = _supposition(self) if has_prose and self.chain.relations else ""
        self.doubt = _doubt(self) if has_prose else ""

    @property
    def starts_a_range(self) -> bool:
        """As in "n = 1 to 4", which gives n no one value."""
        return self.rest.startswith(("to #", "through #"))

    @property
    def is_denied_after(self) -> bool:
        """As in "4 = 9, a contradiction". What led up to it is still asserted."""
        return bool(cues.DENIES.search(self.rest) or cues.DENIES.search(self.next_sentence))


def _supposition(frame: Frame) -> str:
    if cues.NAMES_A_SOLUTION.match(frame.rest):
        return "solution"  # which, unlike what is given, binds no later sentence
    if frame.lead.endswith(("for all", "for every", "for any")):
        return "given"
    text = frame.opening + " @"
    cue = _last(cues.SUPPOSES, text)
    if not cue or cues.NAMES_A_SOLUTION.search(frame.lead):
        return ""
    scope = text[cue.end() - cue[0].endswith("@") : -1]
    lasts = bool(_KEEPS_SUPPOSING.match(cue[0]))
    # "If we have x = 3" is still a supposition.
    if cues.CONCLUDES.search(re.sub(r"^ (that )?we (have|get|find|obtain)", "", scope) + "@"):
        return ""
    if (":" in scope and not (lasts and "@" not in scope.partition(":")[0])) or ("," in scope and "@" not in scope):
        return ""
    # In "For n = 2, n + 1 = 3" the comma starts the conclusion, unless one is still to come.
    goes_on = lasts or cues.CONCLUDES.search(frame.rest) or frame.rest.startswith((", and @", "and @"))
    return "" if frame.lead == "," and not goes_on else cue[0]


def _doubt(frame: Frame) -> str:
    clause = _since(cues.OPENS_A_CLAUSE, frame.opening).rpartition(":")[2]
    if frame.rest.endswith("?") or cues.ASKS.search(clause + " @"):
        return "it is asked, not asserted"
    return DENIED if cues.DENIES_AHEAD.search(_since(cues.CONCLUDES, frame.opening) + " @") else ""


def _last(cue: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(cue.finditer(text))
    return matches[-1] if matches else None


def _since(cue: re.Pattern[str], text: str) -> str:
    match = _last(cue, text)
    return text[match.end() :] if match else text


def words(tokens: list[Token]) -> str:
    return " ".join(
        [
            token.kind if token.kind in "⇒⇔→" else token.text
            for token in tokens
            if token.kind not in (BREAK, BULLET, END)
        ]
    )


def outline(sentence: Sentence) -> str:
    """The sentence with # for each expression and @ for each relation."""
    parts = [part for chain in sentence.chains for part in (words(chain.before), "@" if chain.relations else "#")]
    return " ".join(filter(None, [*parts, words(sentence.prose)]))


def frames(sentence: Sentence, text: str, next_sentence: str) -> Iterator[Frame]:
    """`text` is the sentence's outline."""
    at = 0
    for chain in sentence.chains:
        lead = words(chain.before)
        at += len(lead) + bool(lead)
        rest = text[at + 2 : at + 2 + REACH] + ("?" if text.endswith("?") and len(text) > at + REACH else "")
        yield Frame(chain, lead[-REACH:], text[max(at - REACH, 0) : at].rstrip(), rest, next_sentence[:REACH])
        at += 2
