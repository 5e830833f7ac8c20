"""Lays a search tree out in rows. A row is a run of steps, each the first child of the one before it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hermes_agent.search.results import TreeStep


@dataclass(slots=True)
class Row:
    number: int  # from 0, which holds the best chain
    parent: int | None  # the row that it leaves; None if it starts at the problem
    depth: int  # how many steps come before its first
    steps: list[TreeStep]
    is_pruned: bool = False  # at one of its steps, or before them


def rows_of(tree: Sequence[TreeStep]) -> list[Row]:
    """`tree` has parents first. Later forks get the earlier rows, so that no lines cross."""
    children = defaultdict[int, list[TreeStep]](list)
    for step in sorted(tree, key=lambda step: (not step.is_best, step.is_pruned, step.id)):
        children[step.parent].append(step)
    pruned: set[int] = set()
    for step in tree:
        if step.is_pruned or step.parent in pruned:
            pruned.add(step.id)
    rows: list[Row] = []
    forks: list[tuple[TreeStep, int | None, int]] = [(step, None, 0) for step in reversed(children[0])]
    while forks:
        first, parent, depth = forks.pop()
        row = Row(len(rows), parent, depth, [first])
        while following := children[row.steps[-1].id]:
            # The best chain ends where it ends, even if another solution went on from there.
            goes_on = following[0].is_best == first.is_best
            forks += [(step, row.number, depth + len(row.steps)) for step in reversed(following[goes_on:])]
            if not goes_on:
                break
            row.steps.append(following[0])
        row.is_pruned = row.steps[-1].id in pruned
        rows.append(row)
    return rows
