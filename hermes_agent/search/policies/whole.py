"""The algorithms that draw all their samples at once, each a whole solution."""

from collections.abc import Sequence

from hermes_agent.search.policy import Policy, select_unpruned
from hermes_agent.search.tree import Branch, Draw


class Greedy(Policy):
    prunes = False

    def select(self) -> list[Draw]:
        return [] if self.tree.whole_draws else [Draw(self.tree.root, temperature=0.0)]


class BestOfN(Policy):
    def select(self) -> list[Draw]:
        config = self.config
        # Under a weak scorer's own threshold, the plain vote would lose right samples.
        heeds_scores = config.vote != "plain" or config.threshold is not None or bool(config.prune)
        return [Draw(self.tree.root, heeds_scores=heeds_scores) for _ in range(config.budget - self.tree.whole_draws)]


class Majority(BestOfN):
    prunes = False

    def choose(self, branches: Sequence[Branch]) -> Branch:
        """Refuted chains vote too. A tie goes to the first answer, so that the plain vote is independent of scores."""
        voters = select_unpruned(branches)
        leaders = self.find_leading_votes(voters)[: 1 if self.config.vote in ("plain", "weighted") else None]
        return self.select_best([branch for branch in voters if branch.vote in leaders])
