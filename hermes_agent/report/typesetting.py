"""Text from users and models as HTML: its formulas typeset, its claims marked, and nothing else interpreted."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from hermes_agent.report.mathml import MAX_FORMULA, mathml
from hermes_agent.verify.results import ClaimResult, Verdict

_FORMULA = re.compile(
    r"(?P<code>```[\s\S]*?(?:```|\Z)|`[^`\n]*`|\\\$)"
    rf"|\$\$(?P<dollars>[\s\S]{{1,{MAX_FORMULA}}}?)\$\$"
    rf"|\\\[(?P<brackets>(?:[^\\]|\\[^\[\]]){{1,{MAX_FORMULA}}}+)\\\]"
    rf"|(?P<environment>\\begin\{{(?P<name>\w+\*?)\}}[\s\S]{{1,{MAX_FORMULA}}}?\\end\{{(?P=name)\}})"
    rf"|\\\((?P<parentheses>(?:[^\\]|\\[^()]){{1,{MAX_FORMULA}}}+)\\\)"
    # Two prices are no formula: in "$5 and $6", the second sign follows a space and comes before a digit.
    rf"|\$(?P<space>(?= ))?(?P<dollar>(?:[^$\\\n]|\\.){{1,{MAX_FORMULA}}}+)(?(space)|(?<! ))\$(?![.]?[0-9])"
    r"|(?P<box>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})"
)
_DISPLAYS = ("dollars", "brackets", "environment")


class _Piece(NamedTuple):
    start: int
    end: int
    tex: tuple[int, int] | None = None  # where the formula lies within its delimiters; None for prose
    is_display: bool = False


def typeset(text: str, claims: Sequence[ClaimResult] = ()) -> Markup:
    """Marks the claims that have a verdict. A formula is marked whole, by the worst of the claims in it."""
    verdicts: list[Verdict | None] = [None] * len(text)
    for verdict in (Verdict.CORRECT, Verdict.UNDECIDED, Verdict.INCORRECT):
        for start, end in (claim.span for claim in claims if claim.verdict is verdict):
            verdicts[start:end] = [verdict] * (end - start)
    parts = []
    for piece in _pieces(text):
        if piece.tex:
            found = set(verdicts[slice(*piece.tex)])
            worst = next((v for v in (Verdict.INCORRECT, Verdict.UNDECIDED, Verdict.CORRECT) if v in found), None)
            formula = mathml(text[slice(*piece.tex)], piece.is_display) or text[piece.start : piece.end]
            parts.append(_marked(formula, worst))
            continue
        start = piece.start
        for mark, run in itertools.groupby(verdicts[piece.start : piece.end]):
            end = start + sum(1 for _ in run)
            parts.append(_marked(text[start:end], mark))
            start = end
    return Markup().join(parts)


def quoted(text: str, span: tuple[int, int]) -> Markup:
    """A part of the text, which may begin or end inside a formula, on one line."""
    pieces, parts = _pieces(text), []
    for piece in itertools.islice(pieces, bisect.bisect(pieces, span[0], key=lambda piece: piece.end), None):
        if piece.start >= span[1]:
            break
        start, end = piece.tex or (piece.start, piece.end)
        part = text[max(start, span[0]) : min(end, span[1])]
        parts.append((mathml(part) if piece.tex else None) or part)
    return Markup().join(parts)


def typeset_answer(answer: str) -> Markup:
    """A final answer comes with no delimiters."""
    return (mathml(answer) if re.search(r"\\[a-z]|\^", answer) else None) or escape(answer)


@functools.lru_cache(maxsize=16)
def _pieces(text: str) -> list[_Piece]:
    pieces, at = [], 0
    for found in _FORMULA.finditer(text):
        if found["code"] is None:
            kind = next(kind for kind in (*_DISPLAYS, "parentheses", "dollar", "box") if found[kind])
            start, end = found.span()
            if kind in _DISPLAYS:  # it has lines of its own already
                start, end = at + len(text[at:start].rstrip()), end + text.startswith("\n", end)
            pieces += [_Piece(at, start), _Piece(start, end, found.span(kind), kind in _DISPLAYS)]
            at = end
    return [*pieces, _Piece(at, len(text))]


def _marked(content: str, verdict: Verdict | None) -> Markup:
    if verdict in (None, Verdict.UNDECIDED):
        return escape(content)
    return Markup('<mark class="{}">{}</mark>').format(verdict, content)
