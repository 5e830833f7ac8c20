"""Times each job through each interface, at its usual size and at ten times that. The model answers at once."""

import itertools
import json
import os
import random
import statistics
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from instant import instant_model
from material import calculations, solution
from mcp import Client, StdioServerParameters
from timing import HERMES, hermes_server, seconds

from hermes_agent import HermesEngine, HermesReasoner, ModelConfig, SearchConfig, Solution, check_solutions
from hermes_agent.parallel import cores

DOORS = ("Python", "Tool", "CLI", "REST", "MCP")
PROBLEM = "What must a ticket cost?"

Ways = dict[str, Callable[[Any], object]]

dice = random.Random(0)


def command(*arguments: str, given: str = "") -> None:
    subprocess.run([HERMES, *arguments], input=given, text=True, capture_output=True, check=True)


def rows(title: str, usual: int, ways: Ways, make: Callable[[int], object], repeats: int) -> None:
    for size in usual, 10 * usual:
        cells = dict.fromkeys(DOORS, "")
        for door, way in ways.items():
            runs = min(repeats, 5) if door == "CLI" else repeats
            _warm_up, *times = (seconds(partial(way, make(size))) for _ in range(1 + runs))
            median = statistics.median(times) * 1e3
            cells[door] = f"{median:,.0f}" if median >= 10 else f"{median:.1f}"
        print(f"| {title} | {size} | {' | '.join(cells.values())} |", flush=True)


def measure(url: str, rest: httpx2.Client, mcp: Callable[[str, dict[str, Any]], object]) -> None:
    def post(path: str, body: object) -> None:
        rest.post(path, json=body).raise_for_status()

    tool = HermesReasoner()
    engine = HermesEngine(ModelConfig(model_path="instant", base_url=url), verifier=tool)
    verify: Ways = {
        "Python": lambda step: tool.check([step]),
        "Tool": lambda step: tool.invoke({"proof_step": step}),
        "CLI": lambda step: command("verify", step),
        "REST": lambda step: post("/verify", {"step": step}),
        "MCP": lambda step: mcp(tool.name, {"proof_step": step}),
    }
    check: Ways = {
        "Python": lambda all_: list(check_solutions(map(Solution, all_), processes=cores())),
        "CLI": lambda all_: command("check", given="\n".join(json.dumps({"steps": steps}) for steps in all_)),
        "REST": lambda all_: post("/check", [{"steps": steps} for steps in all_]),
        "MCP": lambda all_: [mcp("check_solution", {"solution": steps}) for steps in all_],
    }
    options = "--algorithm", "best_of_n", "--base-url", url, "--model", "instant"
    solve: Ways = {
        "Python": lambda budget: engine.solve_sync(
            PROBLEM, SearchConfig.of({"algorithm": "best_of_n", "budget": budget})
        ),
        "CLI": lambda budget: command("solve", PROBLEM, "--budget", str(budget), *options),
        "REST": lambda budget: post("/solve", {"problem": PROBLEM, "algorithm": "best_of_n", "budget": budget}),
    }
    sums = (f"{left} = {right}." for left, right in calculations(3))
    print(f"| Milliseconds | Size | {' | '.join(DOORS)} |\n{'|---' * (2 + len(DOORS))}|")
    rows("Verify a step of calculations", 1, verify, lambda n: " ".join(itertools.islice(sums, n)), 99)
    rows("Verify a step of identities", 1, verify, lambda n: " ".join(solution(dice)[2] for _ in range(n)), 19)
    rows("Check solutions", 20, check, lambda n: [solution(dice) for _ in range(n)], 3)
    rows("Solve, best of N", 8, solve, lambda n: n, 3)


def main() -> None:
    with ExitStack() as stack:
        url = stack.enter_context(instant_model(lambda _: "\n\n".join(solution(dice))))
        port = stack.enter_context(hermes_server("--base-url", url, "--model", "instant", "--max-budget", "80"))
        rest = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=600))
        portal = stack.enter_context(start_blocking_portal())
        client = Client(StdioServerParameters(command=HERMES, args=["mcp"], env=dict(os.environ)))
        connected = stack.enter_context(portal.wrap_async_context_manager(client))
        measure(url, rest, partial(portal.call, connected.call_tool))


if __name__ == "__main__":
    main()
