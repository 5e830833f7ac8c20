"""What a problem's text shows: a function's opening, and tests. A search is given nothing else."""

import ast
import builtins
import functools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from hermes_agent.tasks.code.examples import examples_in
from hermes_agent.tasks.code.sandbox import Tests
from hermes_agent.tasks.code.syntax import parse, syntax_fault

_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_ASSERT = re.compile(r"\bassert\b[^`\n]*")
_DOCTEST = re.compile(r">>> (?:\w+\()+")
_NOT_SETUP = (ast.Assert, ast.FunctionDef, ast.ClassDef)  # a definition beside tests is one to be rewritten
_FUTURE = re.compile(r"^from __future__ import .*\n", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    stub: str  # code that ends with the function to write, or nothing
    preamble: str  # the imports and helpers before that function
    tests: Tests

    def is_answered_by(self, code: str) -> bool:
        """Whether the code has the function that was asked for."""
        return bool(code.strip()) and (not self.tests.entry_point or self._defines(code) or self._is_body(code))

    def program(self, code: str) -> str:
        """The code, with what it needs from the problem."""
        if not self._is_body(code):
            if self.preamble.strip() in code:
                return code
            return "".join(_FUTURE.findall(code)) + self.preamble + _FUTURE.sub("", code)
        if not code.lstrip("\n")[0].isspace():
            # Either no line is indented, or only the first has lost its indentation, as that of a reply does.
            is_flush = re.search(r"\n[^\s#)\]}]", code) or syntax_fault(f"{self.stub}    {code}", is_whole=False)
            code = textwrap.indent(code, "    ") if is_flush else f"    {code}"
        return self.stub + code

    def _defines(self, code: str) -> bool:
        name = re.escape(self.tests.entry_point)
        definition = rf"^(?:(?:async +)?def +{name}\b|class +{name}\b|{name} *=|from .* import .*\b{name}\b)"
        return bool(re.search(definition, code, re.MULTILINE))

    def _is_body(self, code: str) -> bool:
        if not (self.stub and code.strip()) or self._defines(code):
            return False
        is_own_function = re.search(r"^(?:def|class|async|@)\b", code, re.MULTILINE)
        return code.lstrip("\n")[0].isspace() or bool(not is_own_function and re.search(r"\b(?:return|yield)\b", code))


@functools.lru_cache(1024)
def read_statement(problem: str) -> Statement:
    problem = problem.replace("\r\n", "\n")
    stub, preamble, function, setup, cases = "", "", "", "", list[str]()
    for block in _FENCED.findall(problem) or [problem]:
        block = block.rstrip() + "\n"
        tree = parse(block) or parse(f"{block}    pass")
        body = tree.body if tree else []
        if asserts := [node for node in body if isinstance(node, ast.Assert)]:
            cases += map(ast.unparse, asserts)
            setup += "".join(f"{ast.unparse(node)}\n" for node in body if not isinstance(node, _NOT_SETUP))
        elif body and isinstance(last := body[-1], ast.FunctionDef):
            first_line = last.decorator_list[0].lineno if last.decorator_list else last.lineno
            stub, function = block, last.name
            preamble = "".join(block.splitlines(keepends=True)[: first_line - 1]).lstrip("\n")
    cases = cases or [case for case in map(str.strip, _ASSERT.findall(problem)) if _called([case])]
    doctests = [f"{call[4:]}{')' * call.count('(')}" for call in _DOCTEST.findall(problem)]
    function = function or entry_point_of(cases or doctests, setup)
    if function and (stub or not cases):
        cases += examples_in(problem, function)
    return Statement(stub, preamble, Tests(tuple(dict.fromkeys(cases)), function, preamble, setup))


def entry_point_of(cases: Sequence[str], setup: str) -> str:
    """The function that tests are about: the outermost that is neither built in nor imported, if there is one."""
    called = _called(cases[:1])
    known = {*vars(builtins), *re.findall(r"\w+", " ".join(re.findall(r"\bimport (.*)", setup)))}
    return next((name for name in called if name not in known), called[-1] if called else "")


def _called(cases: Sequence[str]) -> list[str]:
    nodes = (node for case in cases if (tree := parse(case)) for node in ast.walk(tree))
    return [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
