"""Monte Carlo tree search with UCT. One request expands a node and rolls it out, and its steps stay in the tree."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from hermes_agent.search.config import SearchConfig
from hermes_agent.search.policy import Policy
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree


class Mcts(Policy):
    continues_steps = True

    def __init__(self, config: SearchConfig, tree: Tree) -> None:
        super().__init__(config, tree)
        self._visits = Counter[Node]()
        self._rewards = defaultdict[Node, float](float)
        self._tries = Counter[Node]()  # rollouts that have left a node by a step of their own
        self._options = defaultdict[Node, list[Node]](list)  # the children that are worth going on from

    def select(self) -> Iterator[Draw]:
        # More at once would leave the later simulations little to learn from.
        at_once = min(math.ceil(math.sqrt(self.config.budget)), self.config.concurrency)
        for _ in range(min(at_once - len(self.tree.running), self.config.budget - self._visits[self.tree.root])):
            node = self.tree.root
            while self._tries[node] >= self.config.candidates and self._options[node]:
                node = max(self._options[node], key=self._upper_bound)
            self._tries[node] += 1
            # The visit counts now and its reward later, which steers the simulations in flight apart.
            self._visits.update([self.tree.root, *node.path])
            yield Draw(node)

    def update(self, branch: Branch) -> None:
        reward = self.tree.value(branch.tip) if branch.answer and branch.ending is not Ending.PRUNED else 0.0
        parent, is_open, standing = self.tree.root, True, set(branch.tip.standing_path)
        for node in branch.tip.path:
            is_open &= node in standing and not (node.is_final or (node.is_wrong and branch.ending is Ending.PRUNED))
            if node.depth > branch.draw.start.depth:
                if is_open and not self._visits[node] and node.depth < self.config.max_steps:
                    self._options[parent].append(node)
                self._visits[node] += 1
                self._tries[node] += 1
            self._rewards[node] += reward
            parent = node

    def _upper_bound(self, node: Node) -> float:
        assert node.parent
        visits = self._visits[node]
        novelty = math.sqrt(math.log(self._visits[node.parent]) / visits)
        return self._rewards[node] / visits + self.config.exploration * novelty
