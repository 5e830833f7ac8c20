"""Simulates `auto` on recorded samples, to fit its constants and to see what each signal adds.

    python benchmarks search_auto signals|scorers|curve|fit PREPARED.json:BUDGET ...

The policy is the real one. The endpoint is simulated: it makes a token in a unit of time, and cannot continue a
solution. `search_recordings.py` prepares the pools. For each pool a line shows the accuracy, the peer's tokens over
ours, and our time over the peer's. The peer is an adaptive vote: 2, 4, 8, ... samples, until three quarters agree.
"""

import argparse
import bisect
import functools
import itertools
import json
import math
import random
import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hermes_agent import SearchConfig, Verdict
from hermes_agent.claims.numerals import numbers_in
from hermes_agent.scoring.session import StepScore
from hermes_agent.search import Branch, Draw, Drop, Ending, Node, Tree
from hermes_agent.search.disputes import LOOKAHEAD_CHARACTERS, may_join_majority
from hermes_agent.search.outcome import select_winner
from hermes_agent.search.policies import Auto, auto
from hermes_agent.search.writer import TOKENS_BETWEEN_NEWS, TOKENS_BETWEEN_NEWS_IF_REFUTED

Sample = dict[str, Any]
auto.numbers_in = functools.cache(numbers_in)  # type: ignore[attr-defined]

FIRST_SEED = 1000  # apart from the seeds that the real engine is measured with
POINTS_FOR_HALVING = 4  # about the slope of the curve: what a fit will give up for half the tokens


class Figures(NamedTuple):
    accuracy: float
    tokens: float
    time: float


class MadeUpScorer(NamedTuple):
    """It sees each step through Gaussian noise, a part of which is shared by the whole solution."""

    skill: float  # how far a right step lies from the first wrong one, in standard deviations
    threshold: float
    false_alarms: float | None = None  # it says only yes or no, and no to this share of the right steps

    @property
    def is_calibrated(self) -> bool:
        return self.false_alarms is None

    def scores(self, sample: Sample, dice: random.Random) -> list[float]:
        steps, shared, scores = len(sample["step_ends"]), dice.gauss(0, 0.6), []
        wrong = steps if (sample["repaired"] or sample["written"])["is_right"] else dice.randrange(steps)
        for at in range(steps):
            seen = shared + dice.gauss(0, 0.8) - (0 if at < wrong else self.skill if at == wrong else self.skill / 2)
            if self.false_alarms is None:  # calibrated, where five steps in six are right
                scores.append(1 / (1 + math.exp(-1.6 - self.skill * (seen + self.skill / 2))))
            else:
                scores.append(0.1 if seen < statistics.NormalDist().inv_cdf(self.false_alarms) else 0.9)
        return scores


@dataclass(frozen=True)
class Variant:
    horizon: float = Auto.horizon
    caution: float = Auto.caution
    doubt: float = Auto.doubt
    overlong: float = Auto.overlong
    trust: float = Auto.trust
    scorer: MadeUpScorer | None = None
    checks: bool = True
    repairs: bool = True
    cuts_off: bool = True
    without: tuple[str, ...] = ()  # warning signs


class Simulated(Auto):
    def __init__(self, config: SearchConfig, tree: Tree, variant: Variant) -> None:
        super().__init__(config, tree)
        vars(self).update(vars(variant))
        self.variant, self.samples = variant, dict[Branch, Sample]()

    def warning_signs(self, branch: Branch) -> dict[str, float]:
        return {name: size for name, size in super().warning_signs(branch).items() if name not in self.variant.without}


def run_auto(variant: Variant, problem: str, deck: list[Sample], config: SearchConfig) -> Figures:
    tree = Tree(problem, is_calibrated=bool(variant.scorer and variant.scorer.is_calibrated))
    now, dice = 0, random.Random(str([sample["tokens"] for sample in deck]))
    policy, is_right = Simulated(config, tree, variant), dict[Branch, bool]()

    def start(draw: Draw, sample: Sample) -> None:
        scores = variant.scorer.scores(sample, dice) if variant.scorer else []
        threshold = variant.scorer.threshold if variant.scorer and draw.heeds_scores else 0
        scored = zip(sample["step_ends"], scores, strict=False)
        rejected_at = next((end for end, score in scored if score < threshold), None)
        score = statistics.geometric_mean(scores) if scores else None
        fields = {"length": rejected_at or sample["tokens"], "score": score, "is_rejected": bool(rejected_at)}
        policy.samples[tree.draw(draw)] = sample | fields

    def get_next_event(branch: Branch) -> int:
        sample = policy.samples[branch]
        next_check = branch.tokens + (TOKENS_BETWEEN_NEWS_IF_REFUTED if branch.refutation else TOKENS_BETWEEN_NEWS)
        return min(sample["length"], next_check, *sample["step_ends"][branch.tip.depth : branch.tip.depth + 1])

    def read_steps(branch: Branch, sample: Sample) -> bool:
        """Advance `branch` to the steps that have arrived, and return whether a refutation cuts it off."""
        depth = bisect.bisect(sample["step_ends"], branch.tokens)
        if depth > branch.tip.depth:
            branch.tip = Node(depth=depth, tokens=branch.tokens)
        refutation = sample["refutations"][depth - 1] if variant.checks and depth else None
        branch.refutation = refutation["detail"] if refutation else ""
        if not (refutation and variant.cuts_off) or (variant.repairs and refutation["is_slip"]):
            return False
        refuted_step = Node(depth=refutation["depth"], tokens=sample["step_ends"][refutation["depth"] - 1])
        lookahead = (branch.tokens - refuted_step.tokens) * len(sample["written"]["text"]) / sample["tokens"]
        retracts_next = sample["refutations"][depth : depth + 1] == [None]
        return not (lookahead < LOOKAHEAD_CHARACTERS or retracts_next or may_join_majority(tree, branch, refuted_step))

    def write(branch: Branch, version: Sample, sample: Sample) -> None:
        branch.tip = tree.add(tree.root, version["text"], branch.tokens)
        tree.judge(
            branch.tip, StepScore(Verdict.INCORRECT if branch.refutation else Verdict.UNDECIDED, sample["score"])
        )
        branch.is_read = branch.tokens == sample["tokens"]
        if branch.is_read:
            branch.answer, branch.vote, is_right[branch] = version["answer"], version["vote"], version["is_right"]

    def end(branch: Branch, sample: Sample) -> None:
        # With no other hope of an answer, the engine reads a pruned sample on.
        if tree.draws == config.budget and len(tree.running) == 1 and not any(b.answer for b in tree.ended):
            branch.tokens = sample["tokens"]
        write(branch, sample["written"], sample)
        repaired = sample["repaired"] if branch.refutation and branch.answer and not sample["is_rejected"] else None
        branch.repaired_vote = repaired and repaired["vote"]
        tree.end(branch, Ending.PRUNED if branch.refutation or sample["is_rejected"] else Ending.FINISHED)
        if repaired and variant.repairs:
            branch = tree.open(branch.draw, tree.root, branch)
            branch.is_repaired, branch.tokens, policy.samples[branch] = True, sample["tokens"], sample
            write(branch, repaired, sample)
            branch.tokens = 0
            tree.end(branch, Ending.FINISHED)
        policy.update(branch)

    while True:
        for move in policy.select():
            if isinstance(move, Drop):
                tree.end(move.branch, Ending.DROPPED)
                policy.update(move.branch)
            else:
                start(move, deck[tree.draws])
        if not tree.running:
            break
        passed = min(get_next_event(branch) - branch.tokens for branch in tree.running)
        now += passed
        for branch in list(tree.running):
            branch.tokens += passed
            if read_steps(branch, policy.samples[branch]) or branch.tokens == policy.samples[branch]["length"]:
                end(branch, policy.samples[branch])
    winner, _ = select_winner(policy, [branch for branch in tree.ended if branch.answer])
    return Figures(winner is not None and is_right[winner], sum(b.tokens for b in tree.ended), now)


def run_peer(_: str, deck: list[Sample], config: SearchConfig) -> Figures:
    drawn, time, votes = 0, 0, Counter[str]()
    while drawn < config.budget and max(votes.values(), default=-1) < 0.75 * drawn:
        batch = deck[drawn : min(max(2 * drawn, 2), config.budget)]
        drawn, time = drawn + len(batch), time + max(sample["tokens"] for sample in batch)
        votes.update(filter(None, (sample["written"]["vote"] for sample in batch)))
    is_right = {sample["written"]["vote"]: sample["written"]["is_right"] for sample in deck}
    tied = [is_right[vote] for vote, count in votes.items() if count == max(votes.values())]
    return Figures(statistics.fmean(tied or [0]), sum(sample["tokens"] for sample in deck[:drawn]), time)


class Pool:
    def __init__(self, named: str, seeds: int) -> None:
        path, _, budget = named.rpartition(":")
        self.name, self._config = Path(path).stem, SearchConfig(budget=int(budget))
        self._decks = [
            (row["problem"], random.Random(f"{seed}/{at}").sample(row["samples"], len(row["samples"])))
            for at, row in enumerate(json.loads(Path(path).read_text())["rows"])
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        ]
        self.peer = self._mean(run_peer)
        self.auto = functools.cache(lambda variant: self._mean(functools.partial(run_auto, variant)))

    def _mean(self, run: Callable[[str, list[Sample], SearchConfig], Figures]) -> Figures:
        runs = [run(problem, deck, self._config) for problem, deck in self._decks]
        return Figures(*map(statistics.fmean, zip(*runs, strict=True)))


def show(name: str, pools: list[Pool], variant: Variant) -> None:
    pairs = [(pool.auto(variant), pool.peer) for pool in pools]
    gain = statistics.fmean(100 * (ours.accuracy - peer.accuracy) for ours, peer in pairs)
    cells = [f"{a.accuracy:.1%} {b.tokens / a.tokens:.2f}x {a.time / b.time:.2f}" for a, b in pairs]
    print(f"{name:32} {gain:+.2f} points | {' | '.join(cells)}", flush=True)


def signals(pools: list[Pool]) -> None:
    both = ("unused numbers", "stray decimal")
    variants = {
        "auto": Variant(),
        "without Lean": Variant(checks=False),
        "without repairs": Variant(repairs=False),
        "without cutting off": Variant(cuts_off=False),
        **{f"without {sign}": Variant(without=(sign,)) for sign in both},
        "without dropping the overlong": Variant(overlong=math.inf),
        "the stopping rule alone": Variant(checks=False, without=both, overlong=math.inf),
    }
    for name, variant in variants.items():
        show(name, pools, variant)


def scorers(pools: list[Pool]) -> None:
    made_up = {
        "strong": MadeUpScorer(2.3, 0.65),
        "weak": MadeUpScorer(0.6, 0.65),
        "weak, strict": MadeUpScorer(0.6, 0.85),
        "no to a fifth": MadeUpScorer(0, 0.5, false_alarms=0.2),
        "no to half": MadeUpScorer(0, 0.5, false_alarms=0.5),
    }
    for name, scorer in made_up.items():
        show(name, pools, Variant(scorer=scorer))


def curve(pools: list[Pool]) -> None:
    for horizon in (0.2, 0.3, 0.6, 1.0):
        show(f"horizon {horizon}", pools, Variant(horizon=horizon))


def fit(pools: list[Pool]) -> None:
    """Chooses the constants on all pools but one, and shows them on that one beside those that auto has."""
    grid = itertools.product((0.5, 0.6, 0.8), (0.0, 0.75, 1.5), (2.0, 3.0))
    variants = [replace(Variant(), caution=a, doubt=b, overlong=c) for a, b, c in grid]

    def merit(variant: Variant, pool: Pool) -> float:
        figures = pool.auto(variant)
        return float(100 * figures.accuracy - POINTS_FOR_HALVING * math.log2(figures.tokens))

    for held_out in pools:
        best = max(variants, key=lambda variant: sum(merit(variant, p) for p in pools if p is not held_out))
        show(f"{held_out.name}: {best.caution}, {best.doubt}, {best.overlong}", [held_out], best)
        show(f"{held_out.name}: auto", [held_out], Variant())


def main() -> None:
    reports = {report.__name__: report for report in (signals, scorers, curve, fit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("report", choices=reports)
    parser.add_argument("pools", nargs="+")
    parser.add_argument("--seeds", type=int, default=100)
    given = parser.parse_args()
    pools = [Pool(named, given.seeds) for named in given.pools]
    print("the peer:", " | ".join(f"{p.name} {p.peer.accuracy:.1%} {p.peer.tokens:.0f} tokens" for p in pools))
    reports[given.report](pools)


if __name__ == "__main__":
    main()
