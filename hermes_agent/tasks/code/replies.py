"""Finds the program in a reply, and where its steps end, whole or as it streams in."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

FENCE = "```"

_OPENS = re.compile(r"( *|.*:\s*)```(?:python3?|py)\s*\n", re.IGNORECASE)
_STARTS_CODE = re.compile(r"(?:async )?def \w+ ?\(|class \w+ ?[:(]|import [\w., ]+$|from [\w.]+ import |@\w")
_STARTS_BODY = re.compile(r"\s+\S|(?:return|for|if|while|try|with)\b|\w+(?:, ?\w+)* ?= ?\S|[a-z_][\w.]*[(\[]")
_CONTINUES = re.compile(r"(?:else|elif|except|finally)\b")
_WORD_IS_OVER = re.compile(r"\w*\W")
_TOKEN = re.compile(r"""#.*|\\\r?\n|\"\"\"|'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[][(){}]""")
_INSIDE = {quote: re.compile(rf"(?:\\.|(?!{quote}).)*+{quote}", re.DOTALL) for quote in ('"""', "'''")}


@dataclass
class Reading:
    code: str = ""
    cuts: list[int] = field(default_factory=list)  # the ends of the steps, but for the last
    end: int | None = None  # of the block that completes the program
    is_in_code: bool = False


class _Statement:
    """Whether a statement goes on in the next line."""

    def __init__(self) -> None:
        self.quote, self.is_open, self._depth = "", False, 0

    def read(self, line: str) -> None:
        at, is_joined = 0, False
        while match := (_INSIDE[self.quote].match if self.quote else _TOKEN.search)(line, at):
            at, token = match.end(), "" if self.quote else match[0]
            self.quote = token if token in _INSIDE else ""
            self._depth = max(self._depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")), 0)
            is_joined = token.startswith("\\")
        self.is_open = bool(self.quote or self._depth or is_joined)


def read_reply(text: str, is_answer: Callable[[str], bool], in_blocks: bool = False) -> Reading:
    """A step is a statement with the comments before it, and in blocks also with all that is nested in it.

    The closing fence is a step of its own. Whatever follows it is no part of the solution.
    """
    reading, statement, lines = Reading(), _Statement(), list[str]()
    position, margin, may_be_body, has_code, body_indent = 0, 0, True, False, 0
    for line in re.findall(r".*\n|.+", text):
        start, position = position, position + len(line)
        words = line.lstrip()
        if not reading.is_in_code:
            opening = _OPENS.fullmatch(line)
            is_bare = _STARTS_CODE.match(line.rstrip()) or (may_be_body and _STARTS_BODY.match(line))
            reading.is_in_code = bool(opening or (is_bare and FENCE not in line))
            margin = len(line) - len(words) if opening else 0
            may_be_body = words.rstrip() == FENCE
            if opening or not reading.is_in_code:
                continue
        indent, is_fence = len(line) - len(words), words.startswith(FENCE) and not statement.quote
        if words and has_code and (is_fence or not statement.is_open):
            body_indent = body_indent or indent - margin
            is_nested = indent - margin > body_indent or _CONTINUES.match(words) or not _WORD_IS_OVER.match(words)
            if is_fence or not (in_blocks and is_nested):
                # Tokenizers join a line break to the indentation after it, and the last space to the next word.
                # So only here can a model take up the text as it would have written it.
                reading.cuts.append(start + max(indent - 1, 0))
                has_code = False
        if is_fence:
            statement, reading.is_in_code = _Statement(), False
            if is_answer("".join(lines)):
                reading.end = start + indent + len(FENCE)
                break
            reading.is_in_code = bool(_OPENS.fullmatch(line))
            continue
        has_code |= bool(words) and not words.startswith("#")
        statement.read(line)
        lines.append(line[min(margin, indent) :] if words else line)
    reading.code = "".join(lines)
    return reading
