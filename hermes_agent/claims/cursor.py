"""A position in a list of tokens, and what the parts of the grammar share."""

from abc import ABC, abstractmethod

from hermes_agent.claims.terms import Term
from hermes_agent.claims.tokens import Token

# Binding strengths, loosest first.
WORDS, MODULO, SUM, PRODUCT, SIGN, POWER = range(6)


class Unreadable(Exception):
    """The tokens are not an expression of the grammar."""


class TooLong(Exception):
    """The expression is past a limit, so no other way to read it is worth trying."""


class Cursor(ABC):
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.at = 0
        self.token = tokens[0]
        self.bars = 0  # open absolute-value bars

    def move(self, at: int) -> None:
        self.at, self.token = at, self.tokens[at]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.token
        if self.at + 1 < len(self.tokens):
            self.at += 1
            self.token = self.tokens[self.at]
        return token

    def accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.take())

    def expect(self, kind: str) -> Token:
        if self.token.kind != kind:
            raise Unreadable
        return self.take()

    def follows(self, *kinds: str) -> bool:
        return self.token.kind == kinds[0] and all(self.peek(ahead).kind == kind for ahead, kind in enumerate(kinds))

    @abstractmethod
    def expression(self, strength: int = WORDS) -> Term:
        """The longest expression from here whose operators bind at least as strongly as `strength`."""

    @abstractmethod
    def operand(self) -> Term:
        """One operand, without the operators that follow it."""
