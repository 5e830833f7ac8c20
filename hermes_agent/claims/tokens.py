"""The tokens that the lexer makes and the grammar takes."""

from hermes_agent.claims.terms import ZERO, Term

# A symbol's kind is the symbol itself. The other kinds:
NUMBER, NAME, WORD, FUNCTION, CURRENCY = "number", "name", "word", "function", "currency"
BREAK = "break"  # a new line, or the edge of displayed mathematics
BULLET = "bullet"
JUNK = "junk"  # notation that the grammar does not know
END = "end"

OPERATORS = frozenset("+-*/÷^=<>≤≥≠()")


class Token:
    __slots__ = ("capital", "end", "fenced", "glued", "kind", "math", "start", "term", "text")

    def __init__(self, kind: str, text: str, start: int, end: int, glued: bool, math: bool, fenced: bool) -> None:
        self.kind, self.text, self.start, self.end = kind, text, start, end
        self.glued = glued  # no space before it
        self.math = math  # inside LaTeX delimiters
        self.fenced = fenced  # a LaTeX delimiter lies just before it
        self.capital = False  # a word that began with a capital letter
        self.term: Term = ZERO
