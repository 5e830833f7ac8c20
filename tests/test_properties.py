"""A true claim is proved in any notation, and a changed one is refuted."""

import operator
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hermes_agent.claims import read
from hermes_agent.lean.protocol import Arithmetic

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
NOTATIONS = {
    "plain": {"+": "({} + {})", "-": "({} - {})", "*": "({} * {})", "/": "({} / {})", "^": "({})^2"},
    "unicode": {"+": "({} + {})", "-": "({} − {})", "*": "({} × {})", "/": "({} ÷ {})", "^": "({})²"},
    "latex": {
        "+": r"\left({} + {}\right)",
        "-": "({}-{})",
        "*": r"({} \cdot {})",
        "/": r"\frac{{{}}}{{{}}}",
        "^": "({})^{{2}}",
    },
    "words": {
        "+": "({} plus {})",
        "-": "({} minus {})",
        "*": "({} times {})",
        "/": "({} divided by {})",
        "^": "({})**2",
    },
}
FRAMES = ["{}", "So {}.", "We get ${}$.", r"\[ {} \]", "**Step 3:** {}", "The total is {}."]

trees = st.recursive(
    st.integers(0, 5000) | st.decimals("0.01", "99.99", places=2),
    lambda parts: st.tuples(st.sampled_from("+-*/"), parts, parts) | st.tuples(st.just("^"), parts),
    max_leaves=6,
)


def value(tree):
    if not isinstance(tree, tuple):
        return Fraction(tree)
    op, *parts = tree
    values = [value(part) for part in parts]
    assume(op != "/" or values[1])
    return values[0] ** 2 if op == "^" else OPERATIONS[op](*values)


def written(tree, notation):
    if not isinstance(tree, tuple):
        return f"{tree:,}"
    return NOTATIONS[notation][tree[0]].format(*(written(part, notation) for part in tree[1:]))


@settings(max_examples=400)
@given(
    trees.filter(lambda tree: isinstance(tree, tuple)),
    st.sampled_from(["plain", "unicode", "latex", "words"]),
    st.sampled_from(FRAMES),
    st.integers(-9, 9).filter(bool),
)
def test_calculations(tool, tree, notation, frame, change):
    assume(notation != "words" or "{}$" not in frame)
    true, false = tool.check(
        [frame.format(f"{written(tree, notation)} = {value(tree) + shift}") for shift in (0, change)]
    )
    assert true.verdict != "incorrect" and false.verdict != "correct"
    if notation != "words":
        assert true.verdict == "correct"


@given(st.integers(2, 999), st.integers(2, 99), st.integers(1, 4), st.sampled_from(["=", "≈"]))
def test_rounding(tool, top, bottom, places, sign):
    digits = round(Fraction(top, bottom) * 10**places)
    true, false = tool.check([f"{top}/{bottom} {sign} {(digits + shift) / 10**places:.{places}f}" for shift in (0, 2)])
    assert true.verdict == "correct" and false.verdict != "correct"


@settings(max_examples=25)
@given(*[st.integers(1, 12)] * 3, st.sampled_from("xyt"), st.integers(1, 5))
def test_expansions(tool, a, b, c, x, change):
    steps = [
        f"Expanding, ({a}{x} + {b})({x} + {c}) = {a}{x}^2 + {a * c + b + shift}{x} + {b * c}." for shift in (0, change)
    ]
    assert [result.verdict for result in tool.check(steps)] == ["correct", "incorrect"]


@settings(max_examples=25)
@given(st.integers(2, 12), st.integers(1, 50), st.integers(-20, 20), st.integers(1, 5), st.sampled_from("=<≥"))
def test_linear_consequences(tool, a, b, root, change, sign):
    wrong = root - change if sign == "<" else root + change
    steps = [f"If {a}x + {b} {sign} {a * root + b}, then x {sign} {bound}." for bound in (root, wrong)]
    assert [result.verdict for result in tool.check(steps)] == ["correct", "incorrect"]


def prefix(tree):
    if isinstance(tree, tuple):
        return " ".join([tree[0], *map(prefix, tree[1:]), *["#2"] * (tree[0] == "^")])
    return str(tree) if isinstance(tree, int) else f". #{int(tree * 100)} #2"


@given(trees, trees)
def test_the_kernel_agrees_with_python(scheduler, left, right):
    tests = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
    expected = tuple(test(value(left), value(right)) for test in tests.values())
    [reply] = scheduler.check([Arithmetic(tuple(f"{name} {prefix(left)} {prefix(right)}" for name in tests))])
    assert reply.formulas == expected


PIECES = [*"0123456789xyif +-*/^=<≤≈()[]{}|$%!.,:_\n\\"]
PIECES += r"\frac \sqrt \sum \( \) \[ \text{ so if of is mod ... √ π ± << >>".split()


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=30))
def test_any_text_is_read_without_a_crash(text):
    assert all(0 <= claim.span[0] <= claim.span[1] <= len(text) for claim in read(text))
