import json
import pickle
import re
from functools import partial
from random import Random

import pytest
from conftest import hermes
from hypothesis import given
from hypothesis import strategies as st
from streaming import Says, StreamingEndpoint

from hermes_agent import HermesError, ModelConfig, SearchConfig
from hermes_agent.training import (
    Row,
    in_threads,
    labelled_rows,
    lean_rows,
    make_data,
    outcome_rows,
    read_items,
    read_rows,
    rollout_rows,
    split_file,
    synthetic_rows,
)
from hermes_agent.training.calculations import calculations
from hermes_agent.training.mistakes import KINDS
from hermes_agent.training.refutations import verdicts

SIX_SEVENS = {"problem": "What is 6 times 7, less 2?", "answer": 40}


def shop(number):
    random = Random(number)
    boxes, each, gift, price = random.sample(range(3, 40), 4)
    pens, total = boxes * each, boxes * each + gift
    return {
        "question": f"Shop {number} has {boxes} boxes of {each} pens, and gets {gift} more. A pen sells for ${price}.",
        "answer": f"The boxes hold {boxes} boxes * {each} pens/box = <<{boxes}*{each}={pens}>>{pens} pens.\n"
        f"With the gift there are {pens}+{gift} = {total} pens.\n"
        f"The {total} pens fetch {total} * {price} = {total * price:,} dollars.\n#### {total * price}",
    }


def write(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("She has 3 bags, so 3 hours * $5/hour = $15 in all.", [15]),
        (r"\[ (2 + 3) \times 4 = 20 \] and 20 \div 5 = \boxed{4}", [20, 4]),
        ("20% * 1,500 = 300 and 10% + 5% = 15%", [300, 15]),
        ("2 wheels * 10ml = 20ml", [20]),
        ("2 + 2 = 5, x = 4, 3 * 2 = 6x and 1 + 2 = 3 + 0", []),
    ],
)
def test_only_true_calculations_are_found(text, results):
    assert [each.result.value for each in calculations(text)] == results


@given(st.text("0123456789 +-*/x=().,%$\\\n", max_size=60), st.booleans())
def test_any_text_gives_rows_or_a_reason(text, restyle):
    try:
        rows = synthetic_rows({"problem": "2 3", "steps": [text, "4 * 5 = 20", "20"]}, 0, 1, 4, restyle=restyle)
    except HermesError as error:
        assert "no calculation" in str(error)
    else:
        assert all(row.first_error >= 0 for row in rows)


@pytest.mark.parametrize("kind", KINDS)
def test_an_error_is_carried_through_and_only_a_slip_is_false_arithmetic(kind, tool):
    for item in map(shop, range(4)):
        [right], rows = synthetic_rows(item, error_rate=0), synthetic_rows(item, error_rate=1, versions=3, kinds=[kind])
        for row in rows:
            at = row.first_error
            assert row.labels == [True] * at + [False] * (len(row.labels) - at)
            assert set(row.completions[:at]) <= set(right.completions) and row.completions[at] not in right.completions
            assert len(row.completions) == len(right.completions) - (kind == "skip")
            answer = row.completions[-1].removeprefix("The answer is ").rstrip(".")
            assert row.completions[-1] != right.completions[-1] and answer in row.completions[-2].replace(",", "")
            found = verdicts(row.prompt, row.completions, tool)
            assert [step for step, verdict in enumerate(found) if verdict == "incorrect"] == [at] * (kind == "slip")


@given(st.integers(0, 10_000), st.booleans())
def test_wrong_versions_have_the_words_of_the_right_one(number, restyle):
    def words(row):
        return re.findall(r"[A-Za-z]{2,}", re.sub(r"\\times|\\div", "", " ".join(row.completions)))

    rows = synthetic_rows(shop(number), 1, 0.5, 8, ["slip", "operation", "quantity"], restyle)
    assert all(words(row) == words(rows[0]) for row in rows)
    assert not any(re.search(r"\d\.\d", step) for row in rows for step in row.completions)
    assert not any("<<" in step or "####" in step for row in rows for step in row.completions)


def test_the_command_is_seeded_and_resumes(tmp_path):
    source, whole, pieces = write(tmp_path / "in.jsonl", map(shop, range(300))), tmp_path / "a", tmp_path / "b"
    assert hermes("data", "synthetic", source, "--output", whole).returncode == 0
    assert 0.22 < sum(row.first_error >= 0 for row in read_rows(whole)) / 300 < 0.38
    assert hermes("data", "synthetic", source, "--output", pieces, "--limit", "100").returncode == 0
    pieces.write_text(pieces.read_text() + '{"prompt": "cut off')
    assert "100 of the input's rows were done" in hermes("data", "synthetic", source, "--output", pieces).stdout
    refused = hermes("data", "synthetic", source, "--output", pieces, "--seed", "1")
    assert refused.returncode == 2 and "--overwrite" in refused.stderr
    assert pieces.read_bytes() == whole.read_bytes()
    assert hermes("data", "convert", source, "--output", source, "--overwrite").returncode == 2
    assert synthetic_rows(shop(0), 0, 1, 3) != synthetic_rows(shop(0), 1, 1, 3)


def test_a_run_keeps_what_is_not_its_own(tmp_path):
    output, items = tmp_path / "rows.jsonl", [shop(0), shop(1)]
    output.write_text("mine")
    with pytest.raises(HermesError, match="--overwrite"):
        make_data(synthetic_rows, items, output)
    with pytest.raises(HermesError, match="kinds of error"):
        make_data(partial(synthetic_rows, kinds=["typo"]), items * 5, output, overwrite=True)
    assert output.read_text() == "mine"
    make_data(synthetic_rows, items, output, overwrite=True)
    with pytest.raises(HermesError, match="other input"):
        make_data(synthetic_rows, items[::-1], output)
    assert len(read_rows(output)) == 2
    output.write_text(output.read_text()[:-9])
    with pytest.raises(HermesError, match="has been changed"):
        make_data(synthetic_rows, items, output)


def test_only_the_failed_items_are_tried_again(tmp_path):
    def make(item):
        if item["n"] in failing:
            raise HermesError("down")
        return [Row(str(item["n"]), ["step"], [True])]

    items, output, failing = [{"n": n} for n in range(20)], tmp_path / "rows.jsonl", {3, 11}
    assert make_data(make, items, output, mapper=in_threads(3)).faults == {"down": 2}
    failing = set()
    assert make_data(make, items, output).items == 2
    assert sorted(int(row.prompt) for row in read_rows(output)) == list(range(20))


def test_a_problem_is_on_one_side_of_a_split(tmp_path):
    rows = [Row(spelling.format(n), ["step"], [True]) for n in range(200) for spelling in ("Sum {}", " sum  {}\n")]
    source, sides = write(tmp_path / "rows", map(Row.to_json, rows)), (tmp_path / "train", tmp_path / "validation")
    kept, held_out = split_file(source, *sides, share=0.25)
    assert kept + held_out == 400 and 60 < held_out < 140
    assert not set.intersection(*({row.problem_key for row in read_rows(side)} for side in sides))
    with pytest.raises(HermesError, match="--overwrite"):
        split_file(source, *sides)


@given(st.lists(st.sampled_from([True, False, None]), min_size=1))
def test_rows_are_booleans_on_disk_and_keep_their_neutral_steps(labels):
    row = Row("p", ["s"] * len(labels), labels)
    assert labelled_rows(row.to_json()) == [row] and set(map(type, row.to_json()["labels"])) == {bool}


def test_prm800k():
    def step(*rated, chosen=None, human=None):
        completions = [{"text": text, "rating": rating, "flagged": None} for text, rating in rated]
        return {"completions": completions, "chosen_completion": chosen, "human_completion": human}

    def read(*steps, reason="found_error"):
        item = {"question": {"problem": "p"}, "label": {"steps": steps, "finish_reason": reason}}
        return [(row.completions, row.labels) for row in labelled_rows(item)]

    first = step(("a", 0), ("unrated", None), chosen=0)
    assert read(first, step(("b", -1), ("c", 1))) == [(["a", "b"], [None, False]), (["a", "c"], [None, True])]
    mended = step(("b", -1), human={"text": "h", "rating": None})
    assert read(mended, step()) == [(["h"], [True]), (["b"], [False])]
    assert read(first, reason="bad_problem") == []


def test_math_shepherd_with_tags_in_the_problem():
    text = "Count ки and {} twice. Step 1: 2 + 2 = 4 {}\nStep 2: 4 - 1 = 2 +\nThe answer is: 2 {}"
    [row] = labelled_rows({"input": text.format(*["ки"] * 3), "label": text.format("+", "+", "-")})
    assert row == Row("Count ки and ки twice.", ["2 + 2 = 4", "4 - 1 = 2 +\nThe answer is: 2"], [True, False])
    [row] = labelled_rows({"input": "What is 2 + 2? It is 4. ки", "label": "What is 2 + 2? It is 4. +"})
    assert (row.prompt, row.completions) == ("What is 2 + 2?", ["It is 4."])


def test_lean_labels_and_corrects(tool):
    steps = ["We start.", "6 * 7 = 42", "42 - 2 = 41", "41 + 1 = 42"]
    assert lean_rows({"problem": "", "steps": steps}, tool)[0].labels == [None, True, False, False]
    labelled = {"prompt": "", "completions": steps, "labels": [True, False, True, True]}
    assert lean_rows(labelled, tool)[0].labels == [True, False, False, True]


def test_outcomes():
    right, lucky = "6 * 7 = 42\n\nThe answer is: 40", "6 * 7 = 43\n\nThe answer is: 40"
    replies = right, right, lucky, "6 + 7 = 13\n\nThe answer is: 11", Says("6 * 7", finish_reason="length")
    with StreamingEndpoint(*replies) as server:
        generator = ModelConfig(model_path="m", base_url=server.url)
        make = pickle.loads(pickle.dumps(partial(outcome_rows, generator=generator, config=SearchConfig(budget=5))))
        labels = [(row.completions[0], row.labels) for row in make(SIX_SEVENS)]
        first = len(server.requests)
        make(SIX_SEVENS)
    assert sorted(labels) == [("6 * 7 = 42", [True] * 2), ("6 * 7 = 43", [False, True]), ("6 + 7 = 13", [False] * 2)]
    seeds = [request["seed"] for request in server.requests]
    assert len(set(seeds[:first])) == first and min(seeds[:first]) == min(seeds[first:])


def continues(body):
    written = body["messages"][-1]["content"] if body["messages"][-1]["role"] == "assistant" else ""
    if not written:
        return "6 * 7 = 42\n\n42 + 2 = 44\n\nThe answer is: 44"
    return f"The answer is: {44 if '44' in written or body['seed'] % 3 else 40}"


@pytest.mark.parametrize(("share", "labels"), [(0, [True, False, False]), (0.5, [False] * 3)])
def test_rollouts(share, labels):
    with StreamingEndpoint(continues) as server:
        generator = ModelConfig(model_path="m", base_url=server.url, model_args={"can_continue": True})
        [row] = rollout_rows(SIX_SEVENS, generator, SearchConfig(budget=6), lean=False, min_share=share)
    assert row.labels == labels and len(server.requests) < 1 + 2 * 6


def test_a_failed_request_gives_no_label(tmp_path):
    source = write(tmp_path / "in", [SIX_SEVENS | {"steps": ["6 * 7 = 42", "The answer is: 40"]}])
    with StreamingEndpoint(401) as server:
        run = hermes("data", "rollout", source, "--output", tmp_path / "out", "--model", "m", "--base-url", server.url)
    assert run.returncode == 2 and "401" in run.stderr and not (tmp_path / "out").exists()


def test_other_names_and_formats_give_the_same_rows(tmp_path):
    item = shop(0)
    sheet = tmp_path / "in.csv"
    sheet.write_text(f'\ufeffQuery;Response\r\n"{item["question"]}";"{item["answer"]}"\r\n', newline="")
    assert [synthetic_rows(each) for each in read_items(sheet)] == [synthetic_rows(item)]


def test_a_file_that_gives_no_rows_is_refused_with_the_cause(tmp_path):
    run = hermes("data", "synthetic", write(tmp_path / "in", [{"task": "1 + 1"}]), "--output", tmp_path / "out")
    assert run.returncode == 2 and "first row 1: the row needs `problem` (text), and has task" in run.stderr


def test_the_sampling_commands_list_only_the_options_that_they_take():
    shown = hermes("data", "rollout", "--help").stdout
    assert "--budget" in shown and not any(name in shown for name in ("--scorer", "--prune", "--token-limit"))


def test_the_code_command(tmp_path):
    task = {
        "text": "Add two numbers.",
        "code": "def add(a, b):\n    return a + b",
        "test_list": ["assert add(2, 3) == 5"],
    }
    source = write(tmp_path / "in", [task | {"task_id": 11}, task | {"task_id": 601}])
    run = hermes("data", "code", source, "--output", tmp_path / "out", "--mutants", "2")
    assert run.returncode == 0, run.stderr
    right, *mutants = read_rows(tmp_path / "out")
    assert all(right.labels) and len(mutants) == 2 and any(row.first_error >= 0 for row in mutants)
