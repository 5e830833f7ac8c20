import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent.verify.retraction import find_standing_claims
from hermes_agent.verify.solutions import Solution


def count_standing_claims(tool, steps):
    results = tool.check(Solution(steps).as_steps())
    assert any(result.verdict == "incorrect" for result in results)
    return len(find_standing_claims(results))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["17 * 6 = 112"], 1),
        (["17 * 6 = 112", "Doubling gives 224."], 1),
        (["17 * 6 = 112", "Let me double-check.", "Yes, it is 112."], 1),
        (["17 * 6 = 112", "Wait.", "17 * 6 = 108", "So it is 108."], 1),
        (["9 - 7 = 3", "Add 2 more: 3 + 2 = 5."], 1),
        (["Expanding, (x + 1)^2 = x^2 + 1.", "Go on with that form. " * 4, "It is not large."], 1),
        (["17 * 6 = 112", "Wait, 112 is wrong: it is 102."], 0),
        (["17 * 6 = 112", "112 + 1 = 113", "不对", "102 + 1 = 103"], 0),
        (["17 * 6 = 112", "Wait.", "It is 102, and not 112.", "Add 5."], 0),
        (["10 / 6 = 1.5", "Take 1.67 then."], 0),
        (["1/2 + 1/3 = 2/5", "It is \\frac{5}{6}."], 0),
        (["$$2 + 3 > 6$$", "It does not."], 0),
        (["1/2 × 1/2 = 1/4 (25%)"], 0),
    ],
)
def test_standing_claims(tool, steps, expected):
    assert count_standing_claims(tool, steps) == expected


@given(st.integers(11, 99), st.integers(11, 99), st.lists(st.booleans(), max_size=4))
def test_the_last_value_that_is_used_decides(tool, left, right, uses_actual):
    actual = left * right
    steps = [f"{left} * {right} = {actual + 7}", *(f"Take {actual + 7 * (not flag)}." for flag in uses_actual)]
    assert count_standing_claims(tool, steps) == (uses_actual[-1:] != [True])
