"""The default: a weighted vote that draws samples only while they could still change it.

`benchmarks/search_auto.py` fits the constants, and measures what each signal adds.
"""

import heapq
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence

from hermes_agent.claims.numerals import numbers_in
from hermes_agent.search.config import SearchConfig
from hermes_agent.search.policy import Drop, Move, Policy
from hermes_agent.search.tree import Branch, Draw, Ending, Tree
from hermes_agent.verify.results import Verdict

_DECIMAL = re.compile(r"\.[0-9]")
_SHORT = 200  # tokens: a sample that just blurts out an answer must not get the others dropped
_LOWEST_SCORE = 1e-6
_MIN_SIGN_WEIGHT = 0.55  # two samples with warning signs still outvote one without
_ROUNDS = 16  # a larger budget is spent on more samples at once, and not on more time


class Auto(Policy):
    repairs = True

    horizon = 0.49  # the share of the budget, beyond the first sample, after which any lead will do
    caution = 0.5  # the lead that ends the vote sooner, over the root of the samples until then
    doubt = 1.5  # a vote's weight is exp(-doubt) for each sign of a wrong answer
    overlong = 2.0  # a sample of so many times the usual length is dropped
    trust = 0.25  # the share of the budget that a scorer's own threshold may prune

    def __init__(self, config: SearchConfig, tree: Tree) -> None:
        super().__init__(config, tree)
        self.weights = defaultdict[str, float](float)
        self._given = numbers_in(tree.problem)
        # The scale of uncalibrated scores is arbitrary, so by default they only break ties.
        self._uses_scores = tree.is_calibrated or config.vote != "plain"
        self._tokens = self._ended_count = 0  # of the draws that have ended
        self._voters = self._voters_tokens = 0
        self._squared_weights = 0.0
        self._pruned_by_scores = self._overlong_count = 0
        self._unsupported_repairs = defaultdict[str, list[Branch]](list)
        self._refuted_samples = defaultdict[str, list[Branch]](list)

    def select(self) -> Sequence[Move]:
        running, budget = list(self.tree.running), self.config.budget
        usual_length = self._voters_tokens / self._voters if self._voters else math.inf
        # The clock runs in tokens, so that a sample pruned early costs only its share.
        spent = self._tokens / usual_length
        if self._voters < 2:  # a lone sample may be far shorter than usual
            spent = min(spent, self._ended_count)
        to_come = max(1 + self.horizon * budget - spent, 0)
        # Between close rivals the lead is a random walk, which strays by the root of its length.
        shortfall = self.caution * math.sqrt(to_come) - self._compute_lead()
        if to_come and self._voters < 2:  # nothing has confirmed a lone answer
            shortfall = max(shortfall, 2 - self._voters)
        active = [branch for branch in running if not branch.is_stalled]
        is_exhausted = not active and self.tree.draws >= budget and self._voters >= len(running)
        if self._voters and (shortfall <= 0 or is_exhausted):
            return [Drop(branch) for branch in running]
        longest = self.overlong * max(usual_length, _SHORT)
        # Only a minority is dropped for its length, since the short samples may be the wrong ones.
        overlong = [branch for branch in active if branch.tokens > longest][: self._voters - self._overlong_count]
        self._overlong_count += len(overlong)
        needed = max(math.ceil(shortfall), math.ceil(budget / _ROUNDS))  # to settle the vote, if they all agree
        new = min(needed - len(active) + len(overlong), budget - self.tree.draws)
        # A scorer that rejects most samples may be a poor one, so from then on its scores only weigh the votes.
        is_trusted = self._uses_scores and self._pruned_by_scores < self.trust * budget
        heeds_scores = self.config.threshold is not None or is_trusted
        return [*map(Drop, overlong), *(Draw(self.tree.root, heeds_scores=heeds_scores) for _ in range(new))]

    def _compute_lead(self) -> float:
        """Return the leader's margin in votes, over the runner-up and over refuted samples that agree."""
        if not self._voters:
            return 0
        leader, runner_up = heapq.nlargest(2, [0.0, *self.weights.values()])
        # The lead is counted in the weights that decide it: a sign that all samples show counts for nothing, and one
        # heavy sample among light ones is still only one vote.
        votes_per_weight = sum(self.weights.values()) / self._squared_weights
        disputed_counts = [
            len(samples)
            for vote, samples in self._refuted_samples.items()
            if 2 * len(samples) >= max(self._ended_count, 3)
            and self.weights.get(vote) != leader
            and not self.tree.is_repair_supported(samples[0])
        ]
        return leader * votes_per_weight - max([runner_up * votes_per_weight, *disputed_counts])

    def update(self, branch: Branch) -> None:
        if (sample := branch.attempts[0]).refutation and sample.vote:
            self._refuted_samples[sample.vote].append(sample)
        is_pruned = branch.ending is Ending.PRUNED
        if is_pruned and all(node.verdict is not Verdict.INCORRECT for node in branch.tip.standing_path):
            self._pruned_by_scores += 1  # it stays off the clock, or a poor scorer would leave the vote too few samples
            return
        self._tokens += sum(attempt.tokens for attempt in branch.attempts)
        self._ended_count += 1
        if branch.vote and branch.is_sound:
            self._unsupported_repairs[branch.vote].append(branch)
            if self.tree.may_vote(branch):
                for voter in self._unsupported_repairs.pop(branch.vote):
                    self._count_vote(voter, branch.vote)

    def _count_vote(self, branch: Branch, vote: str) -> None:
        # By the product of its scores, a short solution would outweigh several long ones.
        value = self.tree.value(branch.tip, _geometric_mean) if self._uses_scores else 1
        weight = value * max(math.exp(-self.doubt * sum(self.warning_signs(branch).values())), _MIN_SIGN_WEIGHT)
        self.weights[vote] += weight
        self._squared_weights += weight**2
        self._voters += 1
        self._voters_tokens += max(branch.tip.tokens, branch.tokens, 1)

    def warning_signs(self, branch: Branch) -> dict[str, float]:
        """Each from 0 to 1."""
        if not self.tree.domain.is_mathematics:
            return {}
        return {
            "unused numbers": len(self._given - numbers_in(branch.tip.solution)) / max(len(self._given), 1),
            # A division that does not come out is more often a wrong turn than the answer.
            "stray decimal": bool(_DECIMAL.search(branch.answer or "")) and not _DECIMAL.search(self.tree.problem),
        }

    def choose(self, branches: Sequence[Branch]) -> Branch:
        most = max(self.weights.values(), default=None)
        leaders = [branch for branch in branches if self.weights.get(branch.vote or "", -1) == most]
        return self.select_best(leaders) if leaders else super().choose(branches)


def _geometric_mean(scores: list[float]) -> float:
    return statistics.geometric_mean(max(score, _LOWEST_SCORE) for score in scores)
