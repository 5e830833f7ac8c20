"""Parses tool calls that a model wrote as text, because its server has no parser for them."""

import json
import re
import uuid
from collections.abc import Sequence
from itertools import islice

from langchain_core.messages import ToolCall

OPENING_TAG, CLOSING_TAG = "<tool_call>", "</tool_call>"
MAX_PARSED_OBJECTS = 64

_OBJECT_START = re.compile(r'\{\s*"\w+"\s*:')
_CALL_END = re.compile(rf"[\s\]]*(?:{CLOSING_TAG}|```)|\s*\]|")


def create_tool_call(name: str, arguments: object) -> ToolCall:
    """`arguments` that are not a JSON object become an empty one, which the tool then rejects."""
    valid_arguments = arguments if isinstance(arguments, dict) else {}
    return ToolCall(name=name, args=valid_arguments, id=f"call_{uuid.uuid4().hex}", type="tool_call")


def format_call_prefix(tool_name: str) -> str:
    """Return the text of a call up to its arguments, for a model to continue."""
    return f'{OPENING_TAG}\n{{"name": {json.dumps(tool_name)}, "arguments":'


def parse_tool_calls(
    text: str, tool_names: Sequence[str], key_argument: str | None = None
) -> tuple[str, list[ToolCall]]:
    """Return `text` up to the end of its last call, and the calls to `tool_names`.

    An object that names no tool and has `key_argument` is the arguments of a call to the first tool.
    Any text after the last call was written without the tool's reply, so it is removed.
    """
    decoder, calls, end = json.JSONDecoder(strict=False), [], 0
    for start in islice(_OBJECT_START.finditer(text), MAX_PARSED_OBJECTS):
        try:
            fields, object_end = decoder.raw_decode(text, start.start())
        except ValueError, RecursionError:
            continue
        if key_argument in fields and "name" not in fields:
            fields = {"name": tool_names[0], "arguments": fields}
        if start.start() >= end and fields.get("name") in tool_names:
            calls.append(create_tool_call(fields["name"], fields.get("arguments", fields.get("parameters"))))
            end = match.end() if (match := _CALL_END.match(text, object_end)) else object_end
    return text[:end] if calls else text, calls
