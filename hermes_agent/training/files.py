"""Reads and splits files of rows."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from hermes_agent.errors import HermesError
from hermes_agent.tasks.tables import BrokenRow, read_table
from hermes_agent.training.formats import labelled_rows
from hermes_agent.training.rows import Item, Row, Unusable

File = str | os.PathLike[str]


def read_items(file: File) -> Iterator[Item]:
    """With their names as written, which the record of a run's progress depends on."""
    return _read(file, lambda item: [item])


def read_rows(file: File) -> list[Row]:
    """The rows of a file in TRL's stepwise format, or of PRM800K, Math-Shepherd or ProcessBench."""
    return list(_read(file, labelled_rows))


def as_rows(given: File | Sequence[Row]) -> list[Row]:
    return read_rows(given) if isinstance(given, str | os.PathLike) else list(given)


def _read[T](file: File, parse: Callable[[Item], list[T]]) -> Iterator[T]:
    def build(item: Item, _: int) -> list[T]:
        try:
            json.dumps(item, ensure_ascii=False).encode()
            return parse(item)
        except UnicodeEncodeError:  # half of an escaped character, which would stop a tokenizer later
            raise ValueError("not UTF-8 text") from None
        except Unusable as error:
            raise ValueError(error) from None

    is_empty = True
    for parsed in read_table(Path(file), build):
        if isinstance(parsed, BrokenRow):
            raise HermesError(f"{file}, {parsed}")
        is_empty &= not parsed
        yield from parsed
    if is_empty:
        raise HermesError(f"{file} is empty: it has no rows")


def split_rows(rows: Iterable[Row], share: float = 0.1, seed: int = 0) -> tuple[list[Row], list[Row]]:
    """The rows to train on, and those of the problems that are held out."""
    sides = list[Row](), list[Row]()
    for row in rows:
        sides[row.is_held_out(share, seed)].append(row)
    return sides


def split_file(
    file: File, training: File, validation: File, share: float = 0.1, seed: int = 0, overwrite: bool = False
) -> tuple[int, int]:
    """Returns how many rows each side got."""
    paths = [Path(training), Path(validation)]
    check_distinct(Path(file), *paths)
    if taken := [path for path in paths if path.exists() and not overwrite]:
        raise HermesError(f"{taken[0]} exists: choose another file, or pass --overwrite")
    sides = split_rows(read_rows(file), share, seed)
    for path, rows in zip(paths, sides, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_lines(rows))
    return len(sides[0]), len(sides[1])


def check_distinct(*paths: Path) -> None:
    for first, second in itertools.combinations(paths, 2):
        if first.resolve() == second.resolve() or (first.exists() and second.exists() and first.samefile(second)):
            raise HermesError(f"{second} is the same file as {first}, so it is not written")


def as_lines(rows: Iterable[Row]) -> bytes:
    return "".join(json.dumps(row.to_json()) + "\n" for row in rows).encode()
