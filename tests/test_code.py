"""Code as a domain. The generator is scripted, and programs really run."""

import asyncio
import os

import pytest
from conftest import hermes
from hypothesis import given
from hypothesis import strategies as st
from streaming import Says, StreamingEndpoint

from hermes_agent import HermesEngine, HermesError, ModelConfig, SearchAlgorithm, SearchConfig, Solution
from hermes_agent.tasks.code import CodeDomain, CodeProblem, Sandbox
from hermes_agent.tasks.code.statement import read_statement

STUB = '''import math


def size(n):
    """The distance from zero.
    >>> size(-2)
    2
    >>> size(3)
    3
    """
'''
BODY = "    if n < 0:\n        return -n\n    return math.floor(n)\n"
RIGHT = f"def size(n):\n{BODY}"
WRONG = RIGHT.replace("-n", "n")
HUMANEVAL = {"prompt": STUB, "entry_point": "size", "test": "def check(candidate):\n    assert candidate(-917) == 917"}
MBPP = {"text": "Double it.", "test_list": ["assert double(2) == 4", "assert double(917) == 1834"]}
DOMAIN = CodeDomain()


def fenced(code):
    return f"Here it is:\n```python\n{code}```\nIt works by looking at the sign."


@pytest.fixture(scope="module")
def sandbox():
    return Sandbox()


@pytest.fixture(scope="module")
def checked():
    checker = DOMAIN.verifier()

    def check(reply, problem=STUB):
        return asyncio.run(checker.acheck(Solution(DOMAIN.split_steps(problem, reply), problem).as_steps()))

    return check


@pytest.mark.parametrize(
    ("example", "case"),
    [
        (">>> f([1, 2], ')')\n    ['a',\n     'b']", "f([1, 2], ')') == ['a', 'b']"),
        (">>> round(f(1), 2)  # why\n    3", "round(f(1), 2) == 3"),
        (">>> f(1) == 2", "f(1) == 2"),
        ("* f(1) ==> 'a' (since 1 is odd)", "f(1) == 'a'"),
        ("f(1) ➞ true", "f(1) == True"),
        ("f(1) should return 16.", "f(1) == 16"),
        ("f(1)  # returns 'a'", "f(1) == 'a'"),
        ("f(1) -> 3 - 1 = 2", "f(1) == 2"),
        ("f(1) = 0.5", "abs(f(1) - 0.5) < 1e-6"),
        ("For a = [1], b = 'x' the output should be 2.", "f([1], 'x') == 2"),
        ("Input: a = [1]\n    Output: [2]", "f([1]) == [2]"),
        ("f(abc) => 1", None),
        ("f(1) returns 2 or 3", None),
        ("f(1) = 3\n    f(n) = f(n - 1) + 1", None),
    ],
)
def test_docstring_examples_are_the_visible_tests(example, case):
    cases = read_statement(f'def f(a, b=0):\n    """Words.\n    {example}\n    """\n').tests.cases
    assert cases == ((f"assert {case}",) if case else ())


def test_tests_in_prose():
    tests = read_statement("Write add, such that `assert add(1, 2) == 3`. I assert that it is easy.").tests
    assert (tests.entry_point, tests.cases) == ("add", ("assert add(1, 2) == 3",))
    assert read_statement("Write add.\n>>> add(1, 2)\n3").tests == tests


def test_what_a_test_imports_is_not_the_function_to_write():
    problem = "Write it.\n```python\nfrom math import isclose\nassert isclose(abs(root(4)), 2)\n```"
    assert read_statement(problem).tests.entry_point == "root"


def test_only_the_first_assert_of_mbpp_is_visible(sandbox):
    problem = CodeProblem.from_row(MBPP)
    assert read_statement(problem.text).tests.cases == ("assert double(2) == 4",) and "917" not in problem.text
    assert problem.grade("def double(n): return n + n", sandbox).passed
    assert "917" in problem.grade("def double(n): return n * n", sandbox).detail
    assert not problem.grade(None, sandbox).passed


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"problem": "1 + 1?", "answer": "2"}, "needs .* has problem, answer"),
        (MBPP | {"test_list": []}, "not a list of statements"),
        (MBPP | {"test_list": ["assert ("]}, "not Python"),
        (MBPP | {"text": 3}, "`text`"),
        (HUMANEVAL | {"entry_point": "a b"}, "entry_point"),
        (HUMANEVAL | {"test": "pass"}, "check"),
    ],
)
def test_bad_rows(row, cause):
    with pytest.raises(HermesError, match=cause):
        CodeProblem.from_row(row)


@pytest.mark.parametrize(
    "reply",
    [
        fenced(RIGHT),
        fenced(RIGHT).replace("\n", "\r\n"),
        fenced(STUB + BODY),
        fenced(BODY),
        fenced(BODY.replace("\n    ", "\n").lstrip()),
        fenced(f"from __future__ import annotations\n{RIGHT}"),
        fenced(RIGHT) + fenced(WRONG),
        fenced("def flip(n):\n    return -n\n") + "\n" + fenced(RIGHT.replace("-n", "flip(n)")),
        fenced(f"{RIGHT}\nif __name__ == '__main__':\n    size(input())\n"),
        "1. Run:\n```bash\nls -l\n```\n2. Write:\n" + fenced(RIGHT).replace("\n", "\n   "),
        f"```\n{RIGHT}```",
        f"```python\n{RIGHT}",
        RIGHT,
        BODY,
        BODY.lstrip(),
    ],
)
def test_programs_are_found_in_replies(reply, sandbox, checked):
    assert CodeProblem.from_row(HUMANEVAL).grade(DOMAIN.extract_answer(STUB, reply), sandbox).passed
    *steps, last = [step.verdict for step in checked(reply)]
    assert (set(steps), last) == ({"undecided"}, "correct")


def test_no_program_is_no_answer():
    assert DOMAIN.extract_answer(STUB, "I cannot do that.") is None
    assert DOMAIN.extract_answer(STUB, f"```python\n{RIGHT}", is_cut_off=True) is None


def test_layout_and_comments_do_not_split_a_vote():
    assert DOMAIN.same_answer(RIGHT, RIGHT.replace(":\n", ':  # so\n    """Words."""\n', 1))
    assert not DOMAIN.same_answer(RIGHT, WRONG)


def test_steps_are_lines_or_blocks():
    parts = ["def size(n):", '    """a\n```\n    """', "    # b\n    x = (n,\n  '(')", "    if n:", "        n = 1"]
    parts += ["    else:", "        n = 2", "    return n", "```"]
    reply = "\n".join(parts) + "\nDone."
    assert DOMAIN.split_steps(STUB, reply) == parts
    blocks = [*parts[:3], "\n".join(parts[3:7]), *parts[7:]]
    assert CodeDomain(in_blocks=True).split_steps(STUB, reply) == blocks


LINES = [
    "def size(n):",
    "    x = (1,",
    "  2)",
    '    """',
    "    # a b c",
    "",
    "\tif a or b:",
    "    else: a b",
    "```",
    "```py",
]


@given(st.lists(st.sampled_from([*LINES, "Some more words."]), max_size=12), st.integers(1, 9), st.booleans())
def test_chunks_do_not_move_the_cuts(lines, size, in_blocks):
    text, domain = "\n".join(lines), CodeDomain(in_blocks)
    whole, cuts = domain.cuts(STUB, "").of(text), domain.cuts(STUB, "")
    for end in range(0, len(text), size):
        so_far = cuts.of(text[:end])
        assert so_far == whole[: len(so_far)]
    assert cuts.of(text) == whole == sorted(set(whole))


@pytest.mark.parametrize(
    ("code", "wrong", "cause"),
    [
        (WRONG, "        return n", "size(-2) == 2"),
        (RIGHT.replace("n < 0:", "n < 0"), "    if n < 0", "not Python"),
        (RIGHT.replace("-n", "flip(n)"), "```", "NameError"),
        ("def size(n):\n    if n < 0:\n        return -n\n", "```", "size(3) == 3"),
    ],
)
def test_the_first_hopeless_step_is_refuted(checked, code, wrong, cause):
    step = next(step for step in checked(fenced(code)) if step.verdict == "incorrect")
    assert step.text == wrong and cause in step.refutation


@pytest.mark.parametrize(
    "code",
    [
        "def size(n):\n    return flip(n)\ndef flip(n):\n    return abs(n)\n",
        "def size(n):\n    def flip():\n        return -n\n    return max(n, flip())\n",
        "def size(n):\n    try:\n        return [0][n]\n    except IndexError:\n        return abs(n)\n",
        "def size(n):\n    k = 0\n    while True:\n        if k in (n, -n):\n            return k\n        k += 1\n",
    ],
)
def test_a_start_that_later_lines_complete_is_not_refuted(checked, code):
    assert [step.verdict for step in checked(fenced(code)) if step.verdict != "undecided"] == ["correct"]


def test_without_tests_nothing_is_called_correct(checked):
    assert {step.verdict for step in checked(fenced(RIGHT), "Write size.")} == {"undecided"}


def slips_once():
    """A model that goes on from any start, and is wrong the first time that it writes the first `return`."""
    has_slipped = False

    def reply(body):
        nonlocal has_slipped
        last = body["messages"][-1]
        start = last["content"] if last["role"] == "assistant" else ""
        slips = not has_slipped and start.rstrip().endswith("0:")
        has_slipped |= slips
        return fenced(WRONG if slips else RIGHT).removeprefix(start)

    return reply


def engine_at(server, **options):
    return HermesEngine(ModelConfig(model_path="m", base_url=server.url), domain="code", **options)


def test_backtracking_writes_a_refuted_line_again():
    with StreamingEndpoint(slips_once()) as server:
        result = engine_at(server).solve_sync(STUB, SearchConfig(algorithm="backtracking"))
    assert result.answer == f"import math\n\n\n{RIGHT}" and result.stats.pruned_chains == 1
    assert [step.text for step in result.best_chain.steps[1:]] == [*BODY.splitlines(), "```"]
    assert "Python" in server.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("algorithm", SearchAlgorithm)
def test_every_algorithm_searches_code(algorithm):
    def reply(body):
        last = body["messages"][-1]
        return fenced(RIGHT).removeprefix(last["content"] if last["role"] == "assistant" else "")

    with StreamingEndpoint(reply) as server:
        result = engine_at(server).solve_sync(STUB, SearchConfig(algorithm=algorithm, budget=2))
    assert result.answer.endswith(RIGHT) and result.best_chain.steps[-1].verdict == "correct"
    assert result.best_chain.ending == "finished"


def test_a_limit_that_cuts_only_the_talk_cuts_nothing():
    with StreamingEndpoint(Says(fenced(RIGHT), finish_reason="length")) as server:
        result = engine_at(server).solve_sync(STUB, SearchConfig(algorithm="greedy"))
    assert result.answer.endswith(RIGHT) and result.best_chain.ending == "finished"


def test_the_judge_is_asked_about_code():
    def reply(body):
        return "Yes" if "one step of a Python program" in body["messages"][0]["content"] else fenced(RIGHT)

    with StreamingEndpoint(reply) as server:
        result = engine_at(server, scorer="judge").solve_sync(STUB, SearchConfig(algorithm="greedy"))
    assert {step.prm_score for step in result.best_chain.steps} == {0.9}


def test_the_command(endpoint, tmp_path):
    endpoint.replies = [fenced(WRONG), fenced(RIGHT)]
    command = "solve", STUB, "--domain", "code", "--base-url", endpoint.url, "--model", "m", "--algorithm", "best_of_n"
    assert f"{RIGHT}\nIt passes the visible tests." in hermes(*command, "--budget", "2").stdout
    asked = len(endpoint.requests)
    refused = hermes(*command, env=os.environ | {"HERMES_BWRAP": str(tmp_path / "none")})
    assert (refused.returncode, len(endpoint.requests)) == (2, asked) and "without a sandbox" in refused.stderr


def test_an_unknown_domain():
    with pytest.raises(HermesError, match="math or code"):
        HermesEngine(domain="poetry")
