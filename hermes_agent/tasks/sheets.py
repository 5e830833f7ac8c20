"""Reads CSV as spreadsheets save it: with any separator, and with titles above the heading."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from hermes_agent.tasks.fields import KNOWN, CommaNumber, Row, cell_value, plain_name

SEPARATORS = ",;\t|"
MAX_CELL = 20_000_000

_COMMA_NUMBER = re.compile(r"[-−]?[0-9][0-9.\s]*+,[0-9]++\s*")


class Heading(NamedTuple):
    known: int  # how many of its names mean something to Hermes
    line: int  # from 1
    separator: str
    names: list[str]


def find_heading(lines: Sequence[str]) -> Heading | None:
    """The line with the most known names, by any separator."""
    csv.field_size_limit(MAX_CELL)
    headings = [
        Heading(len(KNOWN.intersection(names)), number, separator, names)
        for number, line in enumerate(lines, 1)
        for separator in SEPARATORS
        for names in [list(map(plain_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))]
    ]
    best = max(headings, key=lambda heading: (heading.known, -heading.line, len(heading.names)), default=None)
    return best if best and best.known else None


def sheet_rows(lines: Iterable[str], heading: Heading) -> Iterator[tuple[int, Row | ValueError]]:
    """Each row under the heading, with the line that it starts on."""
    names = heading.names
    if twice := [name for name in names if name in KNOWN and names.count(name) > 1]:
        raise ValueError(f"line {heading.line} has two columns named `{twice[0]}`")
    # Strict, or one stray quote would swallow the rows after it.
    rows = csv.reader(
        islice(lines, heading.line, None), delimiter=heading.separator, strict=True, skipinitialspace=True
    )
    line = heading.line + 1
    try:
        for cells in rows:
            filled = {name: cell_value(name, cell) for name, cell in zip(names, cells, strict=False) if cell.strip()}
            if heading.separator == ";":
                filled |= {name: CommaNumber(cell) for name, cell in filled.items() if _is_comma_number(cell)}
            if any(map(str.strip, cells[len(names) :])) or (names[-1] == "" and len(cells) == len(names) and cells[-1]):
                yield (
                    line,
                    ValueError(f"the row has more cells than the heading: quote text that holds {heading.separator!r}"),
                )
            elif filled and not _repeats(cells, names):
                yield line, filled
            line = heading.line + rows.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: a quotation mark is out of place ({error})") from None


def _is_comma_number(cell: object) -> bool:
    return isinstance(cell, str) and bool(_COMMA_NUMBER.fullmatch(cell))


def _repeats(cells: list[str], names: list[str]) -> bool:
    """Files that were joined end to end hold their heading again."""
    return all(len(cell) < 100 and plain_name(cell) == name for cell, name in zip(cells, names, strict=False))
