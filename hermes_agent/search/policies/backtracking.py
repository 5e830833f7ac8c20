"""The heuristic greedy search of HGS-PRM (arXiv 2310.10080)."""

from collections import Counter, defaultdict

from hermes_agent.search.config import SearchConfig
from hermes_agent.search.policy import Policy
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree


class Backtracking(Policy):
    """Accepts a positive step, holds a neutral one in reserve, and draws again for a negative one.

    After `candidates` tries it takes the best in reserve, or with none backs up a step.
    """

    continues_steps = True

    def __init__(self, config: SearchConfig, tree: Tree) -> None:
        super().__init__(config, tree)
        self._at: Node | None = tree.root
        self._tries = Counter[Node]()
        self._tries_at_depth = Counter[int]()
        self._reserve = defaultdict[Node, list[Branch]](list)
        self._dead_ends: set[Node] = set()

    def select(self) -> list[Draw]:
        while (node := self._at) and not self.tree.running:
            # The root has nothing to back up to, so only the budget limits its tries.
            has_tries = self._tries[node] < self.config.candidates or not (node.parent or self._reserve[node])
            if has_tries and self._tries_at_depth[node.depth] < self.config.budget:
                self._tries[node] += 1
                self._tries_at_depth[node.depth] += 1
                return [self.step_from(node, may_resume=False)]
            if reserve := self._reserve[node]:
                reserve.sort(key=lambda branch: self.promise(branch.tip))
                self._accept(reserve.pop())
            else:
                self._dead_ends.add(node)
                self._at = node.parent
        return []

    def update(self, branch: Branch) -> None:
        steps = branch.tip.standing_path[branch.start.depth :]
        is_fruitless = branch.ending is not Ending.PAUSED and not branch.answer
        if branch.ending is Ending.PRUNED or is_fruitless or branch.tip in self._dead_ends:
            return
        # Positive is the upper half of the scores that pass. An unscored step gives no reason to look for another.
        positive = (1 + (self.tree.threshold or 0)) / 2
        if all(step.prm_score is None or step.prm_score >= positive for step in steps):
            self._accept(branch)
        else:
            self._reserve[branch.start].append(branch)

    def _accept(self, branch: Branch) -> None:
        if branch.tip not in self._dead_ends:
            self._at = branch.tip if branch.ending is Ending.PAUSED else None
