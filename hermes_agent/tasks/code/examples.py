"""Turns the examples in a problem's text into asserts. What cannot be read for sure is left out."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterator

from hermes_agent.tasks.code.syntax import parse

MAX_EXAMPLE_LENGTH = 2_000
MAX_EXAMPLES = 100
MAX_ENDS = 50  # places where one expression is tried to end

_GIVES = re.compile(r"[ \t]*#?[ \t]*(?:=*=>|->|➞|→|==?|(?:should )?returns?\b)\s*")
_AFTER_VALUE = re.compile(r"\.?[ \t]*(?:$|#|\"\"\"|''')|[ \t]+\([a-z]", re.MULTILINE)
_WORKING = re.compile(r"[-+*/\d ]+= ")  # as in "f(2) -> 2 + 1 = 3"
_IN_WORDS = re.compile(
    r"(?:\bInput ?:|^[ \t]*For (?=\w+ ?=))(?P<given>.{1,500}?)[,\s]*"
    r"(?:\bOutput ?:|\bthe (?:output|result) should be)\s*",
    re.DOTALL | re.MULTILINE,
)
_LABEL = re.compile(r"(?:^|,|\n)\s*[A-Za-z_]\w* ?[=:]")
_TRUTH = {"true": "True", "false": "False"}


def examples_in(text: str, function: str) -> list[str]:
    found = itertools.chain(_calls(text, function), _inputs_and_outputs(text, function))
    asserts = (
        _assertion(call, value) for call, at in itertools.islice(found, MAX_EXAMPLES) if (value := _value(text, at))
    )
    return list(dict.fromkeys(asserts))


def _calls(text: str, function: str) -> Iterator[tuple[str, int]]:
    """Each call, and where its value starts."""
    starts = re.finditer(rf"(>>> )(?=.*\b{function}\()|(?<![\w.(])(?={function} ?\()", text)
    # Beside "f(n) = 2 * f(n - 1)", "f(1) = 3" is a part of a definition, which the function may only make use of.
    has_recurrence, end = re.search(rf"\b{function}\([a-z]\) = ", text), 0
    for start in itertools.islice(starts, 2 * MAX_EXAMPLES):
        at = start.end()
        if at < end or not (call := _first_call(text[at : at + MAX_EXAMPLE_LENGTH], function)):
            continue
        end = at + len(call)
        gives = re.compile(r"[ \t]*(?:#.*)?\n[ \t]*").match(text, end) if start[1] else None
        gives = gives or _GIVES.match(text, end)
        if gives and not (has_recurrence and gives[0].strip() == "="):
            yield call, gives.end()


def _inputs_and_outputs(text: str, function: str) -> Iterator[tuple[str, int]]:
    for example in _IN_WORDS.finditer(text):
        call = f"{function}({_LABEL.sub(',', example['given']).strip().lstrip(',')})"
        if _is_closed_call(call, function):
            yield call, example.end()


def _first_call(text: str, function: str) -> str | None:
    candidates = (text[: end.end()] for end in itertools.islice(re.finditer(r"\)", text), MAX_ENDS))
    return next((call for call in candidates if _is_closed_call(call, function)), None)


def _is_closed_call(text: str, function: str) -> bool:
    """Whether it calls the function, and has no variable."""
    match parse(text):
        case ast.Module([ast.Expr(ast.Call() as call)]):
            names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
            return function in names and names <= {function, *vars(builtins)}
    return False


def _value(text: str, start: int) -> str | None:
    working = _WORKING.match(text, start)
    text = text[working.end() if working else start :][:MAX_EXAMPLE_LENGTH]
    for end in itertools.islice(_AFTER_VALUE.finditer(text), MAX_ENDS):
        written = _TRUTH.get(text[: end.start()], text[: end.start()])
        match parse(written):
            case ast.Module([ast.Expr(value)]) if _is_literal(value):
                return ast.unparse(value)
    return None


def _is_literal(value: ast.expr) -> bool:
    try:
        return ast.literal_eval(value) is not ...
    except ValueError, TypeError:
        return False


def _assertion(call: str, value: str) -> str:
    call = ast.unparse(parse(call) or ast.Module([], []))
    if not isinstance(ast.literal_eval(value), float):
        return f"assert {call} == {value}"
    return f"assert abs({call} - {value}) < 1e-6"
