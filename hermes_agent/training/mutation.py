"""Labels lines of code by changing a right program in one place, and running its tests."""

import ast
import functools
import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_agent.errors import HermesError
from hermes_agent.tasks.code import CodeDomain, CodeProblem, Limits, Sandbox
from hermes_agent.tasks.code.problems import MBPP_TRAINING_TASKS
from hermes_agent.tasks.code.replies import FENCE
from hermes_agent.tasks.code.syntax import parse, syntax_fault
from hermes_agent.tasks.fields import tidied
from hermes_agent.training.rows import Item, Row, Unusable

MUTANTS = 8
LIMITS = Limits(seconds=2)  # many mutants never stop

_KINDS_OF_OPERATOR: list[list[type[ast.AST]]] = [
    [ast.Add, ast.Sub, ast.Mult],
    [ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow],
    [ast.BitAnd, ast.BitOr, ast.BitXor],
    [ast.LShift, ast.RShift],
    [ast.And, ast.Or],
    [ast.Lt, ast.LtE, ast.Gt, ast.GtE],
    [ast.Eq, ast.NotEq],
    [ast.In, ast.NotIn],
    [ast.Is, ast.IsNot],
    [ast.Break, ast.Continue],
]
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PAIRS = "min:max any:all sum:len lower:upper append:extend keys:values startswith:endswith match:search floor:ceil"
_TWINS = dict(way for pair in _PAIRS.split() for way in (pair.split(":"), pair.split(":")[::-1]))


class _Change(NamedTuple):
    holder: Any  # a node or a list of nodes
    place: str | int
    new: ast.AST


def code_rows(item: Item, seed: int = 0, mutants: int = MUTANTS, sandbox: Sandbox | None = None) -> list[Row]:
    """The solution with every line right, and each mutant up to its changed line: wrong, or neutral if it passes.

    A row of HumanEval, or of MBPP outside its training tasks, gives nothing, so that no scorer learns a test.
    """
    item = tidied(item)
    is_mbpp = "test_list" in item and "task_id" in item
    if "entry_point" in item or (is_mbpp and str(item["task_id"]) not in map(str, MBPP_TRAINING_TASKS)):
        return []
    try:
        problem = CodeProblem.from_row(item)
    except HermesError as error:
        raise Unusable(str(error)) from None
    if not (tree := parse(problem.reference or "")) or not tree.body:
        raise Unusable("there is no solution in Python")
    # The original is printed as its mutants are, so that the layout does not give the label away.
    original, sandbox = ast.unparse(tree), sandbox or _shared_sandbox()
    if not (report := problem.grade(original, sandbox)).passed:
        raise Unusable(f"the solution fails its own tests: {report.detail}")

    def steps_of(program: str) -> list[str]:
        return CodeDomain().split_steps(problem.text, f"{FENCE}python\n{program}\n{FENCE}")

    right = steps_of(original)
    rows = [Row.wrong_from(problem.text, right, -1)]
    for mutant in itertools.islice(mutants_of(original, random.Random(f"{seed} {original}")), mutants):
        steps = steps_of(mutant)
        changed = next(at for at, (old, new) in enumerate(zip(right, steps, strict=False)) if old != new)
        label = None if problem.grade(mutant, sandbox).passed else False
        rows.append(Row(problem.text, steps[: changed + 1], [*[True] * changed, label]))
    return rows


def mutants_of(program: str, chance: random.Random) -> Iterator[str]:
    """Distinct programs that each differ in one place. Kinds of change take turns, so that none crowds out the rest."""
    tree = ast.parse(program)
    kinds: dict[type, list[_Change]] = {}
    for change in _changes(tree, []):
        kind = type(change.new) if isinstance(change.new, ast.expr) else ast.operator
        kinds.setdefault(kind, []).append(change)
    turns = [
        (turn + chance.random(), change)
        for changes in kinds.values()
        for turn, change in enumerate(chance.sample(changes, len(changes)))
    ]
    seen = {ast.unparse(tree)}
    for _, change in sorted(turns, key=lambda turn: turn[0]):
        old = _swap(change)
        mutant = ast.unparse(tree)
        _swap(change._replace(new=old))
        if mutant not in seen and not syntax_fault(mutant):
            seen.add(mutant)
            yield mutant


@functools.cache
def _shared_sandbox() -> Sandbox:
    return Sandbox(LIMITS)


def _swap(change: _Change) -> ast.AST:
    slots: Any = change.holder if isinstance(change.holder, list) else vars(change.holder)
    old: ast.AST = slots[change.place]
    slots[change.place] = change.new
    return old


def _changes(parent: ast.AST, variables: list[str]) -> Iterator[_Change]:
    """`variables` gathers the names that are bound so far."""
    variables = list(variables) if isinstance(parent, _SCOPES) else variables
    fields = sorted(ast.iter_fields(parent), key=lambda field: field[0] not in ("iter", "value", "generators"))
    for name, field in fields:
        for at, node in enumerate(field if isinstance(field, list) else [field]):
            if not isinstance(node, ast.AST) or name in ("annotation", "returns"):
                continue
            holder, place = (field, at) if isinstance(field, list) else (parent, name)
            yield from (_Change(holder, place, new) for new in _others(node, variables))
            yield from _changes(node, variables)
            match node:
                case ast.arg(arg=bound) | ast.Name(id=bound, ctx=ast.Store()) if bound not in variables:
                    variables.append(bound)


def _others(node: ast.AST, variables: list[str]) -> list[ast.AST]:
    """Slips that a programmer might make in its place."""
    match node:
        case ast.Constant(value=bool(value)):
            return [ast.Constant(not value)]
        case ast.Constant(value=int(value)):
            return [ast.Constant(value + 1), *[ast.Constant(value - 1)] * (value > 0)]
        case ast.Name(id=name, ctx=ast.Load()) if name in variables:
            return [ast.Name(other) for other in variables if other != name]
        case ast.Name(id=name, ctx=ast.Load()) if name in _TWINS:
            return [ast.Name(_TWINS[name])]
        case ast.Attribute(value, name) if name in _TWINS:
            return [ast.Attribute(value, _TWINS[name])]
        case ast.UnaryOp(operand=operand) | ast.BinOp(operand, ast.Add() | ast.Sub(), ast.Constant()):
            return [operand]
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Mod() | ast.Pow() as operator, right):
            return [ast.BinOp(right, operator, left)]
    return [other() for kind in _KINDS_OF_OPERATOR if type(node) in kind for other in kind if other is not type(node)]
