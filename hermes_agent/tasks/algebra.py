"""Compares two formulas with math-verify and SymPy. This runs only in the process that `algebra_process` starts.

math-verify parses. Its own comparison rounds to six places, so it is asked only about what cannot be evaluated.
"""

import faulthandler
import json
import logging
import random
import re
import sys
from dataclasses import replace
from functools import lru_cache
from typing import Any

import math_verify  # type: ignore[import-untyped]
import sympy  # type: ignore[import-untyped]

from hermes_agent.tasks.comparison import REGION, pair_off
from hermes_agent.tasks.parts import number, rounding_error, separate_conjunctions
from hermes_agent.tasks.spelling import bracketed, outermost, split

DIGITS, POINTS = 200, 6

# Units stay, or `2m` would be 2.
_USUAL = math_verify.LatexExtractionConfig()
_LATEX = replace(_USUAL, normalization_config=replace(_USUAL.normalization_config, units=False))
# Each of these would be misread: R as r, 30° as 30, 2(3) as 5, 2½x as x, and "sin x · y" as sin(xy).
_PLAINER: list[tuple[str, Any]] = [
    (r"\\[a-zA-Z]+|_\{[^{}]*\}|([A-Z])(?!_)", lambda match: f"{match[1].lower()}_{{9999}}" if match[1] else match[0]),
    (r"([0-9.]+)\s*\^\{\\circ\}", r"(\\frac{\1\\pi}{180})"),
    (r"(?<![\w^.])([0-9.]+)\s*(?=\()", r"\1\\cdot "),
    (r"(?<![\w^.])([0-9]+)\s*(\\frac\{[0-9]+\}\{[0-9]+\})", r"(\1+\2)"),
    (r"\\lg(?![a-z])", r"\\log"),
    (r"(\\(?:sin|cos|tan|cot|sec|csc|ln|log)(?:\^[0-9]|\^\{[0-9]\})?)\s*(\w+|\\theta|\\alpha)\s*(?=\\cdot)", r"\1(\2)"),
    (r"\\sqrt\[([3579])\]\{-([0-9]+)\}", r"(-\\sqrt[\1]{\2})"),
    (r"\\gamma", r"g_{9998}"),
]
# And for these it has no sound reading: 3 4 would be 7, and \pmod a ± sign.
_UNREADABLE = re.compile(r"[0-9] [0-9]|\\pmod")
_WHOLE = ("k", "m", "n")
_ORDER = r"[<>]|\\[lgn]e(?![a-z])"
_UNKNOWN = re.compile(r"(?:[a-zA-Z]|\\(?!pi|infty)[a-z]+)(?:_\w)?")


def serve() -> None:
    """Answers each line `[first, second, seconds]` with a line, until the parent closes the pipe or ends."""
    logging.disable()
    replies, sys.stdout = sys.stdout, sys.stderr
    same_formula("\\frac{x}{2}", "\\sqrt{2}")
    print("true", file=replies, flush=True)
    for line in sys.stdin:
        first, second, seconds = json.loads(line)
        # This watchdog needs no interpreter lock, so it also ends a long multiplication, with or without a parent.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            verdict = same_formula(first, second)
        except Exception:  # SymPy raises errors of every kind on odd input.
            verdict = False
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(verdict), file=replies, flush=True)


def same_formula(first: str, second: str) -> bool:
    if REGION.search(first) or REGION.search(second):
        regions = _region(first), _region(second)
        if None not in regions and len({"x", "y"} & (_unknowns(first) | _unknowns(second))) < 2:
            return pair_off(_pieces(regions[0]), _pieces(regions[1]), _same_piece)
        return _same_inequality(first, second)
    left, right = ([_parsed(side) for side in split("=", text)] for text in (first, second))
    if len(left) == len(right) == 2:
        return _factor(left[0] - left[1], right[0] - right[1]) is not None
    if len(left) == len(right) == 1:
        is_exact = left[0].is_Rational and right[0].is_Rational
        return _equal(left[0], right[0], 0 if is_exact else max(rounding_error(first), rounding_error(second)))
    equation, [value] = sorted((left, right), key=len, reverse=True)
    [unknown] = sympy.Tuple(*equation).free_symbols - value.free_symbols
    solutions = sympy.solve(equation[0] - equation[1], unknown) if len(equation) == 2 else []
    return len(solutions) == 1 and _equal(solutions[0], value)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Any:
    if (size := number(text)) is not None:
        return sympy.Rational(size)
    if _UNREADABLE.search(re.sub(r"[_^][0-9]", "", text)):
        raise ValueError(text)
    for pattern, replacement in _PLAINER:
        text = re.sub(pattern, replacement, text)
    [formula] = math_verify.parse(
        f"${text}$", [_LATEX], fallback_mode="no_fallback", extraction_mode="first_match", parsing_timeout=None
    )
    # A decimal is exact, and i and e are the constants.
    exact = {decimal: sympy.Rational(str(decimal)) for decimal in formula.atoms(sympy.Float)}
    named = {letter: {"i": sympy.I, "e": sympy.E}.get(str(letter), letter) for letter in formula.free_symbols}
    return formula.xreplace(exact | named).doit()


def _samples(*formulas: Any) -> list[list[Any]]:
    """The values at some points where all are defined. Letters are positive, unless a formula looks at signs."""
    together = sympy.Tuple(*formulas)
    letters = sorted(together.free_symbols, key=str)
    is_stepped = together.has(sympy.floor, sympy.ceiling, sympy.Mod, sympy.Max, sympy.Min)
    draw, samples = random.Random(0), []
    for point in range(POINTS * (5 if is_stepped else 1) if letters else 1):
        values = {}
        for letter in letters:
            sign = draw.choice((1, -1)) if point and together.has(sympy.Abs, sympy.sign) else 1
            whole = sympy.Integer(point + 1 if len(letters) == 1 else draw.randint(1, 12))
            real = sympy.Rational(draw.randint(1, 997 * 3 ** (point % POINTS)), 1009)
            values[letter] = sign * (whole if str(letter) in _WHOLE and is_stepped else real)
        sizes = [formula.xreplace(values) for formula in formulas]
        sizes = [size if size.is_Rational else size.evalf(DIGITS) for size in sizes]
        if all(size.is_number and size.is_finite for size in sizes):
            samples.append(sizes)
    return samples


def _close(first: Any, second: Any, error: Any = 0) -> bool:
    if first.is_Rational and second.is_Rational:
        return bool(abs(first - second) <= error)
    # A zero in disguise evaluates to a tiny number with no significant digit.
    a, b = (0 if size.is_Float and not size.is_comparable else size for size in (first, second))
    return bool(abs(a - b) <= error + abs(a) * sympy.Rational(1, 10 ** (DIGITS - 15)))


def _equal(first: Any, second: Any, error: Any = 0) -> bool:
    if first.has(sympy.nan, sympy.zoo):
        return False
    if first == second:
        return True
    # The whole number that runs through a family of angles may have any name.
    letters = [side.free_symbols - other.free_symbols for side, other in ((first, second), (second, first))]
    if first.has(sympy.pi) and all(len(own) == 1 and str(*own) in _WHOLE for own in letters):
        second = second.subs(*letters[1], *letters[0])
    if isinstance(first, sympy.Expr) and isinstance(second, sympy.Expr) and (samples := _samples(first, second)):
        return all(_close(a, b, sympy.Rational(error)) for a, b in samples)
    return all(math_verify.verify(*pair, timeout_seconds=None) for pair in ((first, second), (second, first)))


def _factor(first: Any, second: Any) -> Any:
    """The constant, other than 0, by which two formulas differ, or None."""
    ratios = [ratio for [ratio] in _samples(first / second)] if first.free_symbols else []
    if ratios and ratios[0] != 0 and all(_close(ratio, ratios[0]) for ratio in ratios):
        return ratios[0]
    return 1 if first == second != 0 else -1 if first == -second != 0 else None


def _ascending(text: str) -> tuple[list[str], list[str]]:
    """The sides and signs of a chain of inequalities, turned to run from small to large."""
    sides, signs = split(_ORDER, text), [match[0] for match in outermost(_ORDER, text)]
    if signs and set(signs) <= {">", "\\ge"}:
        return sides[::-1], [{">": "<", "\\ge": "\\le"}[sign] for sign in reversed(signs)]
    return sides, signs


def _same_inequality(first: str, second: str) -> bool:
    (left, signs), (right, other_signs) = _ascending(first), _ascending(second)
    if not signs or signs != other_signs or any(len(split(r",|\\text", side)) > 1 for side in left + right):
        return False
    a, b = [_parsed(side) for side in left], [_parsed(side) for side in right]
    return all(map(_equal, a, b, strict=False)) or (
        len(signs) == 1 and bool((_factor(a[0] - a[1], b[0] - b[1]) or 0) > 0)
    )


def _unknowns(text: str) -> set[str]:
    return set(filter(_UNKNOWN.fullmatch, re.split(rf"\s*(?:{_ORDER}|=|,|\\text\{{\w+\}})\s*", text)))


def _region(text: str) -> Any:
    """The set of real numbers that intervals or bounds on one letter describe, or None."""
    text = separate_conjunctions(text)
    if len(_unknowns(text)) > 1:
        return None
    if len(pieces := [piece for piece in split(r"\\cup|\\text\{or\}", text) if piece]) > 1:
        regions = [_region(piece.strip(", ")) for piece in pieces]
        return None if None in regions else sympy.Union(*regions)
    if len(pieces := [piece for piece in split(r"[,;]|\\text\{and\}", text) if piece]) > 1:
        if None in (regions := [_region(piece) for piece in pieces]):
            return None
        return sympy.Union(*regions) if (common := sympy.Intersection(*regions)).is_empty else common
    if len(pieces := split(r"\\setminus|-(?=\s*\\\{)", text)) == 2:
        regions = [_region(piece) for piece in pieces]
        return None if None in regions else sympy.Complement(*regions)
    if inner := re.fullmatch(r"\\\{\s*[a-z]\s*(?:\\in\s*\\mathbb\{R\}\s*)?[|:](.*)\\\}|\S+?\s*\\in\b(.*)", text):
        return _region((inner[1] or inner[2]).strip())
    return _interval(text)


def _interval(text: str) -> Any:
    if text in ("\\mathbb{R}", "R"):
        return sympy.Interval(-sympy.oo, sympy.oo)
    if group := bracketed(text):
        brackets, ends = group[0], [_parsed(entry) for entry in group[1] if entry]
        if brackets == "{}":
            return sympy.FiniteSet(*ends)
        return _between(*ends, brackets[0] == "(", brackets[1] == ")") if len(ends) == 2 else None
    if len(sides := split("=", text)) == 2 and _UNKNOWN.fullmatch(sides[0]):
        return _region(sides[1]) if REGION.search(sides[1]) else sympy.FiniteSet(_parsed(sides[1]))
    sides, signs = _ascending(text)
    places = [place for place, side in enumerate(sides) if _UNKNOWN.fullmatch(side)]
    if signs == ["\\ne"] and places == [0]:
        return sympy.Interval(-sympy.oo, sympy.oo) - sympy.FiniteSet(_parsed(sides[1]))
    if len(signs) == 1 and len(places) == 1:
        sides, signs = (["-\\infty", *sides], ["<", *signs]) if places == [0] else ([*sides, "\\infty"], [*signs, "<"])
    elif len(signs) != 2 or places != [1]:
        return None
    if not set(signs) <= {"<", "\\le"}:
        return None
    return _between(_parsed(sides[0]), _parsed(sides[2]), signs[0] == "<", signs[1] == "<")


def _between(low: Any, high: Any, *is_open: bool) -> Any:
    interval = sympy.Interval(low, high, *is_open)
    return None if interval.is_empty else interval


def _pieces(region: Any) -> list[Any]:
    if isinstance(region, sympy.Union):
        return [piece for part in region.args for piece in _pieces(part)]
    return list(region.args) if isinstance(region, sympy.FiniteSet) else [region]


def _same_piece(first: Any, second: Any) -> bool:
    if isinstance(first, sympy.Interval) and isinstance(second, sympy.Interval):
        return first.args[2:] == second.args[2:] and all(map(_equal, first.args[:2], second.args[:2], strict=True))
    return _equal(first, second) if isinstance(first, sympy.Expr) else bool(first == second)
