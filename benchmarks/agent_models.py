"""Measures a model as an agent with the tool, on seeded word problems with one three-digit product each.

python benchmarks agent_models MODEL [BASE_URL]
"""

import json
import random
import sys

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from hermes_agent import ModelConfig, create_math_agent
from hermes_agent.tasks.answers import extract_answer, same_answer

TEMPLATES = (
    "A farm packs {} crates with {} apples in each. How many apples does it pack?",
    "A printer prints {} copies of a book of {} pages. How many pages does it print?",
    "A stadium sells {} tickets at {} dollars each. How many dollars does it take in?",
    "A pump moves {} litres an hour for {} hours. How many litres does it move?",
)
PROBLEM_COUNT = 6
MAX_MODEL_CALLS = 3
MODEL_ARGUMENTS = {"temperature": 0, "max_tokens": 200, "chat_template_kwargs": {"enable_thinking": False}}


def measure_model(model: ModelConfig) -> dict[str, object]:
    generator, agent = random.Random(1), create_math_agent(model)
    factors = [(generator.randrange(100, 1000), generator.randrange(100, 1000)) for _ in range(PROBLEM_COUNT)]
    problems = [TEMPLATES[index % len(TEMPLATES)].format(*pair) for index, pair in enumerate(factors)]

    def run_agent(problem: str) -> list[BaseMessage]:
        for state in agent.stream({"messages": [("user", problem)]}, stream_mode="values"):
            messages: list[BaseMessage] = state["messages"]
            if sum(isinstance(message, AIMessage) for message in messages) >= MAX_MODEL_CALLS:
                break
        print([message.text for message in messages], file=sys.stderr)
        return messages

    right_count = verdict_count = token_count = 0
    for (left, right), messages in zip(factors, map(run_agent, problems), strict=True):
        right_count += same_answer(extract_answer(messages[-1].text), str(left * right))
        replies = [message for message in messages if isinstance(message, ToolMessage) and message.artifact]
        verdict_count += any(reply.artifact["verdict"] != "undecided" for reply in replies)
        usages = [message.usage_metadata for message in messages if isinstance(message, AIMessage)]
        token_count += sum(usage["output_tokens"] for usage in usages if usage)
    return {"model": model.model_path, "right": right_count, "got a verdict": verdict_count, "tokens": token_count}


if __name__ == "__main__":
    base_url = next(iter(sys.argv[2:]), None)
    print(json.dumps(measure_model(ModelConfig(model_path=sys.argv[1], base_url=base_url, model_args=MODEL_ARGUMENTS))))
