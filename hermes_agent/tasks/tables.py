"""Reads the rows of any input file: JSON lines, JSON, CSV or Parquet, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from hermes_agent.errors import HermesError
from hermes_agent.tasks.fields import ANSWER, KNOWN, PROBLEM, SOLUTION, STEPS, Row, tidied
from hermes_agent.tasks.sheets import find_heading, sheet_rows

type Build[T] = Callable[[Row, int], T]
Placed = Iterator[tuple[str, object]]  # where each row stands, and the row or why there is none

MAX_LINE = 20_000_000
MAX_FILE_BYTES = 1_000_000_000  # of a file that is read whole
HEAD_LINES = 30

_NOT_UTF_8 = "not UTF-8 text"
_UNDECODED = re.compile("[\udc80-\udcff]")
_OBJECT_START = re.compile(r'\s*\[?\s*\{\s*"')
_SPANS_LINES = re.compile(r"\s*(?:\[\s*\{|\{[ \t]*[\r\n]\s*\")")
_TWO_LINES_OF_JSON = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_SPACE = re.compile(r"\s*")


class BrokenRow(NamedTuple):
    place: str  # such as "line 3"
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def read_table[T](path: Path, build: Build[T]) -> Iterator[T | BrokenRow]:
    """`build` takes a row and its index, and raises ValueError for one that it cannot use. Blank rows do not count."""
    try:
        with path.open("rb") as file:
            yield from read_stream(file, str(path), build)
    except OSError as error:
        raise HermesError(f"{path}: {error.strerror}") from None


def read_stream[T](
    file: BinaryIO, name: str, build: Build[T], from_text: Callable[[str], Row] | None = None
) -> Iterator[T | BrokenRow]:
    """The name's suffix gives the format, or else the first lines do. `from_text` makes one row of plain text."""
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    file = cast(BinaryIO, gzip.open(file)) if name.lower().endswith(".gz") else file  # noqa: SIM115
    try:
        for index, (place, row) in enumerate(
            _parquet(file) if suffix == ".parquet" else _text(file, suffix, from_text)
        ):
            try:
                if not isinstance(row, dict):
                    raise row if isinstance(row, ValueError) else ValueError("the row is not a JSON object")
                yield build(row, index)
            except ValueError as error:
                yield BrokenRow(place, str(error))
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise HermesError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _text(file: BinaryIO, suffix: str, from_text: Callable[[str], Row] | None) -> Placed:
    # A bad byte costs its own row, and not the file.
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    try:
        head = _head(text)
        start, lines = "".join(head), chain(head, iter(lambda: text.readline(MAX_LINE), ""))
        if "\0" in start[:4] or start.startswith(("\udcff\udcfe", "\udcfe\udcff", "PK\3\4", "\x1f\udc8b")):
            raise ValueError(f"{_NOT_UTF_8}: save it as CSV or JSON lines, in UTF-8")
        form = _form(suffix, head)
        if form == "json" and _is_one_document(start, suffix):
            yield from _json(_whole(start, text))
        elif form == "json":
            yield from _json_lines(lines)
        elif form == "csv":
            yield from _csv(head, lines)
        elif from_text:
            yield from [("line 1", from_text(whole))] if (whole := _whole(start, text)).strip() else []
        elif start.strip():
            raise ValueError("it is not JSON lines, JSON, Parquet, or CSV with a heading")
    finally:
        if not file.closed:
            text.detach()  # the file is its opener's to close


def _head(text: io.TextIOWrapper) -> list[str]:
    """Enough lines to tell the format by."""
    head: list[str] = []
    filled = objects = 0
    while filled < HEAD_LINES and objects < 2 and (line := text.readline(MAX_LINE)):
        head.append(line)
        filled += not line.isspace()
        objects += bool(_OBJECT_START.match(line))
    return head


def _form(suffix: str, head: list[str]) -> str:
    if suffix in (".md", ".markdown", ".tex"):
        return "text"
    if suffix in (".csv", ".tsv"):
        return "csv"
    objects = sum(bool(_OBJECT_START.match(line)) for line in head)
    if suffix in (".json", ".jsonl", ".ndjson") or _OBJECT_START.match("".join(head)) or objects > 1:
        return "json"
    heading = find_heading(head)
    return "csv" if heading and heading.known > 1 and heading.separator != "|" else "text"


def _is_one_document(start: str, suffix: str) -> bool:
    return not _TWO_LINES_OF_JSON.match(start) if suffix == ".json" else bool(_SPANS_LINES.match(start))


def _whole(start: str, text: io.TextIOWrapper) -> str:
    if len(content := start + text.read(MAX_FILE_BYTES + 1 - len(start))) > MAX_FILE_BYTES:
        raise ValueError(f"it is longer than {MAX_FILE_BYTES:,} characters, which only JSON lines and CSV may be")
    if bad := _UNDECODED.search(content):
        raise ValueError(f"line {content.count(chr(10), 0, bad.start()) + 1} is {_NOT_UTF_8}")
    return content


def _json_lines(lines: Iterator[str]) -> Placed:
    for number, line in enumerate(lines, 1):
        if len(line) == MAX_LINE:
            while len(line) == MAX_LINE and not line.endswith("\n"):
                line = next(lines, "")
            yield f"line {number}", ValueError(f"the row is longer than {MAX_LINE:,} characters")
        elif not (line := line.removeprefix("\ufeff")).isspace() and line:
            yield f"line {number}", _json_line(line)


def _json_line(line: str) -> object:
    if not line.isascii() and _UNDECODED.search(line):
        return ValueError(_NOT_UTF_8)
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        return ValueError(f"not JSON ({_json_fault(error)} at column {error.colno})")
    except RecursionError:
        return ValueError("the JSON is nested too deeply")
    except ValueError as error:
        return error


def _json_fault(error: json.JSONDecodeError) -> str:
    return "a backslash must be doubled" if "escape" in error.msg else error.msg.removesuffix(" at")


def _json(content: str) -> Placed:
    """A list of rows, an object that holds one such list, or rows one after another."""
    values, at = [], 0
    try:
        while (at := _SPACE.match(content, at).end()) < len(content):  # type: ignore[union-attr]
            value, at = json.JSONDecoder().raw_decode(content, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({_json_fault(error)} at line {error.lineno})") from None
    if len(values) == 1 and isinstance(whole := values[0], dict):
        lists = list(filter(_holds_rows, whole.values()))
        values = lists if len(lists) == 1 and _wraps(tidied(whole), tidied(lists[0][0])) else values
    return _numbered(row for value in values for row in (value if isinstance(value, list) else [value]))


def _wraps(whole: Row, held: Row) -> bool:
    """A prompt may stand beside the rows that share it. An object with its own solution or answer is one row."""
    if not held.keys() & PROBLEM:
        return not whole.keys() & (KNOWN - {"id"} | {"messages"})
    return all(whole.get(name) is None or _holds_rows(whole[name]) for name in (*STEPS, *SOLUTION, *ANSWER))


def _holds_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _csv(head: list[str], lines: Iterator[str]) -> Placed:
    if not (heading := find_heading(head)):
        if any(map(str.strip, head)):
            raise ValueError("no heading names a column such as `problem`, `solution` or `answer`")
        return
    for number, row in sheet_rows(lines, heading):
        is_bad = isinstance(row, dict) and _UNDECODED.search(json.dumps(row, ensure_ascii=False, default=str))
        yield f"line {number}", ValueError(_NOT_UTF_8) if is_bad else row


def _parquet(file: BinaryIO) -> Placed:
    from pyarrow.parquet import ParquetFile  # type: ignore[import-untyped]

    # Decimals and dates become text, since an id is written back as JSON.
    batches = (json.dumps(batch.to_pylist(), default=str) for batch in ParquetFile(file).iter_batches(1024))
    return _numbered(chain.from_iterable(map(json.loads, batches)))


def _numbered(rows: Iterable[object]) -> Placed:
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))
