"""Turns rows into tensors. Rows that begin alike are laid out as a tree, so their shared steps are computed once."""

import itertools
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import torch

from hermes_agent.errors import HermesError
from hermes_agent.scoring.layouts import Layout, lay_out
from hermes_agent.training.rows import Row

ROWS_IN_A_PACK = 8
TOKENS_IN_A_PACK = 1024  # a longer row has a pack to itself
TOKENS_IN_A_PASS = 2048
BATCHES_SORTED_TOGETHER = 32


@dataclass(slots=True)
class _Step:
    tokens: Sequence[int]
    parent: int  # -1 for none
    position: int  # of its first token, in its own row
    votes: list[int] = field(default_factory=list)  # the classes that rows give it


@dataclass(slots=True)
class Pack:
    """One sequence for the model. Each step attends to itself and to the steps on its own path."""

    steps: list[_Step] = field(default_factory=list)
    paths: list[tuple[Row, list[int]]] = field(default_factory=list)
    size: int = 0

    def add(
        self, row: Row, layout: Layout, opening: int, classes: Sequence[int | None], limit: int | None = None
    ) -> bool:
        """False, with nothing added, if the pack would pass `limit` tokens."""
        bounds = [0, opening, *(end + 1 for end in layout.ends)]
        known = {(step.parent, tuple(step.tokens)): at for at, step in enumerate(self.steps)}
        path, new = list[int](), list[_Step]()
        for start, end in itertools.pairwise(bounds):
            tokens, parent = layout.tokens[start:end], path[-1] if path else -1
            path.append(known.get((parent, tuple(tokens)), len(self.steps) + len(new)))
            if path[-1] >= len(self.steps):
                new.append(_Step(array("i", tokens), parent, start))
        size = self.size + sum(len(step.tokens) for step in new)
        if limit is not None and size > limit:
            return False
        self.steps, self.size = self.steps + new, size
        self.paths.append((row, path[1:]))
        for at, vote in zip(path[1:], classes, strict=True):
            if vote is not None:
                self.steps[at].votes.append(vote)
        return True

    @property
    def ends(self) -> list[int]:
        return [end - 1 for end in itertools.accumulate(len(step.tokens) for step in self.steps)]

    @property
    def labelled(self) -> int:
        return sum(bool(step.votes) for step in self.steps)

    def visibility(self) -> torch.Tensor:
        sees = torch.eye(len(self.steps), dtype=torch.bool)
        for at, step in enumerate(self.steps[1:], 1):
            sees[at] |= sees[step.parent]
        owner = torch.repeat_interleave(torch.tensor([len(step.tokens) for step in self.steps]))
        return sees[owner][:, owner].tril()


@dataclass(frozen=True, slots=True)
class Packer:
    tokenizer: Any
    classes: int
    last_step_only: bool
    shares_steps: bool  # only plain causal attention can be told which tokens to pass over
    max_length: int
    skip_long: bool

    def pack(self, rows: Sequence[Row]) -> list[Pack]:
        packs, latest, long = list[Pack](), dict[str, Pack](), list[tuple[int, Row]]()
        for row in rows:
            layout, classes = lay_out(self.tokenizer, row.prompt, row.completions), self._classes(row)
            if len(layout.tokens) > self.max_length:
                long.append((len(layout.tokens), row))
                continue
            opening = len(lay_out(self.tokenizer, row.prompt, []).tokens)
            pack = latest.get(row.prompt) if self.shares_steps else None
            if pack and len(pack.paths) < ROWS_IN_A_PACK and pack.add(row, layout, opening, classes, TOKENS_IN_A_PACK):
                continue
            pack = latest[row.prompt] = Pack()
            pack.add(row, layout, opening, classes)
            packs.append(pack)
        if long and not self.skip_long:
            size, row = long[0]
            raise HermesError(
                f"{len(long)} of the solutions are longer than the context of {self.max_length:,} tokens, such as one "
                f"of {size:,} for {row.prompt[:60]!r}. Nothing is cut: pass --skip-long to leave them out"
            )
        return packs

    def _classes(self, row: Row) -> list[int | None]:
        """They run from wrong to right."""
        classes = [{False: 0, None: 1, True: self.classes - 1}[label] for label in row.labels]
        return [None] * (len(classes) - 1) + [classes[-1]] if self.last_step_only else list(classes)


def batches(packs: Sequence[Pack], size: int, random: Random) -> list[list[Pack]]:
    """Shuffled, with packs of like length together so that little is padding."""
    shuffled = random.sample(packs, len(packs))
    groups = (sorted(group, key=lambda pack: pack.size) for group in _cut(shuffled, size * BATCHES_SORTED_TOGETHER))
    found = [batch for group in groups for batch in _cut(group, size)]
    return random.sample(found, len(found))


def passes(batch: Sequence[Pack]) -> list[list[Pack]]:
    """The parts of a batch that fit into memory at once."""
    return list(_cut(batch, max(TOKENS_IN_A_PASS // max(pack.size for pack in batch), 1)))


def step_logits(model: Any, packs: Sequence[Pack], device: torch.device) -> list[torch.Tensor]:
    """For each pack, the model's output at the end of each of its steps."""
    width = max(pack.size for pack in packs)
    tokens, positions = torch.zeros(2, len(packs), width, dtype=torch.long)  # no token attends to padding on its right
    for at, pack in enumerate(packs):
        tokens[at, : pack.size] = torch.tensor([token for step in pack.steps for token in step.tokens])
        positions[at, : pack.size] = torch.cat([torch.arange(len(step.tokens)) + step.position for step in pack.steps])
    inputs = {"input_ids": tokens}
    if any(len(pack.paths) > 1 for pack in packs):
        sees = torch.eye(width, dtype=torch.bool).repeat(len(packs), 1, 1, 1)
        for at, pack in enumerate(packs):
            sees[at, 0, : pack.size, : pack.size] = pack.visibility()
        inputs |= {"position_ids": positions, "attention_mask": torch.where(sees, 0.0, -torch.inf)}
    logits = model(**{name: tensor.to(device) for name, tensor in inputs.items()}).logits
    return [logits[at, pack.ends].float() for at, pack in enumerate(packs)]


def summed_loss(packs: Sequence[Pack], logits: Sequence[torch.Tensor]) -> torch.Tensor:
    """Cross-entropy at the ends of steps. A step that rows share counts once, with the mean of their labels."""
    steps, scores = [step for pack in packs for step in pack.steps], torch.cat(list(logits)).log_softmax(1)
    shares = [[step.votes.count(vote) / (len(step.votes) or 1) for vote in range(scores.shape[1])] for step in steps]
    return -(scores * torch.tensor(shares, device=scores.device)).sum()


def _cut(packs: Sequence[Pack], size: int) -> Iterator[list[Pack]]:
    return (list(packs[at : at + size]) for at in range(0, len(packs), size))
