"""The numbers that a text writes in digits. Unlike the lexer, this also finds those in notation that is not read."""

import re
from collections.abc import Iterator
from decimal import Decimal

NUMERAL = (
    r"(?<![0-9])(?:[0-9]{1,3}(?:(?:,|\{,\}|\\,)[0-9]{3}){1,99}(?:\.[0-9]{1,99})?(?![0-9])"
    r"|[0-9]{1,4000}(?:\.[0-9]{1,400})?|\.[0-9]{1,400})"
)
# The number of a step or of a list item is matched first, so that it is passed over.
_IN_TEXT = re.compile(rf"(?:\bstep |^[#* ]*(?=[0-9]+[.)]\**\s))[0-9]+|({NUMERAL})", re.IGNORECASE | re.MULTILINE)


def value_of(numeral: str) -> Decimal:
    return Decimal(re.sub(r"[^0-9.]", "", numeral))


def numerals(text: str) -> Iterator[tuple[Decimal, int, int]]:
    """Each number, with where it starts and ends."""
    return ((value_of(match[1]), *match.span()) for match in _IN_TEXT.finditer(text) if match[1])


def numbers_in(text: str) -> set[Decimal]:
    return {number for number, _, _ in numerals(text)}
