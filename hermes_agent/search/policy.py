"""What an algorithm is."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hermes_agent.search.config import SearchConfig
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree
from hermes_agent.verify.results import Verdict


@dataclass(frozen=True, slots=True)
class Drop:
    """Ends a running branch."""

    branch: Branch


Move = Draw | Drop


class Policy(ABC):
    """Steers one search, and does no I/O: it is asked what to draw, and told what came of it."""

    prunes, repairs = True, False  # unless the config says otherwise
    continues_steps = False  # it draws from nodes other than the root

    def __init__(self, config: SearchConfig, tree: Tree) -> None:
        self.config, self.tree = config, tree

    @abstractmethod
    def select(self) -> Iterable[Move]:
        """Called whenever there is news. The search is over once no branch is running."""

    def update(self, branch: Branch) -> None:  # noqa: B027
        """Called once for each draw, when it has ended and been scored. Failed requests are drawn again unseen."""

    def choose(self, branches: Sequence[Branch]) -> Branch:
        """The winner of the config's `vote` among the sound chains. If any chain has an answer, all have."""
        voters = [branch for branch in branches if branch.is_sound] or select_unpruned(branches)
        leaders = set(self.find_leading_votes(voters))
        return self.select_best([branch for branch in branches if branch.vote in leaders])

    def find_leading_votes(self, voters: Sequence[Branch]) -> list[str | None]:
        """Return the votes that `select_best` chooses among, in the order in which they were first cast."""
        counts = Counter(branch.vote for branch in voters)
        if self.config.vote in ("reranked", "argmax"):
            limit = self.config.top_answers if self.config.vote == "reranked" else None
            return [vote for vote, _ in counts.most_common(limit)]
        weights = defaultdict[str | None, float](float)
        for branch in voters:
            weights[branch.vote] += self.tree.value(branch.tip) if self.config.vote == "weighted" else 1
        highest = max((weights[vote], counts[vote]) for vote in counts)
        return [vote for vote in counts if (weights[vote], counts[vote]) == highest]

    def select_best(self, branches: Sequence[Branch]) -> Branch:
        """Return the best score, and of equal scores the most common answer. The model's own text beats a repair."""
        votes = Counter(branch.vote for branch in branches)
        sound_votes = Counter(branch.vote for branch in branches if branch.is_sound)

        def get_rank(branch: Branch) -> tuple[float, ...]:
            value, proved_count = self.promise(branch.tip)
            status = branch.ending is not Ending.PRUNED, not branch.is_repaired
            return *status, value, sound_votes[branch.vote], votes[branch.vote], proved_count

        return max(branches, key=get_rank)

    def promise(self, tip: Node) -> tuple[float, int]:
        """Orders nodes by their value, and then by how many of their steps Lean proved."""
        return self.tree.value(tip), sum(node.verdict is Verdict.CORRECT for node in tip.path)

    def step_from(self, start: Node, may_resume: bool = True) -> Draw:
        """One step, or at the greatest depth all the rest."""
        return Draw(start, is_one_step=start.depth + 1 < self.config.max_steps, may_resume=may_resume)


def select_unpruned(branches: Sequence[Branch]) -> Sequence[Branch]:
    """Return all of `branches` if all were pruned."""
    return [branch for branch in branches if branch.ending is not Ending.PRUNED] or branches
