"""Finds the Lean in a model's reply. Nothing here is trusted: the worker judges whatever comes out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCED = re.compile(r"```[\w ]*\n(.*?)(?:```|\Z)", re.DOTALL)
_COMMENT_MARK = re.compile(r"/-|-/|--|\n")
_HEADER_LINE = re.compile(
    r"^(?:import .*|set_option \S+ \S+|open (?!.* in$).*|(?:noncomputable )?section)[ \t]*$", re.M
)
_DECLARATION = re.compile(r"^[ \t]*(?:private )?(?:(?:theorem|lemma)\s+[^\s:({\[]*|example\b)", re.MULTILINE)
_STRUCTURE = re.compile(r"[(\[{⟨]|[)\]}⟩]|:=|\b(?:let|have)\b")
_QUERY = re.compile(r"^#(?:print|check)\b.*", re.MULTILINE)
_VERDICT = r"(not\s+)?(?:the\s+)?(same|equivalent|yes|true|different|no|false)\b"
_OPENING = re.compile(rf"^\W*(?:answer\W*)?{_VERDICT}", re.IGNORECASE)
_CLOSING = re.compile(rf"\b{_VERDICT}\W*$", re.IGNORECASE)


class Declaration(NamedTuple):
    before: str  # the commands ahead of it, without the header
    signature: str
    proof: str


def last_theorem(reply: str) -> Declaration | None:
    """From the last fence that has one. Thinking and plans may quote Lean before it."""
    for code in map(_without_comments, reversed(_FENCED.findall(reply) or [reply.strip("`")])):
        if heads := list(_DECLARATION.finditer(code)):
            rest = code[heads[-1].end() :]
            end = next(_assignments(rest), len(rest))
            before = _HEADER_LINE.sub("", code[: heads[-1].start()]) if "```" in reply or len(heads) > 1 else ""
            before = re.sub(r"^((?:private )?)lemma\b", r"\1theorem", before, flags=re.MULTILINE)
            return Declaration(before.strip(), rest[:end].strip(), _tidy(rest[end + 2 :]))
    return None


def proof_in(reply: str) -> Declaration:
    """A whole theorem, or else only its proof."""
    if theorem := last_theorem(reply):
        return theorem
    code = _tidy(_without_comments((_FENCED.findall(reply) or [reply])[-1]).strip("\n").removeprefix(":="))
    if re.match(r"\s*by\b", code):
        return Declaration("", "", code)
    return Declaration("", "", "by\n" + "\n".join(f"  {line}" for line in code.splitlines()))


def says_same(reply: str) -> bool:
    """Only a clear yes counts: at the very start or the very end, with no no at the other."""
    found = list(filter(None, [_OPENING.search(reply[:100]), _CLOSING.search(reply[-100:])]))
    return bool(found) and all(not one[1] and one[2].lower() in ("same", "equivalent", "yes", "true") for one in found)


def _tidy(proof: str) -> str:
    """A term keeps its indentation, on which its later lines depend."""
    return re.sub(r"\A +(?=by)", "", _QUERY.sub("", proof).rstrip())


def _assignments(text: str) -> Iterator[int]:
    """Where `:=` stands outside brackets, and belongs to no `let`."""
    depth = waiting = 0
    for mark in _STRUCTURE.finditer(text):
        depth += (mark[0] in "([{⟨") - (mark[0] in ")]}⟩")
        if not depth and mark[0] in ("let", "have"):
            waiting += 1
        elif not depth and mark[0] == ":=":
            if not waiting:
                yield mark.start()
            waiting -= 1


def _without_comments(code: str) -> str:
    """Comments could show the step to the back-translator, or a theorem to this module."""
    kept, start, depth, in_line = [], 0, 0, False
    for mark in _COMMENT_MARK.finditer(code):
        was_code = not (depth or in_line)
        if in_line or (mark[0] == "--" and not depth):
            in_line = mark[0] != "\n"
        else:
            depth = max(depth + (mark[0] == "/-") - (mark[0] == "-/"), 0)
        if was_code and (depth or in_line):
            kept.append(code[start : mark.start()])
        elif not (was_code or depth or in_line):
            start = mark.start() if mark[0] == "\n" else mark.end()
    return "".join(kept) + ("" if depth or in_line else code[start:])
