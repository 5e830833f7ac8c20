"""A ReAct agent that checks its own steps."""

from collections.abc import Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelCallLimitMiddleware
from langgraph.graph.state import CompiledStateGraph

from hermes_agent import paths
from hermes_agent.models.chat import Model, chat_model
from hermes_agent.verify.middleware import HermesMiddleware
from hermes_agent.verify.tool import HermesReasoner
from hermes_agent.verify.tool_calls import MAX_MODEL_CALLS


def create_math_agent(
    model: Model = None, tool: HermesReasoner | None = None, middleware: Sequence[AgentMiddleware[Any, Any]] = ()
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """`model` is a config, a model's name or a LangChain chat model.

    The final answer is checked too, since a model may skip the tool or invent its verdict.
    """
    tool = tool or HermesReasoner()
    stack: list[Any] = [ModelCallLimitMiddleware(run_limit=MAX_MODEL_CALLS), HermesMiddleware(tool), *middleware]
    return create_agent(chat_model(model), [tool], system_prompt=paths.prompt("agent"), middleware=stack)
