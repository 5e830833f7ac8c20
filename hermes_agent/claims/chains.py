"""Finds the chains of relations in a passage, `a = b ≤ c`, and groups them with their prose into sentences."""

from dataclasses import dataclass, field

from hermes_agent.claims import phrases
from hermes_agent.claims.cursor import SUM, TooLong, Unreadable
from hermes_agent.claims.grammar import Parser
from hermes_agent.claims.notation import OPERANDS
from hermes_agent.claims.predicates import PREDICATES
from hermes_agent.claims.terms import Term, arguments, operator_of
from hermes_agent.claims.tokens import BREAK, BULLET, END, JUNK, NUMBER, WORD, Token
from hermes_agent.claims.words import PREPOSITIONS, STOP_WORDS, UNITS

RELATIONS = frozenset("=≈≠<>≤≥≡≢∣∤")
_PROSE = frozenset({WORD, BREAK, BULLET, END, ",", ":", ";", ".", "?", "⇒", "⇔", "→"})
_OPENING, _CLOSING = frozenset("([{⌊⌈"), frozenset(")]}⌋⌉")
_ROUGHLY = frozenset({"approximately", "approx", "about", "roughly"})
VERBS = frozenset({"is", "gives", "becomes", "equals", "is about"})


@dataclass(slots=True)
class Side:
    term: Term | None  # None where the grammar could not read it
    start: int
    end: int
    worded: bool = False
    ambiguous: bool = False
    after_words: bool = False  # the relation before it is in words


@dataclass(slots=True)
class Chain:
    """Sides with a relation between each two. A lone side is an expression that the text only mentions."""

    sides: list[Side]
    relations: list[str] = field(default_factory=list)
    modulus: Term | None = None
    in_latex: bool = False
    spelt_out: bool = False  # it starts with a number in words
    before: list[Token] = field(default_factory=list)  # the prose since the previous chain of the sentence
    after: list[Token] = field(default_factory=list)  # the prose up to the next


@dataclass(slots=True)
class Sentence:
    chains: list[Chain]
    prose: list[Token]  # all of it where there is no chain, and otherwise what follows the last
    start: int
    end: int


def sentences(tokens: list[Token]) -> list[Sentence]:
    scanner = _Scanner(tokens)
    found: list[Sentence] = []
    chains: list[Chain] = []
    prose: list[Token] = []
    start = scanner.token.start
    while True:
        if chain := scanner.chain():
            # In "a = time for 3 pages / 3 = b", the middle side began with the words.
            if chains and chains[-1].relations and prose and all(part.kind == WORD for part in prose):
                chain.sides[0].ambiguous |= chains[-1].sides[-1].start == chains[-1].sides[-1].end
            chain.before, prose = prose, chain.after
            chains.append(chain)
            continue
        token = scanner.take()
        prose.append(token)
        if _ends_sentence(scanner, token):
            if chains or any(part.kind == WORD for part in prose):
                found.append(Sentence(chains, prose, start, token.end))
            if token.kind == END:
                return found
            chains, prose, start = [], [], scanner.token.start


def _ends_sentence(scanner: "_Scanner", token: Token) -> bool:
    if token.kind == BREAK:
        return scanner.token.kind in (WORD, BULLET) and scanner.capitalised() and not scanner.after_colon()
    return token.kind in (END, "?", "!") or (
        token.kind == "." and not (scanner.token.glued and scanner.token.kind != BREAK)
    )


class _Scanner(Parser):
    def capitalised(self) -> bool:
        return self.token.kind == BULLET or self.token.capital

    def after_colon(self) -> bool:
        return (
            next((t.kind for t in reversed(self.tokens[max(self.at - 6, 0) : self.at]) if t.kind != BREAK), "") == ":"
        )

    def chain(self) -> Chain | None:
        start = self.token.start
        try:
            return self._chain()
        except TooLong:
            while self.token.kind not in (END, BREAK, "."):
                self.take()
            unread = Side(None, start, self.tokens[self.at - 1].end)
            return Chain([unread, unread], ["≠"])

    def _chain(self) -> Chain | None:
        token, previous = self.token, self.tokens[self.at - 1]
        first = Side(None, token.start, token.start) if token.kind in RELATIONS else self._side()
        if first is None:
            return None
        chain = Chain(
            [first],
            in_latex=token.math and (token.fenced or previous.kind != WORD),
            spelt_out=token.kind == NUMBER and token.text.isalpha(),
        )
        while self._link(chain):
            pass
        self._take_modulus(chain)
        return chain

    def _link(self, chain: Chain) -> bool:
        start, left = self.at, chain.sides[-1]
        if self.token.kind in RELATIONS:
            chain.relations.append(self.take().kind)
            if chain.relations[-1] in "=≈" and self.token.text in _ROUGHLY:
                chain.relations[-1] = "≈"
                self.take()
            while self.token.kind == BREAK:
                self.take()
            end = self.tokens[self.at - 1].end
            chain.sides.append(self._side() or Side(None, end, end))
            # Where line ends have been lost, "= 76 a + b = 3" is two equations.
            chain.sides[-1].ambiguous |= self.has_gap and self.token.kind in RELATIONS
            return True
        if left.term is None or self.token.kind not in (WORD, ","):
            return False
        if self.peek().text == "which" and self.token.kind == ",":
            self.move(start + 2)
        self.begin()
        # In "n = 4 and 7 are prime", 4 is not in the list.
        may_be_subject = not chain.relations or self.token.text not in ("and", ",")
        if may_be_subject and (formula := self.phrase(PREDICATES, left.term, strength=SUM)) is not None:
            if self.token.kind in _PROSE | {")", "!"} or (self.token.kind == "(" and self._opens_remark()):
                chain.relations.append("holds")
                chain.sides.append(Side(formula, left.start, self.tokens[self.at - 1].end, after_words=True))
                return False
        elif (relation := self.phrase(phrases.RELATIONS)) is not None:
            while left.worded and self.token.kind in (":", BREAK):
                self.take()
            right, op = self._side(), operator_of(relation)
            # In "x + 1 = 3 gives x = 2" the verb joins two equations, and not their nearest sides.
            starts_equation = op in VERBS and self.token.kind in RELATIONS and (chain.relations or not left.worded)
            if right and right.term is not None and not starts_equation and not (op == "gives" and chain.relations):
                right.after_words = True
                chain.relations.append(op)
                chain.sides.append(right)
                return True
        self.move(start)
        return False

    def _take_modulus(self, chain: Chain) -> None:
        start, last = self.at, chain.sides[-1]
        bracketed = self.follows("(", "mod") and bool(self.take())
        if self.token.kind == "pmod" or bracketed:
            self.take()
            try:
                self.begin()
                chain.modulus = self.expression(SUM) if bracketed else self.operand()
                self.accept(")" if bracketed else "")
            except Unreadable:
                last.term = None
                self.move(start + 1)
            last.end = self.tokens[self.at - 1].end
            if self.token.kind in RELATIONS:
                while self._link(chain):
                    self._take_modulus(chain)
        elif chain.relations and last.term is not None and operator_of(last.term) == "modulo":
            earlier = [side.term for side in chain.sides[:-1] if side.term is not None]
            if "≡" in chain.relations or (earlier and not any(operator_of(term) == "modulo" for term in earlier)):
                last.term, chain.modulus = arguments(last.term)

    def _side(self) -> Side | None:
        """The expression here, an unread side where the notation is beyond the grammar, or None in prose."""
        start, token = self.at, self.token
        if token.kind == WORD:
            return self._side_in_words()
        if token.kind in _PROSE or token.kind in RELATIONS or token.kind in _CLOSING or token.kind == "!":
            return None
        if (token.kind == "(" and self._opens_remark()) or self._is_dash():
            return None
        self.begin()
        try:
            term = self.expression()
            if self._at_edge() and not self._continues_words(start):
                return Side(term, token.start, self.tokens[self.at - 1].end, self.worded, self.ambiguous)
        except Unreadable:
            pass
        self.move(start)
        self._skip_notation()
        return Side(None, token.start, self.tokens[self.at - 1].end)

    def _is_dash(self) -> bool:
        """Whether a hyphen here marks an item of a list that runs on in one line."""
        following = self.peek()
        if self.token.kind != "-" or self.token.math or following.glued:
            return False
        return (
            following.fenced
            or following.capital
            or (self.tokens[self.at - 1].kind in ".:" and not self.token.glued and following.kind == WORD)
        )

    def _side_in_words(self) -> Side | None:
        start, token = self.at, self.token
        if (
            token.text not in phrases.OPERANDS
            and token.text not in phrases.ACTIONS
            and (token.text != "the" or self.peek().text not in phrases.OPERANDS)
        ):
            return None
        self.begin()
        try:
            action = self.phrase(phrases.ACTIONS)
            term = self.expression() if action is None else action
            if self._at_edge() and (action is None or self._matches(phrases.RELATIONS)):
                return Side(term, token.start, self.tokens[self.at - 1].end, True, self.ambiguous)
        except Unreadable:
            pass
        self.move(start)
        return None

    def _at_edge(self) -> bool:
        """Whether an expression may end here, or else is only the start of something unread."""
        token = self.token
        if token.kind == ",":
            return not (token.glued and self.peek().kind == NUMBER and self.peek().glued and not token.math)
        if token.kind in _PROSE or token.kind in RELATIONS or token.kind in (")", "pmod", "!"):
            return True
        if token.fenced and (token.kind in OPERANDS or token.kind == JUNK):
            return True
        return token.kind == "(" and not token.glued and self._opens_remark()

    def _continues_words(self, start: int) -> bool:
        """Whether the expression that began at `start` is the tail of one that the grammar cannot see whole."""
        token, previous = self.tokens[start], self.tokens[start - 1]
        if token.kind in "+-" and not token.fenced and previous.kind in (WORD, ")"):
            return not self.tokens[start + 1].glued or token.glued
        if previous.kind == ":" and start > 2 and self.tokens[start - 3].kind == NUMBER and not previous.glued:
            return not previous.fenced  # 1 pole : 3 wires
        if start < 2 or self.tokens[start - 2].kind not in (NUMBER, ")"):
            return False
        if previous.kind == WORD:  # the word in "5 lots 3 + 1" may be an operator
            is_known = previous.text in STOP_WORDS or previous.text in PREPOSITIONS or previous.text in UNITS
            return token.kind == self.tokens[start - 2].kind == NUMBER and not is_known and not token.fenced
        if previous.kind == "," and not token.math:  # 2,5 or 14, 400
            is_group = (
                len(token.text) == 3 and len(self.tokens[start - 2].text) <= 3 and self.tokens[start - 3].kind == WORD
            )
            return token.glued or is_group
        if previous.kind == ".":
            return previous.glued and token.glued
        return previous.kind == ":" and not previous.glued and not previous.fenced

    def _skip_notation(self) -> None:
        """Moves past mathematics that cannot be read, to the next relation or prose outside its brackets."""
        depth = 0
        while True:
            previous = self.take()
            depth += (previous.kind in _OPENING or previous.text == "\\{") - (
                previous.kind in _CLOSING or previous.text == "\\}"
            )
            token = self.token
            if token.kind in (END, BREAK) or (token.kind == "." and not self.peek().glued):
                return
            if token.fenced and not token.math and token.kind == WORD:
                return
            tight_comma = token.kind == "," and self.peek().glued and self.peek().kind == NUMBER
            after_operator = token.kind == WORD and (
                previous.kind in "+-*/÷_^" or (previous.kind == WORD and self.peek().kind in RELATIONS)
            )
            if (
                depth <= 0
                and not tight_comma
                and not after_operator
                and (token.kind in _PROSE or token.kind in RELATIONS)
            ):
                return
