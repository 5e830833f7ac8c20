"""Pass@1 of the algorithms on a seeded sample of code problems, with a model that runs in this process.

python benchmarks code_live HUMANEVAL.jsonl greedy backtracking --problems 16
"""

import argparse
import asyncio
import json
import random
import time
from pathlib import Path

from hermes_agent import HermesEngine, HermesError, ModelConfig, SearchConfig
from hermes_agent.tasks.code import CodeProblem, Sandbox


async def measure(engine: HermesEngine, problems: list[CodeProblem], config: SearchConfig) -> None:
    sandbox, passed, tokens, started = Sandbox(), 0, 0, time.process_time()
    async for index, result in engine.solve_each([problem.text for problem in problems], config, len(problems)):
        if isinstance(result, HermesError):
            print(f"  {index}: {result}", flush=True)
            continue
        report = await asyncio.to_thread(problems[index].grade, result.answer, sandbox)
        passed += report.passed
        tokens += result.stats.completion_tokens
        visible = result.best_chain.steps[-1].verdict if result.best_chain.steps else None
        row = {"problem": index, "passed": report.passed, "last_step": visible, "stopped_by": result.stopped_by}
        print(f"  {json.dumps(row | result.stats.model_dump() | {'answer': result.answer})}", flush=True)
    print(f"{config.algorithm}: {passed} of {len(problems)} pass, {tokens / len(problems):.0f} tokens each,", end=" ")
    print(f"{time.process_time() - started:.0f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--problems", type=int, default=16)
    parser.add_argument("--token-limit", type=int, default=600)
    given = parser.parse_args()
    rows = [json.loads(line) for line in given.file.read_text(encoding="utf-8").splitlines()]
    problems = [CodeProblem.from_row(row) for row in random.Random(0).sample(rows, given.problems)]
    engine = HermesEngine(ModelConfig(model_path=given.model, model_args={"seed": 0}), domain="code")
    for algorithm in given.algorithms:
        config = SearchConfig(algorithm=algorithm, budget=4, token_limit=given.token_limit, concurrency=32)
        asyncio.run(measure(engine, problems, config))


if __name__ == "__main__":
    main()
