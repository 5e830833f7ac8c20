"""Parses Python that nobody has vouched for. Nothing here runs it."""

import ast
import codeop
import warnings

MAX_SOURCE_LENGTH = 200_000

_FILE = "<program>"
_BLOCKS = ("body", "cases", "handlers", "orelse", "finalbody")  # in the order in which they are written
# The parser gives up on deep nesting with the last two.
_FAULTS = (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)

warnings.filterwarnings("ignore", module=_FILE)  # such as a model's "\d"


def parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source, _FILE) if len(source) <= MAX_SOURCE_LENGTH else None
    except _FAULTS:
        return None


def syntax_fault(source: str, is_whole: bool = True) -> str:
    """Why this is no program, or no start of one. Empty if it is."""
    if len(source) > MAX_SOURCE_LENGTH:
        return f"the program is longer than {MAX_SOURCE_LENGTH:,} characters"
    try:
        if is_whole:
            compile(source, _FILE, "exec", dont_inherit=True)
        else:
            codeop.compile_command(source, _FILE, "exec")
    except _FAULTS as error:
        cause = error.msg if isinstance(error, SyntaxError) else str(error) or "it is nested too deeply"
        # A function's own variable may be bound after the inner function that shares it.
        return "" if not is_whole and cause.startswith("no binding for nonlocal") else f"not Python: {cause}"
    return ""


def with_gaps(tree: ast.Module) -> str:
    """A partial program that raises NameError wherever it would run into lines that are not written yet."""
    node: ast.AST = tree.body[-1]
    while blocks := [block for name in _BLOCKS if isinstance(block := getattr(node, name, None), list) and block]:
        node = blocks[-1][-1]
        if isinstance(node, ast.stmt):
            blocks[-1].append(ast.Expr(ast.Name("__unwritten__")))
    return ast.unparse(tree)
