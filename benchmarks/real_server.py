"""Runs every algorithm, the agent and the middleware once against an OpenAI-compatible server.

    python benchmarks real_server URL MODEL --model-args '{"reasoning_effort": "none"}' [--only beam agent]

It shows that each works with the server, and prints one line of JSON for each. One problem cannot rank them.
"""

import argparse
import asyncio
import json
import time
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from hermes_agent import (
    HermesEngine,
    HermesMiddleware,
    HermesReasoner,
    ModelConfig,
    SearchAlgorithm,
    SearchConfig,
    create_math_agent,
    paths,
)
from hermes_agent.models.chat import chat_model
from hermes_agent.search import Event
from hermes_agent.tasks.answers import extract_answer

PROBLEM, EXPECTED_ANSWER = "A shop has 14 boxes of 12 pens and sells 25 pens. How many pens are left?", "143"
BUDGET = 2
STATISTICS = {"requests", "completion_tokens", "pruned_chains", "failed_samples"}


def run_search(algorithm: str, model: ModelConfig, tool: HermesReasoner) -> dict[str, Any]:
    config = SearchConfig.of({"algorithm": algorithm, "budget": BUDGET, "candidates": 1})
    events: list[Event] = []
    result = asyncio.run(HermesEngine(model, verifier=tool).solve(PROBLEM, config, events.append))
    thinking_length = sum(len(event.text) for event in events if event.kind == "thinking")
    outcome = {"is_right": result.answer == EXPECTED_ANSWER, "thinking": thinking_length, "notes": result.notes}
    return outcome | result.stats.model_dump(include=STATISTICS) | {"text": [s.text for s in result.best_chain.steps]}


def run_agent(name: str, model: ModelConfig, tool: HermesReasoner, left: int, right: int) -> dict[str, Any]:
    agent: Any = (
        create_math_agent(model, tool)
        if name == "agent"
        else create_agent(chat_model(model), system_prompt=paths.prompt("solve"), middleware=[HermesMiddleware(tool)])
    )
    _, *messages = agent.invoke({"messages": [HumanMessage(f"What is {left} * {right}?")]})["messages"]
    usages = [message.usage_metadata for message in messages if isinstance(message, AIMessage)]
    return {
        "is_right": extract_answer(messages[-1].text) == str(left * right),
        "tool_calls": sum(isinstance(message, ToolMessage) for message in messages),
        "corrections": sum(isinstance(message, HumanMessage) for message in messages),
        "completion_tokens": sum(usage["output_tokens"] for usage in usages if usage),
        "text": [message.text for message in messages],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--model-args", type=json.loads, default={})
    parser.add_argument("--only", nargs="+", default=[*SearchAlgorithm, "agent", "middleware"])
    parser.add_argument("--factors", nargs=2, type=int, default=[386, 274], help="of the product that agents compute")
    arguments = parser.parse_args()
    model = ModelConfig(model_path=arguments.model, base_url=arguments.url, model_args=arguments.model_args)
    tool = HermesReasoner()
    for name in arguments.only:
        start_time = time.perf_counter()
        outcome = (
            run_search(name, model, tool)
            if name in SearchAlgorithm
            else run_agent(name, model, tool, *arguments.factors)
        )
        print(json.dumps({"name": name, "seconds": round(time.perf_counter() - start_time)} | outcome), flush=True)


if __name__ == "__main__":
    main()
