"""Times `hermes solve` and `hermes benchmark` as whole processes, against an endpoint that answers at once.

Each is run at a usual size and at ten times that, with Lean. The endpoint streams one token in each chunk, and no two
of its steps are alike. The CPU is the command's own, without the endpoint's.
"""

import json
import random
import resource
import tempfile
from pathlib import Path
from typing import Any

from instant import instant_model
from timing import HERMES, process_seconds

SENTENCE = "A crate holds {} pens, and the shop has {} of them. "


def rest_of_a_solution(request: dict[str, Any]) -> str:
    """The model's name is the number of steps in its solutions."""
    last = request["messages"][-1]
    done = last["content"].count("\n\n") if last["role"] == "assistant" else 0
    factors = [(random.randrange(11, 999), random.randrange(11, 99)) for _ in range(int(request["model"]) - done)]
    steps = [f"Next we count the pens in these crates: {a} * {b} = {a * b}.\n\n" for a, b in factors]
    return "".join(steps) + "The answer is: 7"


def problem(sentences: int) -> str:
    return "".join(SENTENCE.format(random.randrange(99), random.randrange(99)) for _ in range(sentences)) + "How many?"


def show(title: str, url: str, *arguments: object, steps: int = 8) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = process_seconds(HERMES, *map(str, arguments), "--base-url", url, "--model", str(steps))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{title:42} {seconds:6.2f} s, {cpu:6.2f} s of CPU", flush=True)


def main() -> None:
    random.seed(0)
    with instant_model(rest_of_a_solution) as url, tempfile.TemporaryDirectory() as folder:
        show("solve", url, "solve", problem(4))
        show("solve, a problem of 400 sentences", url, "solve", problem(400))
        for steps in 80, 800:
            show(f"solve, {steps} steps", url, "solve", problem(4), steps=steps)
        for algorithm in "majority", "beam":
            for budget in 8, 80:
                options = "--algorithm", algorithm, "--budget", budget
                show(f"solve, {algorithm} with a budget of {budget}", url, "solve", problem(4), *options)
        for size in 100, 1000:
            file = Path(folder, f"{size}.jsonl")
            file.write_text("".join(json.dumps({"problem": problem(4), "answer": 7}) + "\n" for _ in range(size)))
            show(f"benchmark, {size} problems", url, "benchmark", "--dataset", file, "--output", file.with_suffix(""))


if __name__ == "__main__":
    main()
