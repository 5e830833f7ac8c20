"""Makes the rows of many items, in a run that can go on where it stopped."""

import hashlib
import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hermes_agent.errors import HermesError
from hermes_agent.parallel import map_in_threads
from hermes_agent.training.files import File, as_lines
from hermes_agent.training.rows import Item, Row, Unusable

FORMAT_VERSION = 1
FAULTS_IN_A_ROW = 5

Maker = Callable[[Item], list[Row]]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # like `map`, with the results in order


@dataclass(slots=True)
class Tally:
    items: int = 0  # worked on in this run
    resumed: int = 0  # done by an earlier run
    rows: int = 0
    wrong_rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    first_skipped: dict[str, int] = field(default_factory=dict)  # for each reason, the item's number from 1
    faults: Counter[str] = field(default_factory=Counter)  # the next run tries these items again


def make_data(
    make: Maker,
    items: Iterable[Item],
    output: File,
    settings: object = None,
    *,
    overwrite: bool = False,
    mapper: Mapper = map,
    on_item: Callable[[Tally], None] = lambda _: None,
) -> Tally:
    """Writes the rows that `make` gives for each item. Called again with equal `settings`, it does what is left."""
    path, tally, faults = Path(output), Tally(), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with _Journal(path, digest(settings), overwrite) as journal:
        keys = deque[str]()

        def left() -> Iterator[Item]:
            for index, item in enumerate(items):
                if journal.has(key := f"{index}:{digest(item)}"):
                    tally.resumed += 1
                else:
                    keys.append(key)
                    yield item

        for made in mapper(partial(_attempt, make), left()):
            key = keys.popleft()
            tally.items += 1
            if isinstance(made, list):
                journal.add(key, as_lines(made))
                tally.rows += len(made)
                tally.wrong_rows += sum(row.first_error >= 0 for row in made)
                faults = 0
            elif isinstance(made, Unusable):
                tally.skipped[str(made)] += 1
                tally.first_skipped.setdefault(str(made), int(key.partition(":")[0]) + 1)
            else:
                tally.faults[str(made)] += 1
                if (faults := faults + 1) == FAULTS_IN_A_ROW:
                    raise HermesError(f"{made} ({faults} items in a row failed; run it again to go on)")
            on_item(tally)
    return tally


def _attempt(make: Maker, item: Item) -> list[Row] | HermesError:
    try:
        return make(item)
    except HermesError as error:
        return error


def in_threads(count: int) -> Mapper:
    """A `mapper` that works on so many items at once."""
    return partial(map_in_threads, threads=count, ahead=count + 1)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


class _Journal:
    """`OUTPUT.progress`: a heading, then for each finished item its key and the size that the output had after it."""

    def __init__(self, output: Path, settings: str, overwrite: bool) -> None:
        self._output, self._path = output, output.with_name(output.name + ".progress")
        self._heading = f"hermes data {FORMAT_VERSION} {settings}"
        self._overwrite = overwrite
        self._lock = FileLock(output.with_name(output.name + ".lock"), timeout=0)
        self._done: dict[str, str] = {}
        self._sizes = (0, 0)  # of the output and the journal, as far as they are whole

    def __enter__(self) -> "_Journal":
        try:
            self._lock.acquire()
        except Timeout:
            raise HermesError(f"another run is writing {self._output}") from None
        try:
            if not self._overwrite and self._output.exists() and self._output.stat().st_size:
                self._resume()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        Path(self._lock.lock_file).unlink(missing_ok=True)
        self._lock.release()

    def _resume(self) -> None:
        text = self._path.read_text("ascii", "replace") if self._path.exists() else ""
        heading, *entries = text.split("\n")[:-1] or [""]
        if heading != self._heading:
            raise self._refusal("was not made with these settings")
        sizes = {key: int(size) for key, size in map(str.split, entries)}
        self._done = {key.partition(":")[0]: key for key in sizes}
        self._sizes = max(sizes.values(), default=0), text.rfind("\n") + 1
        if self._output.stat().st_size < self._sizes[0]:
            raise self._refusal("has been changed")

    def has(self, key: str) -> bool:
        earlier = self._done.get(key.partition(":")[0])
        if earlier not in (None, key):
            raise self._refusal("was made from other input")
        return earlier is not None

    def add(self, key: str, lines: bytes) -> None:
        """Nothing is touched before the first item has been made, so a run that cannot start loses nothing."""
        size, noted = self._sizes
        entry = ("" if noted else f"{self._heading}\n") + f"{key} {size + len(lines)}\n"
        for path, start, data in (self._output, size, lines), (self._path, noted, entry.encode()):
            with path.open("ab") as file:
                if file.tell() != start:
                    file.truncate(start)
                file.write(data)
        self._sizes = size + len(lines), noted + len(entry)

    def _refusal(self, cause: str) -> HermesError:
        return HermesError(f"{self._output} exists and {cause}: choose another file, or pass --overwrite")
