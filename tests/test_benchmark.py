"""`hermes benchmark` and `hermes scaling-curve`, against a scripted endpoint."""

import csv
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from conftest import calls_the_tool
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from hermes_agent import HermesEngine, HermesError, ModelConfig, SearchConfig
from hermes_agent.bench import BenchmarkConfig, Problem, methods_of, run_benchmark
from hermes_agent.bench.intervals import accuracy_interval, paired_difference
from hermes_agent.bench.sheets import cell
from hermes_agent.cli import app
from hermes_agent.report.benchmark import benchmark_page, benchmark_view, plot
from hermes_agent.verify.results import StepResult, Verdict

REPLIES = {
    "half": r"1 / 2 = 0.5, so \boxed{\frac{\sqrt{4}}{4}}",
    "length": "The answer is 5 km.",
    "riddle": "I cannot tell.",
    "shape": r"\boxed{\text{a round figure}}",
    "refused": 400,
}
ROWS = [
    {"id": "a", "problem": "half", "answer": 0.5},
    {"problem": "length", "answer": r"5 \text{ cm}"},
    {"problem": "riddle", "answer": "1"},
]
LENGTHS = [Problem("length", "5", id) for id in "abc"]


@pytest.fixture
def served(endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    endpoint.replies = [lambda body: REPLIES[body["messages"][-1]["content"]]]
    return endpoint


@pytest.fixture
def engine(served):
    return HermesEngine(ModelConfig(model_path="m", base_url=served.url), verifier=None)


def dataset(rows, name="data.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def rows_in(file="out/results.jsonl"):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def sheet(file):
    with open(file, newline="") as lines:
        return list(csv.DictReader(lines))


def command(endpoint, name, *options):
    model = ["--base-url", endpoint.url, "--model", "m", "--no-lean", "--output", "out"]
    return CliRunner().invoke(app, [name, *model, *options], catch_exceptions=False)


def benchmark(endpoint, rows, *options):
    return command(endpoint, "benchmark", "--dataset", dataset(rows), *options)


def test_rows_tables_and_sheets(served):
    options = "--algorithms", "greedy, majority", "--budget", "3", "--price", "1000,2000", "--html", "out/page.html"
    run = benchmark(served, ROWS, *options)
    rows, lines = rows_in(), [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert run.exit_code == 0, run.stderr
    assert [(row["algorithm"], row["id"], row["correct"], row["error"]) for row in rows] == [
        (algorithm, id, id == "a", None) for algorithm in ("greedy", "majority") for id in ("a", 1, 2)
    ]
    assert [(row["answer"], row["format"]) for row in rows[1:3]] == [("5", 2), (None, 2)]
    assert sum(row["completion_tokens"] for row in rows) == 7 * len(served.requests) == 7 * 12
    assert "majority 33.3% 6.1 to 79.2 1 1 1 0 +0.0 (-39.2 to +39.2) 1" in lines
    assert any(line.startswith("majority 30 / 21 0.072000") for line in lines)
    assert [row["correct"] for row in sheet("out/results.csv")] == ["True", "False", "False"] * 2
    summary = sheet("out/summary.csv")[1]
    assert (summary["cost"], json.loads(summary["settings"])["algorithms"]["majority"]["budget"]) == ("0.072", 3)
    assert "6.1\xa0to\xa079.2" in Path("out/page.html").read_text()


def test_a_failed_problem_and_a_broken_row_lose_no_other(served):
    run = benchmark(
        served, [{"problem": "refused", "answer": "1"}, {"problem": "half"}, ROWS[0]], "--algorithms", "cot"
    )
    failed, solved = rows_in()
    assert (run.exit_code, failed["correct"], solved["correct"]) == (2, False, True)
    assert "400" in failed["error"] and "failed on problem 0" in run.stderr and "line 2" in run.stderr
    assert run.stdout.splitlines()[1].split()[5:] == ["1", "0", "0", "1"]


@pytest.mark.parametrize("status", [401, 404])
def test_a_model_that_is_down_stops_the_run_with_one_line(served, status):
    served.replies = [status]
    with pytest.raises(HermesError, match=str(status)):
        benchmark(served, ROWS * 100, "--algorithms", "cot,auto", "--concurrency", "2")
    assert len(served.requests) < 20 and not Path("out/results.jsonl").exists()


def test_a_model_that_goes_down_loses_no_row(served):
    served.replies = [lambda _: "The answer is 1" if len(served.requests) < 3 else 404]
    options = "--algorithms", "cot,vote@1", "--concurrency", "1"
    run = benchmark(served, ROWS[2:] * 50, *options)
    assert (run.exit_code, run.stderr.count("\n"), len(served.requests)) == (2, 1, 2 + 5 * 2)
    assert [row["correct"] for row in rows_in()] == [True] * 2 + [False] * 98
    served.replies = ["The answer is 1"]
    assert "2 rows were kept" in benchmark(served, ROWS[2:] * 50, *options).stderr


def test_one_problem_that_finds_the_model_down_stops_nothing(engine, monkeypatch):
    monkeypatch.setitem(REPLIES, "refused", 404)
    problems, config = [Problem("refused", "1"), LENGTHS[0]] * 6, SearchConfig(budget=1, concurrency=1)
    rows = run_benchmark(engine, [*problems, problems[0]], {"one": config}).rows
    assert [row.correct for row in rows] == [False, True] * 6 + [False] and "stopped" not in rows[-1].error


def test_a_failed_row_has_its_tokens(engine, served):
    served.replies = [""]
    [row] = run_benchmark(engine, LENGTHS[:1], ["cot"]).rows
    assert row.error and row.completion_tokens == 7 * len(served.requests)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--algorithms", "greedy,fastest"], "fastest"),
        (["--algorithms", "mcts@0"], "budget"),
        (["--algorithms", "cot,orm@5"], "needs --outcome-scorer"),
        (["--algorithms", "agent"], "needs Lean"),
        (["--output", "results.jsonl"], "cannot be the folder"),
        (["--output", "."], "is the input"),
        (["--html", "results.jsonl"], "is the input"),
        (["--html", "out/results.csv"], "not overwritten"),
        (["--price", "1"], "IN,OUT"),
        (["--price", "prover=1,nan"], "a price is"),
    ],
)
def test_bad_input_spends_no_token(served, options, cause):
    with pytest.raises(HermesError, match=cause):
        command(served, "benchmark", "--dataset", dataset(ROWS, "results.jsonl"), *options)
    assert (served.requests, rows_in("results.jsonl")) == ([], ROWS)


def test_a_killed_run_goes_on(served):
    released = threading.Event()
    served.replies = [lambda _: (len(served.requests) < 5 or released.wait(120)) and "The answer is 1"]
    file = dataset([{"problem": f"problem {number}", "answer": number} for number in range(8)])
    options = ["--dataset", file, "--algorithms", "cot", "--concurrency", "1"]
    model = ["--base-url", served.url, "--model", "m", "--no-lean", "--output", "out"]
    with subprocess.Popen([Path(sys.executable).with_name("hermes"), "benchmark", *options, *model]) as first:
        try:
            while first.poll() is None and not (len(served.requests) == 5 and len(rows_in()) == 4):
                time.sleep(0.05)
            with pytest.raises(HermesError, match="another run"):
                command(served, "benchmark", *options)
        finally:
            first.kill()
    released.set()
    before = rows_in()
    assert "4 rows were kept" in command(served, "benchmark", *options[:-2]).stderr
    assert [row["id"] for row in rows_in()] == list(range(8)) and rows_in()[:4] == before
    assert len(served.requests) == 5 + 4


@pytest.mark.parametrize(("lines", "more_bytes"), [(0, 0), (0, 9), (1, -1), (1, 0), (2, 40), (3, 0)])
def test_a_file_cut_anywhere_loses_and_doubles_no_row(engine, served, lines, more_bytes):
    run_benchmark(engine, LENGTHS, ["cot"], "out")
    file = Path("out/results.jsonl")
    whole = file.read_bytes()
    file.write_bytes(left := whole[: sum(map(len, whole.splitlines(True)[:lines])) + more_bytes])
    result = run_benchmark(engine, LENGTHS, ["cot"], "out")
    assert [row["id"] for row in rows_in()] == ["a", "b", "c"]
    assert result.resumed == left.count(b"\n") == 6 - len(served.requests)


def test_failures_are_tried_again_and_algorithms_may_be_added(engine, served, monkeypatch):
    problems = [LENGTHS[0], Problem("refused", "2")]
    assert run_benchmark(engine, problems, ["cot"], "out").summaries["cot"].failed == 1
    monkeypatch.setitem(REPLIES, "refused", "The answer is 2")
    assert run_benchmark(engine, problems, ["cot", "vote@2"], "out").resumed == 1
    assert [row["correct"] for row in rows_in()] == [True] * 4


@pytest.mark.parametrize(
    ("options", "change"),
    [
        (["--temperature", "1"], "temperature was null and is 1.0"),
        (["--model", "other"], "generator.name"),
        (["--n", "1"], "problems.count"),
        (["--scorer", "heuristic"], "scorer"),
        (["--algorithms", "vote"], "algorithms.cot is missing"),
    ],
)
def test_other_settings_are_not_mixed_in(served, options, change):
    benchmark(served, ROWS[1:], "--algorithms", "cot")
    before = rows_in()
    with pytest.raises(HermesError, match=change):
        benchmark(served, ROWS[1:], "--algorithms", "cot", *options)
    assert (rows_in(), len(served.requests)) == (before, 2)
    assert "results.1.jsonl" in benchmark(served, ROWS[1:], "--algorithms", "cot", *options, "--restart").stderr
    assert rows_in("out/results.1.jsonl") == before and Path("out/results.1.settings.json").exists()


def test_files_of_another_origin_are_set_aside(engine):
    for name in ("results.jsonl", "summary.csv"):
        Path(name).write_text("mine")
    assert run_benchmark(engine, LENGTHS, ["cot"], ".").earlier_results == Path("results.1.jsonl")
    assert Path("results.1.jsonl").read_text() == Path("summary.1.csv").read_text() == "mine"


def test_no_key_is_stored(served):
    url = served.url.replace("//", "//user:SECRET@")
    model = ModelConfig(model_path="m", base_url=url, api_key="SECRET", model_args={"extra_body": {"token": "SECRET"}})
    config = BenchmarkConfig(model, outcome_scorer=url.replace("/v1", "/pooling?key=SECRET"))
    result = run_benchmark(
        HermesEngine(model, verifier=None), [*LENGTHS, Problem("refused", "1")], "cot", "out", config=config
    )
    stored = [benchmark_page(result), *(file.read_text() for file in Path("out").iterdir())]
    assert len(stored) >= 5 and not any("SECRET" in text for text in stored)


def test_problems_run_several_at_a_time_under_labels_of_your_own(engine, served):
    together = threading.Barrier(3, timeout=30)
    served.replies = [lambda body: (together.wait(), "The answer is 2")[1]]
    problems = [Problem(f"problem {number}", str(number)) for number in (1, 2, 3)]
    result = run_benchmark(engine, problems, {"one chain": SearchConfig(algorithm="greedy")})
    assert [(row.id, row.correct) for row in result.rows] == [(0, False), (1, True), (2, False)]
    assert result.summaries["one chain"].accuracy == 1 / 3


class Likes:
    def __init__(self, word, scores_outcomes):
        self.word, self.scores_outcomes = word, scores_outcomes

    def score(self, problem, steps):
        return [0.9 if self.word in step else 0.1 for step in steps]


def test_the_rows_of_the_papers_table(served, tool):
    [agent] = calls_the_tool("6 * 7 = 41")
    samples = iter([f"The answer is {answer}" for answer in [1, *[2, 2, 2, 3, 4] * 3]])

    def reply(body):
        said = agent(body) if "tools" in body else next(samples)
        return "The answer is 42" if "INCORRECT" in said else said

    served.replies = [reply]
    engine = HermesEngine(ModelConfig(model_path="m", base_url=served.url), Likes("4", False), tool)
    result = run_benchmark(engine, [Problem("6 * 7?", "42")], "paper", config=BenchmarkConfig(None, Likes("3", True)))
    assert [(row.algorithm, row.answer, row.completion_tokens // 7) for row in result.rows] == [
        ("cot", "1", 1),
        ("vote@5", "2", 5),
        ("orm@5", "3", 5),
        ("prm@5", "4", 5),
        ("agent@1", "42", 2),
        ("agent@5", "42", 10),
    ]


def test_an_agent_is_held_to_its_limits_and_may_fail(served, tool):
    [agent] = calls_the_tool("6 * 7 = 42")
    served.replies = [
        lambda body: 400 if body["messages"][1]["content"] == "refused" else agent({"messages": body["messages"][:1]})
    ]
    engine = HermesEngine(ModelConfig(model_path="m", base_url=served.url, api_key="SECRET"), verifier=tool)
    methods = methods_of(["agent@2"], SearchConfig(call_limit=3))
    endless, refused = run_benchmark(engine, [Problem("6 * 7?", "42"), Problem("refused", "1")], methods).rows
    assert (endless.answer, endless.stopped_by, endless.completion_tokens) == (None, "calls", 21)
    assert "400" in refused.error and "SECRET" not in refused.error


def test_the_checkers_tokens_are_counted_apart(served):
    class Translating:
        async def acheck(self, steps):
            return [
                StepResult(step.text, Verdict.UNDECIDED, [], prompt_tokens=5, completion_tokens=3) for step in steps
            ]

    served.replies = [lambda body: "Yes" if "step to check" in body["messages"][0]["content"] else "The answer is 5"]
    engine = HermesEngine(ModelConfig(model_path="m", base_url=served.url), "judge", Translating())
    tokens = run_benchmark(engine, LENGTHS, ["best_of_n@1"]).summaries["best_of_n@1"].tokens
    assert tokens == {"generator": (10, 7), "scorer": (10, 7), "checker": (5, 3), "judge": (0, 0)}


def test_a_judge_gets_only_what_cannot_be_compared(served):
    [solver], verdicts = served.replies, {"a circle": "Yes", "a square": "No", "a star": "Hmm"}
    served.replies = [
        lambda body: (
            verdicts[json.loads(body["messages"][-1]["content"])["earlier_steps"][0]]
            if body["model"] == "judge"
            else solver(body)
        )
    ]
    rows = [*({"problem": "shape", "answer": answer} for answer in verdicts), *ROWS[1:]]
    run = benchmark(served, rows, "--algorithms", "cot", "--judge", "judge")
    assert [
        (row["correct"], row["judged"], bool(row["error"]), row["judge_completion_tokens"]) for row in rows_in()
    ] == [
        (True, True, False, 7),
        (False, True, False, 7),
        (False, False, True, 7),
        *[(False, False, False, 0)] * 2,
    ]
    assert "right by judge" in run.stdout


def test_a_judge_with_a_config_does_not_get_the_generators_key(served, monkeypatch):
    monkeypatch.setenv("KEY", "SECRET")
    served.replies = [REPLIES["shape"], "Yes"]
    Path("judge.py").write_text(f"model_path = 'judge'\nbase_url = {served.url!r}")
    options = "--algorithms", "cot", "--judge", "judge.py", "--api-key-env", "KEY"
    benchmark(served, [{"problem": "shape", "answer": "a circle"}], *options)
    assert [headers.get("authorization") for headers in served.headers] == ["Bearer SECRET", None]


def test_programs_are_graded_by_hidden_tests(served):
    served.replies = ["```python\ndef double(x):\n    return x + 2\n```"]
    tests = [["assert double(2) == 4", f"assert double(3) == {value}"] for value in (5, 6)]
    benchmark(
        served, [{"task_id": 7, "text": "Double.", "test_list": each} for each in tests], "--algorithms", "greedy"
    )
    assert [(row["id"], row["correct"], bool(row["detail"])) for row in rows_in()] == [
        (7, True, False),
        (7, False, True),
    ]
    assert "double(3)" not in json.dumps(served.requests)


def test_a_scaling_curve(served):
    options = "--algorithms", "cot,vote", "--budgets", "1,4", "--problem", "length", "--answer", "5", "--repeats", "2"
    assert command(served, "scaling-curve", *options).exit_code == 0
    assert [(row["algorithm"], row["completion_tokens"]) for row in rows_in()[::2]] == [
        ("cot", 7),
        ("vote@1", 7),
        ("vote@4", 28),
    ]
    assert Path("out/scaling-curve.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(HermesError, match="--answer"):
        command(served, "scaling-curve", "--problem", "length")


def test_a_curve_joins_the_budgets_of_an_algorithm(engine):
    [axes] = plot(run_benchmark(engine, [LENGTHS[0], Problem("length", "6")], ["vote@3", "cot", "vote@2"])).axes
    curves = {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
    assert curves == {"cot": [[7, 0.5]], "vote": [[14, 0.5], [21, 0.5]]}


def test_text_stays_text(engine, served, capsys):
    from rich.console import Console

    text = "=<script>[/bold]$\\x$\x1b[2J\ud800"
    served.replies = [f"{text}\n\nThe answer is <b>1</b>"]
    result = run_benchmark(engine, [Problem("p", text, text)], {text[:-5]: SearchConfig(budget=1)}, "out")
    Console(width=200).print(benchmark_view(result))
    [row], page = sheet("out/results.csv"), benchmark_page(result, text)
    assert all(row[name].startswith("'=<script>") for name in ("id", "algorithm", "reference", "solution"))
    assert "<script" not in page and "<b>1" not in page and "\x1b" not in page + str(row)
    assert "[/bold]" in capsys.readouterr().out and rows_in()[0]["id"] == text


@given(st.text("=+-@\t\r\n 1A("))
def test_no_cell_is_a_formula(text):
    shown = cell(text)
    assert not shown.lstrip().startswith(tuple("=+-@")) or float(shown) < 0


def test_intervals_match_known_values():
    # Wilson's and Agresti and Min's formulas, and the binomial tail of 8 against 2.
    assert accuracy_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    difference = paired_difference([True] * 8 + [False] * 90, [False] * 8 + [True] * 2 + [False] * 88)
    assert difference == pytest.approx((6 / 98, -0.0039, 0.1239, 112 / 1024), abs=1e-4)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_a_difference_lies_in_its_interval_and_is_antisymmetric(pairs):
    ours, theirs = zip(*pairs, strict=True)
    mean, low, high, p_value = paired_difference(ours, theirs)
    assert -1 <= low <= mean <= high <= 1 and low < high
    assert paired_difference(theirs, ours) == pytest.approx((-mean, -high, -low, p_value))
