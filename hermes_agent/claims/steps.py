"""Splits a solution into steps, whole or as it streams in.

A solution is split at the strongest kind of break that it has shown so far. The scanner is a generator that waits
wherever the text so far leaves a decision open, so its steps cannot depend on how the text was cut into chunks.
"""

import io
import re
from collections.abc import Generator
from enum import IntEnum
from typing import NamedTuple

from hermes_agent.claims.damage import SPACES
from hermes_agent.claims.patterns import pattern

type Waiting[T] = Generator[None, None, T]

# An opening is taken for a stray one if it is not closed within so many characters.
MAX_FORMULA, MAX_CODE = 4_000, 20_000
# Weak breaks wait for a stronger one, until so many of them have each ended a calculation.
PATIENCE = 3

_WINDOW, _NEARBY = 200, 32
_CLOSING = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "```": "```", "~~~": "~~~"}
# Where a formula may open or a step may end. A space between two plain words is neither.
_NOTABLE = pattern(r"[$\\`~]|\s(?<![^.?!$)\]*\"”] )|\s(?![^\s#*Ss0-9])")
_VISIBLE = pattern(r"\S")
_OPENING = pattern(r"\$\$?|```|~~~|`|\\(?:begin\{(\w+\*?)\}|\S)?|~")
_PART_OF_OPENING = pattern(r"\$|``?|~~?|\\(?:b|be|beg|begi|begin|begin\{\w*\*?)?")
_INLINE_END = {"$": pattern(r"(?<!\\)\$|\n\r?\n"), "`": pattern(r"[`\n]")}
_PRICE_END = pattern(r"(?<!\\)\$|(?<![-+=])\n|[.?] [A-Z][a-z ]")

_HEADING = pattern(r"[#* ]*(?:step ([0-9]+)|([0-9]{1,2})[.)](?:\*\*)?\s)", re.IGNORECASE)
_BULLET = pattern(r"[-*•] ")
_CARRIES_ON = pattern(r"\$\$|\\\[|\\begin|[=≈⇒]")
_PART_OF_START = pattern(r"[#* ]*(?:s|st|ste|step(?: [0-9]*)?|[0-9]{1,2}(?:[.)]\**)?)?|(?-i:[-•$a-z])|\\[begi]*", re.I)
_TITLE = pattern(r"#+ [^\n=]*|\*\*[^\n*=]*\*\*|[#* ]*(?:step [0-9]+|[0-9]{1,2}(?=[.)]))[.):*]*", re.IGNORECASE)
_FULL_STOP = pattern(r"(?:(?<!\.)\.|\?|(?<=[a-z]{2})!)(?:\$+|\s?\\[\])]|\*\*|[\"”)])?$")
_ABBREVIATION = pattern(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|No|Eq|Fig|vs|approx|e\.g|i\.e|cf|[A-Z]\.[A-Z])\.$")
_MID_SENTENCE = pattern(r"[a-z]{2}|[+/×÷)]|[-*] ")
_CALCULATION = pattern(r"[0-9][^=\n]{0,20}(?:[-+*/×÷]| x |\\times|\\cdot|\\div) ?\\?\$?[0-9][^=\n]{0,20}[=≈]")


class Segment(NamedTuple):
    """A step and where it lies: `text == solution[start:end]`."""

    text: str
    start: int
    end: int


class _Break(IntEnum):
    SENTENCE = 1
    LINE = 2
    PARAGRAPH = 3


def split_steps(solution: str) -> list[str]:
    """Splits at blank lines, headings and list items; without those, at lines; without those, at sentences."""
    segmenter = Segmenter()
    return [step.text for step in segmenter.feed(solution.replace("\r\n", "\n")) + segmenter.finish()]


class Segmenter:
    """Takes a solution in chunks, and gives each step as soon as no later text can change it.

    `offset` is added to every position, for a text that continues an earlier one.
    """

    def __init__(self, offset: int = 0) -> None:
        self._offset = offset
        self._text = io.StringIO(newline="")
        self._length = 0
        self._is_finished = False
        self._sure: list[Segment] = []
        self._held: list[Segment] = []
        self._strongest = _Break.SENTENCE
        self._calculations = 0
        self._scanner = self._scan()

    def feed(self, chunk: str) -> list[Segment]:
        """The steps that this chunk has made sure."""
        self._text.seek(self._length)
        self._length += self._text.write(chunk)
        next(self._scanner, None)
        sure, self._sure = self._sure, []
        return sure

    def finish(self) -> list[Segment]:
        """The remaining steps, at the end of the text."""
        self._is_finished = True
        return self.feed("")

    def _scan(self) -> Waiting[None]:
        start = position = yield from self._find(_VISIBLE, 0)
        while True:
            position = yield from self._find(_NOTABLE, position)
            if self._read(position, 1).strip():
                position = yield from self._skip_formula(position)
                continue
            end, position = position, (yield from self._find(_VISIBLE, position))
            if position == self._length:
                break
            kind = yield from self._break_between(start, end, position)
            if kind and kind >= self._strongest:
                self._end_step(start, end, kind)
                start = position
        self._sure += [*self._held, self._segment(start, end)] if start < end else []

    def _end_step(self, start: int, end: int, kind: _Break) -> None:
        if kind > self._strongest and self._held:
            start, self._held, self._calculations = self._held[0].start - self._offset, [], 0
        self._strongest = kind
        self._held.append(step := self._segment(start, end))
        self._calculations += bool(_CALCULATION.search(step.text))
        if kind == _Break.PARAGRAPH or self._calculations >= PATIENCE:
            self._sure += self._held
            self._held = []

    def _break_between(self, start: int, end: int, following: int) -> Waiting[_Break | None]:
        """What the white space from `end` to `following` means to the step that began at `start`."""
        gap, opening = self._read(end, following - end), self._read(start, min(end - start + 1, _NEARBY))
        before = self._read(max(start, end - _NEARBY), min(end - start, _NEARBY))
        after = yield from self._decided(following, _PART_OF_START)
        heading, own_heading = _HEADING.match(after), _HEADING.match(opening)
        is_title = end - start < _WINDOW and _TITLE.fullmatch(self._read(start, end - start))
        if "\n" not in gap:
            ends_sentence = _FULL_STOP.search(before) and not _ABBREVIATION.search(before) and not is_title
            is_next = heading and own_heading and _number(heading) == _number(own_heading) + 1
            signs = (ends_sentence, is_next, heading and heading[1] and not before[-2:].isalpha())
            # Inside a line, "2." may end a sum and "Step 2" may be a mention, so one sign is not enough.
            if sum(map(bool, signs)) > 1:
                return _Break.PARAGRAPH
            carries_on = _MID_SENTENCE.match(after) or _CARRIES_ON.match(after)
            return _Break.SENTENCE if ends_sentence and not carries_on else None
        # An item of a list is a step if it works something out, and not if it only names a given.
        is_item = gap.endswith("\n") and _BULLET.match(after) and _BULLET.match(opening)
        if heading or (is_item and _CALCULATION.search(self._read(start, min(end - start, _WINDOW)))):
            return _Break.PARAGRAPH
        if is_title or before.rstrip("* ").endswith(":") or _CARRIES_ON.match(after):
            return None
        return _Break.PARAGRAPH if gap.count("\n") > 1 else _Break.LINE

    def _skip_formula(self, position: int) -> Waiting[int]:
        """The end of the formula or code that opens here, or just of its sign if that opens none."""
        opening = _OPENING.match((yield from self._decided(position, _PART_OF_OPENING)))
        assert opening
        sign, inside = opening[0], position + opening.end()
        if closing := f"\\end{{{opening[1]}}}" if opening[1] else _CLOSING.get(sign):
            limit = inside + (MAX_CODE if sign in ("```", "~~~") else MAX_FORMULA)
            end = yield from self._find(re.compile(re.escape(closing)), inside, limit)
            return end + len(closing) if end < min(limit, self._length) else inside
        if sign not in _INLINE_END:
            return inside
        first = self._read(inside, 1) if sign == "$" else ""
        ends = _PRICE_END if first.isdigit() else _INLINE_END[sign]
        end = yield from self._find(ends, inside, inside + MAX_FORMULA)
        if end == inside + MAX_FORMULA or self._read(end, 1) != sign:
            return inside
        # In "$5 and $6", the second sign opens a price and closes nothing.
        following = (yield from self._decided(end, _PART_OF_OPENING))[1:2]
        is_price = sign == "$" and (following.isdigit() or (first.isdigit() and self._read(end - 1, 1) == " "))
        return inside if is_price else end + 1

    def _find(self, sought: re.Pattern[str], position: int, limit: int | None = None) -> Waiting[int]:
        """Where a short pattern next matches. Without a match, the limit or the end of the text."""
        searched = position
        while True:
            # Going back a little finds a match that lies across two windows.
            start = max(position, searched - _NEARBY)
            window = self._read(start, _WINDOW)
            match = sought.search(window, start > position)
            searched = start + (match.start() if match else len(window))
            if limit is not None and searched >= limit + (0 if match else _NEARBY):
                return limit
            if match or (searched == self._length and self._is_finished):
                return searched if limit is None else min(searched, limit)
            if searched == self._length:
                yield

    def _decided(self, position: int, unfinished: re.Pattern[str]) -> Waiting[str]:
        """The text from here, once there is enough of it to tell how it starts."""
        while True:
            text = self._read(position, _NEARBY)
            if self._is_finished or len(text) == _NEARBY or not unfinished.fullmatch(text):
                return text
            yield

    def _read(self, position: int, length: int) -> str:
        text = self._as_written(position, length)
        return text if text.isascii() else text.translate(SPACES)

    def _as_written(self, position: int, length: int) -> str:
        self._text.seek(position)
        return self._text.read(length)

    def _segment(self, start: int, end: int) -> Segment:
        return Segment(self._as_written(start, end - start), start + self._offset, end + self._offset)


def _number(heading: re.Match[str]) -> int:
    return int(heading[1] or heading[2])
