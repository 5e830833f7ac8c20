"""The algorithms that grow the tree one depth at a time."""

import math
from abc import abstractmethod
from collections import Counter

from hermes_agent.search.config import SearchConfig
from hermes_agent.search.policy import Policy
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree


class ByLevels(Policy):
    """Each depth gets `budget` candidates, less one for each solution that is already complete."""

    continues_steps = True

    def __init__(self, config: SearchConfig, tree: Tree) -> None:
        super().__init__(config, tree)
        self._frontier = Counter([tree.root])  # how many candidates wrote each step
        self._places = config.budget

    @abstractmethod
    def shares(self, ranked: list[Node]) -> list[float]:
        """How to share the candidates among the first of these nodes, which come best first."""

    def select(self) -> list[Draw]:
        if self.tree.running or not self._frontier:
            return []
        frontier, self._frontier = self._frontier, Counter()
        ranked = sorted(frontier, key=lambda node: (self.promise(node), frontier[node]), reverse=True)
        shares = [share * frontier[node] for share, node in zip(self.shares(ranked), ranked, strict=False)]
        counts = apportion(self._places, shares)
        return [self.step_from(node) for node, count in zip(ranked, counts, strict=False) for _ in range(count)]

    def update(self, branch: Branch) -> None:
        if branch.ending is Ending.PAUSED:
            self._frontier[branch.tip] += 1
        elif branch.ending is not Ending.PRUNED:
            self._places -= 1


class Beam(ByLevels):
    def shares(self, ranked: list[Node]) -> list[float]:
        return [1.0] * min(len(ranked), self.config.beam_width or math.isqrt(self.config.budget))


class Rebase(ByLevels):
    """Shares each depth by a softmax of the scores."""

    def shares(self, ranked: list[Node]) -> list[float]:
        values = [self.tree.value(node) for node in ranked]
        # Relative to the best, since a product of scores shrinks with depth.
        return [
            math.exp((value / (values[0] or 1) - 1) / self.config.softmax_temperature) or 1e-300 for value in values
        ]


def apportion(total: int, shares: list[float]) -> list[int]:
    """Whole numbers that add up to `total`, by the largest remainders. Ties go to the first."""
    whole = sum(shares)
    exact = [total * (share / whole) for share in shares]
    counts = [int(part) for part in exact]
    neediest = sorted(range(len(shares)), key=lambda at: counts[at] - exact[at])
    for at in neediest[: total - sum(counts)]:
        counts[at] += 1
    return counts
