"""Keys and values of earlier sequences, in a tree, so that a shared prefix is stored and computed once."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor


@dataclass(slots=True, eq=False)
class _Run:
    """Consecutive tokens. A child branches off after any number of them."""

    tokens: Sequence[int]
    states: Tensor  # layer, key or value, head, token, feature
    siblings: "_Branches"
    place: tuple[int, int]
    children: "_Branches" = field(default_factory=dict)


_Branches = dict[tuple[int, int], _Run]  # by the number of the parent's tokens before it, and its first token


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    unequal = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(unequal, min(len(first), len(second)))


class PrefixCache:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.size = max_bytes, 0
        self._roots: _Branches = {}
        self._by_age: OrderedDict[_Run, None] = OrderedDict()  # a run is always newer than its children

    def find(self, tokens: Sequence[int]) -> list[Tensor]:
        """The states of the longest known prefix, in pieces."""
        path = self._path(tokens)
        self._touch([run for run, _ in path])
        return [run.states[..., :used, :] for run, used in path]

    def add(self, tokens: Sequence[int], states: Tensor) -> None:
        path = self._path(tokens)
        runs, known = [run for run, _ in path], sum(used for _, used in path)
        end = min(len(tokens), self.max_bytes // states[..., 0, :].nbytes)
        if known < end:
            siblings, offset = (runs[-1].children, path[-1][1]) if path else (self._roots, 0)
            run = _Run(tokens[known:end], states[..., known:end, :].clone(), siblings, (offset, tokens[known]))
            siblings[run.place], self._by_age[run] = run, None
            self.size += run.states.nbytes
            runs.append(run)
        self._touch(runs)
        while self.size > self.max_bytes:
            oldest, _ = self._by_age.popitem(last=False)
            del oldest.siblings[oldest.place]
            self.size -= oldest.states.nbytes

    def _path(self, tokens: Sequence[int]) -> list[tuple[_Run, int]]:
        path, branches, used, known = [], self._roots, 0, 0
        while known < len(tokens) and (run := branches.get((used, tokens[known]))):
            used = shared_length(run.tokens, tokens[known : known + len(run.tokens)])
            path.append((run, used))
            branches, known = run.children, known + used
        return path

    def _touch(self, runs: list[_Run]) -> None:
        for run in reversed(runs):
            self._by_age.move_to_end(run)
