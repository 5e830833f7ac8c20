"""One policy for each algorithm."""

from hermes_agent.errors import HermesError
from hermes_agent.search.config import SearchAlgorithm
from hermes_agent.search.policies.auto import Auto
from hermes_agent.search.policies.backtracking import Backtracking
from hermes_agent.search.policies.levels import Beam, Rebase
from hermes_agent.search.policies.mcts import Mcts
from hermes_agent.search.policies.whole import BestOfN, Greedy, Majority
from hermes_agent.search.policy import Policy

__all__ = ["POLICIES", "Auto", "Backtracking", "Beam", "BestOfN", "Greedy", "Majority", "Mcts", "Rebase", "policy_of"]

POLICIES: dict[SearchAlgorithm, type[Policy]] = {
    SearchAlgorithm.AUTO: Auto,
    SearchAlgorithm.GREEDY: Greedy,
    SearchAlgorithm.BEST_OF_N: BestOfN,
    SearchAlgorithm.MAJORITY: Majority,
    SearchAlgorithm.BEAM: Beam,
    SearchAlgorithm.MCTS: Mcts,
    SearchAlgorithm.BACKTRACKING: Backtracking,
    SearchAlgorithm.REBASE: Rebase,
}


def policy_of(algorithm: SearchAlgorithm | type) -> type[Policy]:
    policy = algorithm if isinstance(algorithm, type) else POLICIES[algorithm]
    if not issubclass(policy, Policy):
        raise HermesError(f"the algorithm {policy.__name__} is not a subclass of Policy")
    return policy
