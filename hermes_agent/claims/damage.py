"""Undoes what copying, terminals and string escapes do to a text."""

from bisect import bisect_left

from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.tokens import Token

UNSEEN = "\u200b"  # takes the place of what is hidden, so that offsets hold
SPACES = str.maketrans("\u00a0\u2007\u2009\u202f", "    ")

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1)}
_THIN_SEPARATOR = pattern(r"(?<=[0-9])[\u2009\u202f](?=[0-9]{3}(?![0-9]))")
_COLOUR = pattern(r"\x1b\[[0-9;]*m")
_ESCAPES = {"\a": "a", "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", "\v": "v"}
_SURELY_LOST = (
    r"[\a\x08\f\v](?=[a-z]{2})|\t(?=imes|ext(?:bf|it|rm)?\{|heta|frac|riangle)|\r(?=ight|floor|ceil)|\n(?=eq\b)"
)
_HAS_LOST = pattern(_SURELY_LOST)
_LOST = pattern(_SURELY_LOST + r"|\t(?=(?:an|o|au)\b)|\r(?=[a-z])")


def evened(text: str) -> str:
    """The text at the same length, with plain spaces and letters, and with no colour codes."""
    if "\x1b" in text:
        text = _COLOUR.sub(lambda code: UNSEEN * len(code[0]), text)
    text = text.replace("\0", " ")
    return text if text.isascii() else _THIN_SEPARATOR.sub(",", text).translate(_FULL_WIDTH | SPACES)


def with_backslashes(text: str) -> tuple[str, list[int]]:
    r"""Restores commands such as `\times`, whose `\t` became a tab. Also gives the place of each added character."""
    if text.isprintable() or not _HAS_LOST.search(text):
        return text, []
    added = [lost.start() + count for count, lost in enumerate(_LOST.finditer(text))]
    return _LOST.sub(lambda lost: "\\" + _ESCAPES[lost[0]], text), added


def move_back(tokens: list[Token], added: list[int]) -> None:
    """Gives the tokens their places in the text as it came."""
    for token in tokens if added else ():
        token.start -= bisect_left(added, token.start)
        token.end -= bisect_left(added, token.end)
