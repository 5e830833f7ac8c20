"""Tells whether two answers are the same. Shapes, words and numbers are compared here, and formulas by SymPy."""

import re
from collections.abc import Callable, Sequence

from hermes_agent.tasks.parts import Part, is_qualified, number, parameters, parts, rounding_error, squeezed, wording
from hermes_agent.tasks.spelling import bracketed

Algebra = Callable[[str, str], bool]

REGION = re.compile(r"[<>]|\\(?:le|ge|ne|cup|setminus|mathbb)(?![a-z])|\\infty\s*[,)]|\\\{\s*[a-z]\s*[|:]")

_CLOCK = re.compile(r"[0-2]?[0-9]:[0-5][0-9]")
_VERDICTS = set("yes no true false odd even increasing decreasing converges diverges dependent independent".split())
_SYNONYMS = {
    **dict.fromkeys(("no solution", "no solutions", "none", "empty set", "the empty set"), "\\{\\}"),
    **dict.fromkeys(("all real numbers", "all reals", "any real number"), "\\mathbb{R}"),
    **dict.fromkeys(("infinitely many", "infinite", "infinitely many solutions"), "\\infty"),
    **dict.fromkeys(("dne", "does not exist"), "\\text{undefined}"),
}


def same(first: str, second: str, algebra: Algebra) -> bool:
    """Compares two tidy answers. `algebra` is asked about the formulas in them."""
    first, second = (_SYNONYMS.get(wording(text).lower(), text) for text in (first, second))
    if squeezed(first) == squeezed(second) or _same_words(first, second) or _same_words(second, first):
        return True
    if (REGION.search(first) or REGION.search(second)) and algebra(first, second):
        return True
    left, right = parts(first), parts(second)
    if len(left) != len(right):
        for listed, other in ((left, right), (right, left)):
            group = bracketed(other[0].values[0]) if len(other) == 1 else None
            if group and group[0] == "()" and len(group[1]) == len(listed):
                entries = [Part((entry,)) for entry in group[1]]
                if {part.name for part in listed} <= set("xyz") and not other[0].name:
                    listed = sorted(listed, key=lambda part: part.name)
                return all(_same_part(*pair, algebra) for pair in zip(listed, entries, strict=True))
        if max(len(left), len(right)) > 1 and not re.fullmatch(r"[0-9,]+,000", first if len(left) < 2 else second):
            left, right = parts(first, has_thousands=False), parts(second, has_thousands=False)
    names = {squeezed(part.name) for part in left} & {squeezed(part.name) for part in right}
    return pair_off(left, right, lambda a, b: not _named_apart(a, b, names) and _same_part(a, b, algebra))


def pair_off[T](left: Sequence[T], right: Sequence[T], is_same: Callable[[T, T], bool]) -> bool:
    """Whether the two hold the same things as often, in any order."""
    remaining = list(right)
    for item in left if len(left) == len(right) else ():
        index = next((index for index, other in enumerate(remaining) if is_same(item, other)), None)
        if index is None:
            return False
        del remaining[index]
    return len(left) == len(right) and not remaining


def _same_words(short: str, long: str) -> bool:
    """The same words in any case, or a word such as "odd" and a sentence that says so."""
    word, sentence = wording(short).lower(), wording(long).lower()
    if "\\text" not in long or not word:
        return False
    if squeezed(word) == squeezed(sentence) or sentence in (f"a {word}", f"an {word}", f"the {word}"):
        return True
    if word in ("yes", "no"):
        return bool(re.match(rf"{word} ?[,.]", sentence))
    says_so = _VERDICTS.intersection(re.findall("[a-z]+", sentence)) == {word}
    return says_so and not is_qualified(sentence) and " or " not in sentence


def _named_apart(first: Part, second: Part, shared: set[str]) -> bool:
    """`x = 1` is not `y = 1`, and `a = 1, b = 2` is not `a = 2, b = 1`. Roots may be numbered in any order."""
    names = {re.sub(r"^x_[0-9]$", "x", squeezed(part.name)) for part in (first, second)}
    return len(names) == 2 and "" not in names and (bool(names & shared) or all(len(name) == 1 for name in names))


def _same_part(first: Part, second: Part, algebra: Algebra) -> bool:
    return any(_same_value(a, b, algebra) for a, b in _comparable(first, second))


def units_clash(first: str, second: str) -> bool:
    """A unit may be left out. "5 dollars" may be short for "5 dollars a day", but "5 m" is not short for "5 m/s"."""
    short, long = sorted((first.split(), second.split()), key=len)
    return bool(short) and set(short) != set(long) and not short == long[:1] == ["dollar"]


def _comparable(first: Part, second: Part) -> list[tuple[str, str]]:
    """The pairs of values of which one must agree, once units and the letters of a function are allowed for."""
    left, right = list(first.values), list(second.values)
    letters, others = parameters(first.name), parameters(second.name)
    if letters != others and len(letters) == len(others) == 1 and not _letter(letters[0]).search(right[0]):
        right = [_letter(others[0]).sub(letters[0], value) for value in right]
    pairs = [] if units_clash(first.unit, second.unit) else [(a, b) for a in left for b in right]
    for part, other in ((first, second), (second, first)):
        value, target = part.values[0], other.values[0]
        if part.unit == "percent" and not other.unit:
            size = number(value)
            pairs.append((f"\\frac{{{value}}}{{100}}" if size is None else str(size / 100), target))
        elif part.unit == "degree" and other.unit in ("", "radian") and "\\pi" in target:
            pairs.append((f"\\frac{{({value})\\cdot\\pi}}{{180}}", target))
        elif part.name and "=" in target:
            pairs.append((f"{part.name}={value}", target))
    return pairs


def _letter(letter: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\\a-zA-Z]){re.escape(letter)}(?![a-zA-Z])")


def _same_value(first: str, second: str, algebra: Algebra) -> bool:
    if squeezed(first) == squeezed(second) or _same_words(first, second) or _same_words(second, first):
        return True
    left, right = bracketed(first), bracketed(second)
    if left and right and left[0] == right[0] and len(left[1]) == len(right[1]):
        if left[0] == "{}":
            return pair_off(left[1], right[1], lambda a, b: same(a, b, algebra))
        return all(same(a, b, algebra) for a, b in zip(left[1], right[1], strict=True))
    if left or right or "\\text" in first + second:
        return False
    if ":" in first + second:
        ratios = [squeezed(text) for text in (first, second)]
        if any(_CLOCK.fullmatch(text) for text in ratios) or "".join(ratios).count(":") > 1:
            return ratios[0].lstrip("0") == ratios[1].lstrip("0")
        first, second = (re.sub(r"(.+):(.+)", r"\\frac{\1}{\2}", text) for text in (first, second))
    a, b = number(first), number(second)
    if a is None or b is None:
        return algebra(first, second)
    # Only a fraction whose digits never end has a rounded form.
    is_endless = any(pow(10, size.denominator.bit_length(), size.denominator) for size in (a, b))
    return abs(a - b) <= (max(rounding_error(first), rounding_error(second)) if is_endless else 0)
