"""Accuracy, tokens and time of a search, against a server that replays recorded samples and counts what it serves.

    python benchmarks search_replay POOL.jsonl.gz --url http://127.0.0.1:8011 --budget 16

The server speaks the OpenAI protocol, and also answers `POST /reset?seed=N` and `GET /usage`. A row of the pool has
`problem` and `answer`. It prints a line of JSON for each seed, and one with the means.
"""

import argparse
import asyncio
import gzip
import json
import os
import statistics
import time
from typing import Any

import httpx2

from hermes_agent import HermesEngine, ModelConfig, SearchConfig
from hermes_agent.search import SearchResult
from hermes_agent.tasks.answers import same_answer

PROBLEMS_AT_ONCE = 6  # as the peer is run


def measure(engine: HermesEngine, config: SearchConfig, rows: list[Any], url: str, seed: int) -> dict[str, float]:
    httpx2.post(f"{url}/reset", params={"seed": seed})
    started, cpu = time.perf_counter(), time.process_time()
    outcomes = asyncio.run(engine.solve_batch([row["problem"] for row in rows], config, PROBLEMS_AT_ONCE))
    seconds, served = time.perf_counter() - started, httpx2.get(f"{url}/usage").json()
    solved = [(row, result) for row, result in zip(rows, outcomes, strict=True) if isinstance(result, SearchResult)]
    return {
        "accuracy": sum(same_answer(row["answer"], result.answer) for row, result in solved) / len(rows),
        "tokens": served["completion_tokens"] / len(rows),
        "tokens_in_stats": sum(result.stats.completion_tokens for _, result in solved) / len(rows),
        "prompt_tokens": served["prompt_tokens"] / len(rows),
        "seconds": seconds,
        "cpu_seconds": time.process_time() - cpu,
        "lost": len(rows) - sum(result.answer is not None for _, result in solved),
        "load": os.getloadavg()[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pool")
    parser.add_argument("--url", default="http://127.0.0.1:8011")
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--budget", type=int, default=16)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-lean", action="store_true")
    given = parser.parse_args()
    with gzip.open(given.pool, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    generator = ModelConfig(model_path="replay", base_url=f"{given.url}/v1")
    engine = HermesEngine(generator, verifier=None if given.no_lean else ...)
    config = SearchConfig(algorithm=given.algorithm, budget=given.budget, concurrency=PROBLEMS_AT_ONCE * given.budget)
    runs = []
    for seed in range(given.seeds):
        runs.append(measure(engine, config, rows, given.url, seed))
        print(json.dumps({"seed": seed} | {name: round(figure, 4) for name, figure in runs[-1].items()}), flush=True)
    print(json.dumps({name: round(statistics.fmean(run[name] for run in runs), 4) for name in runs[0]}))


if __name__ == "__main__":
    main()
