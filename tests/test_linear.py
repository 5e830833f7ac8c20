"""The scorer that has no language model."""

import json
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent import HermesError
from hermes_agent.scoring import load_scorer
from hermes_agent.scoring.cues import step_cues
from hermes_agent.training import Row, TrainingConfig, calibrate, synthetic_rows, train

LINEAR = TrainingConfig(base_model="linear", loss_at="to-first-error")
PENS = "A shop has 7 boxes of 13 pens each. It gets 5 more pens. How many pens has it?"
TEXT = st.text("0123456789 +-*/x=().,%$\\\n{}", max_size=40) | st.sampled_from(["7 * 13 = 91", "half 0%", "\\boxed{5}"])


def rows(numbers):
    def item(number):
        boxes, each, gift = Random(number).sample(range(3, 90), 3)
        pens, total = boxes * each, boxes * each + gift
        return {
            "problem": f"A shop has {boxes} boxes of {each} pens each. It gets {gift} more pens. How many pens has it?",
            "steps": [
                f"{boxes} * {each} = {pens}",
                f"{pens} + {gift} = {total}",
                f"The answer is {total}.",
            ],
        }

    return [row for number in numbers for row in synthetic_rows(item(number), 0, 0.5, 4, ["operation", "quantity"])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(rows(range(150)), tmp_path_factory.mktemp("linear"), LINEAR).folder


def test_it_finds_the_wrong_calculation_in_a_style_that_it_has_not_seen(folder):
    scorer, first = load_scorer(folder), r"**Step 1:** The boxes hold \[ 7 \text{ boxes} \times 13 = 91 \]"
    assert min(scorer.score(PENS, [first, "With the rest, 91 pens + 5 pens = 96 pens."])) > scorer.threshold > 0
    for wrong in ("With the rest, 91 pens - 5 pens = 86 pens.", "With the rest, 91 pens + 13 pens = 104 pens."):
        assert [score < scorer.threshold for score in scorer.score(PENS, [first, wrong])] == [False, True]


def test_it_is_calibrated_in_its_own_folder(folder):
    result = calibrate(rows(range(200, 240)), folder, "isotonic")
    assert result.saved_in == folder and load_scorer(folder).threshold == result.pruning.threshold


def test_the_threshold_loses_no_more_than_is_allowed(tmp_path):
    given = rows(range(150))
    noisy = [Row.wrong_from(row.prompt, row.completions, -1) if at % 5 == 0 else row for at, row in enumerate(given)]
    strict, loose = (train(noisy, tmp_path / str(loss), LINEAR, max_loss=loss).folder for loss in (0, 0.6))
    assert load_scorer(strict).threshold < load_scorer(loose).threshold
    with pytest.raises(HermesError, match="--max-loss"):
        train(given, tmp_path / "none", LINEAR, max_loss=1)


def test_the_command_needs_neither_torch_nor_langgraph(tmp_path):
    (tmp_path / "rows").write_text("".join(json.dumps(row.to_json()) + "\n" for row in rows(range(20))))
    script = "import sys; from hermes_agent.cli import app; app(standalone_mode=False); print(*sys.modules)"
    command = ["train", tmp_path / "rows", "--base-model", "linear", "--output", tmp_path / "scorer"]
    run = subprocess.run([sys.executable, "-c", script, *command], capture_output=True, text=True)
    assert "The scorer is in" in run.stdout and not {"torch", "langgraph"} & set(run.stdout.split()), run.stderr


@given(TEXT, st.lists(TEXT, min_size=1, max_size=4))
def test_a_later_step_changes_no_earlier_cue(problem, steps):
    assert step_cues(problem, steps)[:-1] == step_cues(problem, steps[:-1])


@pytest.mark.parametrize(
    "step",
    [r"\( \frac{91}{7} = 13 \)", "91 pens ÷ 7 boxes = 13 pens/box", "91 divided by 7 equals 13", "91/7 = 26/2 = $13"],
)
def test_the_cues_do_not_depend_on_the_notation(step):
    assert step_cues(PENS, [step]) == step_cues(PENS, ["91 / 7 = 13"]) != [[]]


def test_the_cues_keep_the_names_that_saved_weights_have():
    _, second, last = map(set, step_cues(PENS, ["7 * 13 = 91", "91 - 7 = 84", "The answer is 84."]))
    assert {"last result used 0 - given used 1", "- right _ boxes", "idle results 0, more True"} <= second
    assert {"ends with given unused 1", "ends without _ more", "ends from - asked many"} <= last


def test_bad_input_is_named(tmp_path):
    with pytest.raises(HermesError, match="lora is a setting of language models"):
        TrainingConfig(base_model="linear", lora=True)
    with pytest.raises(HermesError, match="these rows have none"):
        train([Row("p", ["yes", "no"], [True, False])], tmp_path, LINEAR)
    (tmp_path / "hermes_weights.json").write_text('{"format_version": 2, "intercept": 0, "cues": {}}')
    with pytest.raises(HermesError, match="format_version"):
        load_scorer(tmp_path)
