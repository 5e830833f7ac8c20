import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent.training.mutation import code_rows, mutants_of
from hermes_agent.training.rows import Unusable

TASK = {
    "task_id": 601,
    "text": "The larger number.",
    "code": "def larger(a,b):\r\n\tif a>b: # so\r\n\t\treturn a\r\n\treturn b",
    "test_list": ["assert larger(1, 2) == 2", "assert larger(917, 3) == 917"],
}


def test_the_tests_label_the_changed_line():
    original, *mutants = code_rows(TASK, mutants=20)
    lines = ["```python\ndef larger(a, b):", "    if a > b:", "        return a", "    return b", "```"]
    assert (original.completions, set(original.labels)) == (lines, {True}) and "917" not in original.prompt
    labels = {row.completions[-1].strip(): row.labels[-1] for row in mutants}
    assert labels["if a >= b:"] is None and labels["if a < b:"] is False and labels["return a"] is False
    for row in mutants:
        assert row.completions[:-1] == lines[: len(row.labels) - 1] and all(row.labels[:-1])


def test_a_seed_repeats_its_rows():
    assert code_rows(TASK, 1, mutants=3) == code_rows(TASK, 1, mutants=3) != code_rows(TASK, 2, mutants=3)


@pytest.mark.parametrize("item", [TASK | {"task_id": 600}, TASK | {"task_id": "11"}, {"entry_point": "f", "test": ""}])
def test_test_problems_give_no_rows(item):
    assert code_rows(item) == []


@pytest.mark.parametrize(("code", "cause"), [("def larger(a, b): return a", "fails its own"), ("(", "no solution")])
def test_a_wrong_original_gives_no_labels(code, cause):
    with pytest.raises(Unusable, match=cause):
        code_rows(TASK | {"code": code})


LINES = [
    "c = a - 1",
    "a += max(a, b) % 2",
    "if a in b and not b: return True",
    "for i in b: break",
    "b = [k for k in a]",
]


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=3), st.randoms(use_true_random=True))
def test_a_mutant_differs_in_one_line(lines, chance):
    program = ast.unparse(ast.parse("\n    ".join(["def f(a, b):", *lines])))
    mutants = list(mutants_of(program, chance))
    assert mutants and len(set(mutants)) == len(mutants)
    for mutant in mutants:
        assert sum(old != new for old, new in zip(program.split("\n"), mutant.split("\n"), strict=True)) == 1
