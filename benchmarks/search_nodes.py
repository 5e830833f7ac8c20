"""The engine's own time for each node, with a generator that answers at once and no Lean.

python benchmarks search_nodes
"""

import itertools
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from hermes_agent import HermesEngine, SearchAlgorithm, SearchConfig
from hermes_agent.models.habits import Habits
from hermes_agent.models.reply import Reply
from hermes_agent.models.request import Request
from hermes_agent.models.sampling import Sampler
from hermes_agent.scoring.scorer import BatchScorer, Job, ScoringUsage

STEPS = 20


class InstantModel:
    """No two of its steps or answers are alike."""

    max_tokens: int | None = None

    def __init__(self) -> None:
        self.habits = Habits(opens_thinking=False, can_continue=True)
        self._numbers = itertools.count()

    async def run(self, request: Request, reply: Reply) -> None:
        for _ in range(STEPS - 1 - request.prefix.count("\n\n")):
            reply.add(f"Then there are {next(self._numbers)} of them.\n\n")
        reply.finish("stop")
        reply.add(f"The answer is: {next(self._numbers)}")


class Lukewarm(BatchScorer):
    """Every step is neutral, so that backtracking tries all its candidates."""

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[float]]:
        return [[0.4] * (len(job.steps) - job.start) for job in jobs]


class InstantEngine(HermesEngine):
    @asynccontextmanager
    async def _open_generator(self, config: SearchConfig) -> AsyncIterator[Sampler]:
        yield Sampler(InstantModel(), None, config.concurrency)


def main() -> None:
    engine = InstantEngine("instant", Lukewarm(), verifier=None)
    for algorithm in SearchAlgorithm:
        cells = []
        for budget in (5, 500):
            candidates = budget if algorithm is SearchAlgorithm.BACKTRACKING else 3
            config = SearchConfig(algorithm=algorithm, budget=budget, candidates=candidates)
            engine.solve_sync("Warm up.", SearchConfig(algorithm=algorithm, budget=2))
            # As many nodes for each size, so that the garbage collector's rare long pauses fall on all alike.
            repeats, started = 1000 // budget, time.process_time()
            nodes = sum(engine.solve_sync("How many?", config).stats.nodes_explored for _ in range(repeats))
            cells.append(f"{nodes // repeats:6} nodes {1000 * (time.process_time() - started) / nodes:5.2f} ms")
        print(f"{algorithm:13}", " |".join(cells), flush=True)


if __name__ == "__main__":
    main()
