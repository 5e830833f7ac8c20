"""Input files as people and spreadsheets save them."""

import csv
import gzip
import io
import json

import pytest
from conftest import hermes
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent import HermesError, Solution, load_solutions
from hermes_agent.tasks import tables
from hermes_agent.tasks.problems import load_problems
from hermes_agent.tasks.solutions import read_solutions

ROWS = [
    {"id": "a", "problem": 'Let x = 2; is "3x" even, or odd?', "solution": "So 3x = 6.\n\nIt is even.", "label": -1},
    {"id": "b", "problem": "Add.", "solution": "1 + 1 = 3", "label": 0},
]
CLEAN = [Solution(row["solution"].split("\n\n"), row["problem"], row["id"], row["label"]) for row in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def sheet(rows=ROWS, separator=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=separator, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read(content, name):
    return list(read_solutions(io.BytesIO(content.encode() if isinstance(content, str) else content), name))


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.jsonl", "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n")),
        ("a.jsonl", LINES.replace("\n", "\r")),
        ("a.jsonl", LINES.replace("\n", "\n\ufeff")),
        ("a.jsonl", LINES.replace('"problem"', '"Question"').replace('"solution"', '"Model Response"')),
        ("a.jsonl", json.dumps(ROWS)),
        ("a.jsonl", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.JSON", json.dumps({"data": ROWS}, indent=2)),
        ("a.json", json.dumps({"prompt": "Solve this.", "label": "week 3", "output": ROWS}, indent=2)),
        ("a.json", LINES),
        ("a.txt", LINES),
        ("a.csv", sheet()),
        ("a.csv", "\ufeffsep=;\n" + sheet(separator=";")),
        ("a.csv", sheet(separator="\t")),
        ("a.csv", 'Solutions, week 3,,\n"Problem",,,\n,,,\n\n' + sheet() + ",,,\n\n"),
        ("a.csv", sheet().replace("id,problem,solution,label", "ID, Question ,RESPONSE,Label")),
        ("a.csv", sheet(ROWS[:1]) + sheet(ROWS[1:])),
        ("a.csv", sheet().replace(",-1", ",−1.0")),
    ],
)
def test_the_same_rows_however_they_are_saved(name, content, is_piped):
    assert read(content, "standard input" if is_piped else name) == CLEAN


@pytest.mark.parametrize("cell", ['["a = 1", "b = 2"]', "['a = 1', 'b = 2']", "['a = 1'\n 'b = 2']", "a = 1\nb = 2"])
def test_steps_in_a_cell(cell):
    assert read(sheet([{"steps": cell}]), "a.csv") == [Solution(["a = 1", "b = 2"], id=0)]


@pytest.mark.parametrize(
    "row",
    [
        {"question": "p", "answer": "1 + 1 = 2"},
        {"prompt": "p", "completions": ["1 + 1 = 2"], "answer": "2"},
        {"problem": "p", "solution": "1 + 1 = 2", "response": "3", "input": 5},
        {"problem": "p", "solution": "1 + 1 = 2", "examples": ROWS},
        {"messages": [{"role": "user", "content": "p"}, {"role": "assistant", "content": "1 + 1 = 2"}]},
    ],
)
def test_other_names(row):
    assert read(json.dumps(row), "a.jsonl") == read(json.dumps(row), "a.json") == [Solution(["1 + 1 = 2"], "p", 0)]


@pytest.mark.parametrize(
    ("text", "problem", "steps"),
    [
        ("\ufeffa = 1\r\n\r\nb = 2\r\n", "", ["a = 1", "b = 2"]),
        ("{1, 2} has 2 elements.", "", ["{1, 2} has 2 elements."]),
        ("Solution\na = 1", "", ["Solution", "a = 1"]),
        ("# Week 1\n## Problem\nFind a.\n## Solution\na = 1\n\nAnswer: 1", "Find a.", ["a = 1", "Answer: 1"]),
        ("**Question:** Find a.\n**Answer:** a = 1", "Find a.", ["a = 1"]),
        ("Q: Find a.\n\n2 + 2 = 5\n\nAnswer: a = 5", "", ["Q: Find a.", "2 + 2 = 5", "Answer: a = 5"]),
    ],
)
def test_one_solution_as_text(text, problem, steps):
    assert read(text, "a.md") == read(text, "standard input") == [Solution(steps, problem, 0)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", LINES.encode("utf-16"), "not UTF-8"),
        ("a.xlsx", b"PK\3\4", "save it as CSV"),
        ("a.md", b"fine\ncaf\xe9", "line 2 is not UTF-8"),
        ("a.csv", b"a,b\n1,2", "no heading"),
        ("a.csv", b"solution,Solution\n1,2", "two columns named `solution`"),
        ("a.csv", b'title\nproblem,solution\n"a\nb",c\n"d"e,f', "line 5: a quotation mark"),
        ("a.csv", b"problem,solution,\na,1,200", "line 2: the row has more cells"),
        ("a.jsonl", rb'{"solution": "\sqrt{4} = 2"}', "a backslash must be doubled"),
        ("a.jsonl", b'{"problem": "p", "answer": "18"}', "needs `steps`"),
    ],
)
def test_the_cause_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HermesError, match=cause):
        list(load_solutions(tmp_path / name))


def test_a_decimal_comma_is_not_guessed(tmp_path):
    (tmp_path / "a.csv").write_text("question;response\nHalf of 5?;2,5")
    with pytest.raises(HermesError, match="line 2: the comma in the answer 2,5 is ambiguous"):
        load_problems(tmp_path / "a.csv")


def test_limits(monkeypatch):
    monkeypatch.setattr(tables, "MAX_LINE", 200)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 500)
    long, after = read(json.dumps({"solution": "1" * 500}) + '\n{"steps": []}\nx', "a.jsonl")[:2]
    assert str(long) == "line 1: the row is longer than 200 characters" and after == Solution([], id=1)
    with pytest.raises(HermesError, match="longer than 500"):
        read("1 = 1\n" * 100, "a.txt")


@given(st.lists(st.text("ab ,;|\t\"'\n=é", max_size=12).map("x{}y".format), min_size=1), st.sampled_from(",;\t|"))
def test_a_sheet_gives_back_what_was_written(texts, separator):
    rows = [{"problem": text, "steps": json.dumps(texts)} for text in texts]
    assert read(sheet(rows, separator), "a.csv") == [Solution(texts, text, at) for at, text in enumerate(texts)]


def test_check_takes_text_from_standard_input():
    run = hermes("check", "--problem", "Let x = 2.", input="So 3x = 6.\nThen 4x = 9.\n")
    assert run.returncode == 1 and json.loads(run.stdout)["first_error"] == 1


def test_the_rows_before_a_fault_of_the_file_are_kept(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINES.encode() * 200)[:-9])
    run = hermes("check", tmp_path / "a.jsonl.gz")
    assert run.returncode == 2 and "ended before" in run.stderr and len(run.stdout.splitlines()) > 300
