"""What a scorer adds to best-of-N and `auto`, against the replay server that `search_replay.py` describes.

python benchmarks scorer_pool POOL.jsonl.gz SCORER URL BUDGET SEEDS
"""

import sys
from collections.abc import Sequence
from statistics import fmean

from search_replay import PROBLEMS_AT_ONCE, measure

from hermes_agent import HermesEngine, HermesReasoner, ModelConfig, SearchConfig
from hermes_agent.scoring import BatchScorer, Job, ScoringUsage, load_scorer
from hermes_agent.scoring.scorer import Rating
from hermes_agent.training import read_items


class Remembering(BatchScorer):
    """Every run meets the same recorded steps, so each is scored once."""

    def __init__(self, scorer: BatchScorer) -> None:
        self._scorer, self.threshold = scorer, scorer.threshold
        self._ratings: dict[tuple[str, ...], Rating] = {}

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[Rating]]:
        def keys(job: Job) -> list[tuple[str, ...]]:
            return [(job.problem, *job.steps[: at + 1]) for at in range(job.start, len(job.steps))]

        new = [job for job in jobs if any(key not in self._ratings for key in keys(job))]
        for job, ratings in zip(new, await self._scorer.rate(new, usage), strict=True):
            self._ratings.update(zip(keys(job), ratings, strict=True))
        return [[self._ratings[key] for key in keys(job)] for job in jobs]


def main() -> None:
    pool, name, url, budget, seeds = sys.argv[1:]
    rows, generator = list(read_items(pool)), ModelConfig(model_path="replay", base_url=f"{url}/v1")
    scorers, verifier = {"Lean": None, "and the scorer": Remembering(load_scorer(name))}, HermesReasoner()
    for algorithm, vote in ("best_of_n", "plain"), ("best_of_n", "argmax"), ("auto", "plain"):
        limits = {"budget": int(budget), "concurrency": PROBLEMS_AT_ONCE * int(budget)}
        config = SearchConfig.of({"algorithm": algorithm, "vote": vote, **limits})
        for title, scorer in scorers.items():
            engine = HermesEngine(generator, scorer, verifier)
            runs = [measure(engine, config, rows, url, seed) for seed in range(int(seeds))]
            accuracy, tokens = (fmean(run[figure] for run in runs) for figure in ("accuracy", "tokens"))
            print(f"{algorithm}, {vote}, {title}: {accuracy:.1%} right, {tokens:,.0f} tokens a problem", flush=True)


if __name__ == "__main__":
    main()
