"""Data sets from files, and by name from a mock of the hub."""

import csv
import functools
import gzip
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent import HermesError
from hermes_agent.bench import Problem, load_problems, sample_problems
from hermes_agent.tasks.datasets import SOURCES

ROWS = [{"problem": 'Say "é",\nplease', "answer": "007"}, {"problem": "b", "answer": "1,200"}]
CODE = {"task_id": 11, "text": "Double.", "test_list": ["assert double(2) == 4", "assert double(3) == 6"]}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(write(path.with_suffix(""), rows).read_bytes()))
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="," if path.suffix == ".csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)
    else:
        path.write_text(json.dumps(rows, indent=1) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("zipped", ["", ".gz"])
@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".parquet"])
def test_every_format(tmp_path, suffix, zipped):
    file = tmp_path / f"d{suffix}{zipped}"
    assert load_problems(write(file, ROWS)) == [(row["problem"], row["answer"], at) for at, row in enumerate(ROWS)]
    assert list(load_problems(write(file, [CODE]))[0].answer.tests.cases) == CODE["test_list"]


@pytest.mark.parametrize("text", [json.dumps({"name": "x", "data": ROWS}), "\n".join(map(json.dumps, ROWS))])
def test_other_files_named_json(tmp_path, text):
    (tmp_path / "d.json").write_text(text)
    assert [problem.answer for problem in load_problems(tmp_path / "d.json")] == ["007", "1,200"]


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"question": "p", "answer": "2 * 600 = <<2*600=1200>>1200\n#### 1,200"}, "1,200"),
        ({"problem": "p", "solution": r"So \boxed{3}", "answer": "2"}, "2"),
        ({"prompt": "p", "solution": r"$\boxed{\frac12}$."}, r"\frac12"),
        ({"prompt": "p", "solution": "We add them. The answer is 12."}, "12"),
        ({"prompt": "p", "solution": r"2\sin x + 1"}, r"2\sin x + 1"),
        ({"Problem": "p", "Answer": 1e-07}, "0.0000001"),
        ({"question": "p", "ground_truth": "x = 1"}, "x = 1"),
        ({"question": "p", "answer": None, "final_answer": ["1", 2]}, "1, 2"),
    ],
)
def test_the_fields_of_a_row(tmp_path, row, answer):
    assert load_problems(write(tmp_path / "d.jsonl", [row])) == [("p", answer, 0)]


def test_labelled_solutions_give_the_answers_of_the_right_ones(tmp_path):
    rows = [{"problem": "p", "steps": [f"The answer is {label + 2}"], "label": label} for label in (0, -1)]
    notes = []
    assert load_problems(write(tmp_path / "d.jsonl", rows), on_note=notes.append) == [("p", "1", 1)]
    assert "left out" in notes[0]


def test_the_whole_of_mbpp_stands_for_its_test_tasks(tmp_path):
    problems = load_problems(write(tmp_path / "d.jsonl", [CODE | {"task_id": id} for id in range(1, 975)]))
    assert [problem.id for problem in problems] == list(range(11, 511))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.jsonl", b"", "has no problems"),
        ("d.jsonl", b'{"problem": "a", "answer": NaN}', "line 1: the row needs"),
        ("d.jsonl", b'\n{"problem": " ", "answer": "1"}', "line 2: the problem or its answer is empty"),
        ("d.jsonl", b'{"problem": "a", "tests": ["assert ("]}', "line 1: a test is"),
        ("d.jsonl.gz", b"plain", "Not a gzipped file"),
        ("d.jsonl.gz", gzip.compress(b"{}" * 100, mtime=0)[:-9], "ended before"),
        ("d.json", b"[1]", "row 1: the row is not a JSON object"),
        ("d.json", b"[\n{", "not JSON"),
        ("d.csv", b"problem,answer\na,1\nb,1,200", "line 3: the row has more cells"),
        ("d.csv", b'problem,answer\n"a,1\nb,2', "unexpected end"),
        ("d.csv", b"problem,answer\n\xff,1", "not UTF-8"),
        ("d.parquet", b"not Parquet at all", "Parquet"),
    ],
)
def test_a_bad_data_set_names_its_fault(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HermesError, match=cause):
        load_problems(tmp_path / name)


@given(st.integers(1, 40), st.integers())
def test_a_larger_sample_holds_the_smaller(count, seed):
    problems = [Problem(str(at), "1") for at in range(30)]
    smaller, larger = ([one.id for one in sample_problems(problems, size, seed)] for size in (count, count + 1))
    assert len(smaller) == min(count, 30) and set(smaller) <= set(larger) and larger == sorted(set(larger))


def test_the_seed_picks_the_sample():
    problems = [Problem(str(at), "1") for at in range(100)]
    assert sample_problems(problems, 5, 1) == sample_problems(problems, 5, 1) != sample_problems(problems, 5, 2)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setenv("HERMES_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name, source in SOURCES.items():  # so that none leaves the mock
        monkeypatch.setitem(SOURCES, name, source._replace(url=urlsplit(source.url).path))
    yield url
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", SOURCES)
def test_a_name_is_downloaded_once(hub, tmp_path, name):
    file = tmp_path / SOURCES[name].url[1:]
    if SOURCES[name].is_listing:
        write(tmp_path / "0.parquet", ROWS)
        write(file, [{"default": {"train": [f"{hub}/0.parquet"]}}])
    else:
        write(file, ROWS)
    assert len(load_problems(name)) == 2
    file.unlink()
    assert len(load_problems(name.upper().replace("5", "-5"))) == 2


def test_a_failed_download_leaves_nothing(hub, tmp_path):
    with pytest.raises(HermesError, match=r"cannot download math500 \(HTTP 404\)"):
        load_problems("math500")
    write(tmp_path / SOURCES["math500"].url[1:], ["a page, and no rows"])
    with pytest.raises(HermesError, match="not a data set"):
        load_problems("math500")
    assert not list(tmp_path.glob("cache/*/*"))
    with pytest.raises(HermesError, match="none of the data sets gsm8k"):
        load_problems("math501")
