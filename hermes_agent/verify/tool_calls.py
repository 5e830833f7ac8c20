"""Middleware that recovers the calls to the verifying tool which would otherwise end an agent's run."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from hermes_agent.models.thinking import without_thinking
from hermes_agent.models.tool_calls import CLOSING_TAG, OPENING_TAG, create_tool_call, parse_tool_calls
from hermes_agent.verify.tool import HermesReasoner, last_question

MAX_MODEL_CALLS = 30  # per question

# The argument outside valid JSON, as in Python or YAML, up to the end of its line.
_LOOSE_ARGUMENT = re.compile(r"""proof_step["']? ?[:=] ?(?:(["'])(?P<quoted>[^\n]+?)\1.*|(?P<bare>[^"'\s].*))""")
_VERDICT = re.compile(r"\*\*(?:IN)?CORRECT\*\*")
_EQUATION = re.compile(r"=\W{0,3}\d")


class ToolCallRecovery(AgentMiddleware[AgentState[Any], Any]):
    """Runs a call that arrived as text. A malformed call, or a verdict with no call, gets a reply with a valid call.

    Only `HermesReasoner` is ever called, since text that merely quotes a call must not trigger a side effect.
    """

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return _recover_calls(request, handler(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return _recover_calls(request, await handler(request))


def _recover_calls(request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
    tool_names = [tool.name for tool in request.tools if isinstance(tool, HermesReasoner)]
    message, turns = response.result[-1], request.messages[last_question(request.messages) + 1 :]
    has_calls_left = sum(isinstance(turn, AIMessage) for turn in turns) < MAX_MODEL_CALLS
    if not (tool_names and has_calls_left and isinstance(message, AIMessage)):
        return response
    is_only_tool = len(request.tools) == 1 and request.response_format is None
    if message.tool_calls:  # with one tool, any other name is a misspelling of it
        renamed = [call | {"name": tool_names[0]} for call in message.tool_calls]
        return _update_message(response, tool_calls=renamed) if is_only_tool else response
    text, calls = _parse_calls(without_thinking(message.text), tool_names)
    earlier_calls = [call for turn in turns if isinstance(turn, AIMessage) for call in turn.tool_calls]
    decided_ids = {turn.tool_call_id for turn in turns if isinstance(turn, ToolMessage) and _VERDICT.match(turn.text)}
    decided_arguments = [call["args"] for call in earlier_calls if call["id"] in decided_ids]
    if calls and all(call["args"] in decided_arguments for call in calls) and _is_quotation(text):
        return response
    if not calls:
        # An invented verdict beside an equation is left to the check of the final answer.
        invents_verdict = not earlier_calls and _VERDICT.search(text) and not _EQUATION.search(text)
        names = [name for name in tool_names if invents_verdict or _attempts_call(message, text, name, is_only_tool)]
        calls = [create_tool_call(name, {}) for name in names[:1]]
    return _update_message(response, content=text, tool_calls=calls, invalid_tool_calls=[]) if calls else response


def _update_message(response: ModelResponse[Any], **fields: Any) -> ModelResponse[Any]:
    return replace(response, result=[*response.result[:-1], response.result[-1].model_copy(update=fields)])


def _parse_calls(text: str, tool_names: list[str]) -> tuple[str, list[ToolCall]]:
    text, calls = parse_tool_calls(text, tool_names, "proof_step")
    if calls or not (match := _LOOSE_ARGUMENT.search(text)):
        return text, calls
    return text[: match.end()], [create_tool_call(tool_names[0], {"proof_step": match["quoted"] or match["bare"]})]


def _is_quotation(text: str) -> bool:
    """Whether a repeated call is untagged and follows prose, as in "I checked this with {...}"."""
    return not (OPENING_TAG in text or CLOSING_TAG in text) and not text.lstrip().startswith(("{", "[", "`"))


def _attempts_call(message: AIMessage, text: str, tool_name: str, is_only_tool: bool) -> bool:
    name = re.escape(tool_name)
    return (
        any(call["name"] == tool_name or is_only_tool for call in message.invalid_tool_calls)
        or (is_only_tool and OPENING_TAG in text)
        or bool(re.search(rf"""name["']: *["']{name}|^\W*{name} ?[({{]""", text, re.MULTILINE))
    )
