"""Shows Hermes at work: first the tool on a few steps, then an agent that calls the tool.

The model is the generator in the setup.json beside this file, or else in the one that HERMES_SETUP names.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from langchain.agents.middleware import ModelRequest, ModelResponse, wrap_model_call
from langchain_core.messages import BaseMessage, HumanMessage
from rich.console import Console

from hermes_agent import HermesError, HermesReasoner, ModelConfig, create_math_agent
from hermes_agent.models.chat import as_config
from hermes_agent.models.config import load_setup
from hermes_agent.models.sampling import describe
from hermes_agent.report.terminal import printable, step_view
from hermes_agent.tasks.answers import extract_answer, same_answer

STEPS = [
    "17 × 23 = 391",
    "Each box holds 48 pens, so there are 48 * 37 = 1786 pens.",
    r"\frac{2}{5} + \frac{3}{7} = \frac{5}{12}",
    "Expanding, (x + 4)^2 = x^2 + 16.",
    "If 3x - 5 > 10, then x > 5.",
    "So the triangle is isosceles.",
]
BOX_COUNT, SCREWS_PER_BOX = 237, 682
PROBLEM = f"A warehouse holds {BOX_COUNT} boxes with {SCREWS_PER_BOX} screws in each box. How many screws is that?"
MAX_MESSAGES = 10  # a model that keeps calling the tool would take many minutes on a CPU
SPEAKERS = {"ai": ("Agent", ""), "tool": ("Tool", "cyan"), "human": ("Middleware", "cyan")}

console = Console(soft_wrap=True)


def show_message(message: BaseMessage) -> None:
    speaker, style = SPEAKERS[message.type]
    calls = [f"[calls {call['name']} with {call['args']}]" for call in getattr(message, "tool_calls", [])]
    console.print(printable(f"\n{speaker}: " + "\n".join(filter(None, [message.text.strip(), *calls])), style))


def run_agent(generator: ModelConfig, tool: HermesReasoner) -> str | None:
    """Show the conversation as it happens, and return the agent's answer."""

    @wrap_model_call
    def require_first_call(request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        """A small model often skips the tool, and only the middleware would then correct it."""
        return handler(request.override(tool_choice=tool.name) if len(request.messages) == 1 else request)

    if not generator.url:  # greedy decoding makes the run repeatable
        generator = generator.model_copy(update={"model_args": generator.model_args | {"temperature": 0}})
    agent = create_math_agent(generator, tool, [] if generator.url else [require_first_call])
    messages: list[BaseMessage] = [HumanMessage(PROBLEM)]
    for state in agent.stream({"messages": messages}, stream_mode="values"):
        for message in state["messages"][len(messages) :]:
            show_message(message)
        messages = state["messages"]
        if len(messages) > MAX_MESSAGES:
            return None
    return extract_answer(messages[-1].text)


def main() -> None:
    tool = HermesReasoner()
    results = tool.check(STEPS)
    console.rule("Steps, checked in Lean with no model")
    for result in results:
        console.print(step_view(result))

    generator = as_config(
        load_setup(os.environ.get("HERMES_SETUP") or Path(__file__).with_name("setup.json")).generator
    )
    console.rule(printable(f"{generator.model_path} as an agent with the tool"))
    console.print(PROBLEM)
    try:
        answer = run_agent(generator, tool)
    except Exception as error:
        raise HermesError(describe(error, generator)) from None
    expected = str(BOX_COUNT * SCREWS_PER_BOX)
    grade = "right" if same_answer(answer, expected) else f"wrong: the product is {expected}"
    console.print(printable(f"\nAnswer: {answer or 'none found'} ({grade})", "bold"))


if __name__ == "__main__":
    try:
        main()
    except HermesError as error:
        sys.exit(f"demo: {error}")
