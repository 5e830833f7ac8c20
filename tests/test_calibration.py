from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent import HermesError
from hermes_agent.scoring import load_scorer
from hermes_agent.scoring.calibration import Judged, fit, measure, pick_threshold
from hermes_agent.scoring.calibration_folder import CALIBRATION, Calibration, calibration_in
from hermes_agent.training import Row, calibrate

STEPS = st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=3)
SOLUTIONS = st.lists(STEPS.map(lambda steps: Judged(*zip(*steps, strict=True))), max_size=30)
BOTH_CLASSES = [Judged([0.5], [True]), Judged([0.5], [False])]


class Overconfident:
    """A step is its own chance of being right, and the score is pushed up."""

    def score(self, problem, steps):
        return [float(step) ** 0.3 for step in steps]


def chances(count):
    random = Random(0)
    drawn = [random.random() for _ in range(count)]
    return [Row(str(n), [str(chance)], [random.random() < chance]) for n, chance in enumerate(drawn)]


def test_the_figures():
    figures = measure([Judged([0.9, 0.9, 0.2, None, 0.5], [True, False, False, True, None])])
    assert (figures.steps, figures.auc) == (3, 0.75)
    assert (figures.ece, figures.brier) == pytest.approx(((0.4 * 2 + 0.2) / 3, (0.01 + 0.81 + 0.04) / 3))


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_a_fit_mends_any_scorer(method):
    result = calibrate(chances(1500), Overconfident(), method, max_loss=0.1)
    assert result.before.ece > 0.2 and result.after.ece < 0.05 and result.after.brier < result.before.brier
    assert 0.07 < result.pruning.right_lost <= 0.1 and result.saved_in is None


@given(SOLUTIONS, st.sampled_from(["platt", "isotonic"]))
def test_a_fit_keeps_the_order_of_scores(solutions, method):
    heights = list(map(fit(solutions + BOTH_CLASSES, method), [0, 0.01, 0.3, 0.5, 0.9, 1]))
    assert heights == sorted(heights) and heights[0] >= 0 and heights[-1] <= 1


@given(SOLUTIONS, st.floats(0, 0.99))
def test_the_threshold_catches_the_most_within_the_loss(solutions, max_loss):
    solutions = solutions + BOTH_CLASSES
    right, wrong = ([min(each.scores) for each in solutions if all(each.labels) is kind] for kind in (True, False))
    allowed = [t for t in right + wrong if sum(score < t for score in right) <= max_loss * len(right) + 1e-9]
    threshold = pick_threshold(solutions, max_loss).threshold
    assert sum(score < threshold for score in right) <= max_loss * len(right) + 1e-9
    caught, lost = (sum(score < max(allowed) for score in side) for side in (wrong, right))
    is_chance = caught / len(wrong) <= lost / len(right)
    assert sum(score < threshold for score in wrong) == caught or (threshold == 0 and is_chance)


def test_a_scorer_no_better_than_chance_prunes_nothing():
    solutions = [Judged([score / 10], [score % 2 == 0]) for score in range(10)]
    assert pick_threshold(solutions, max_loss=0.5).threshold == 0


def test_a_scorer_with_no_folder_gets_one(tmp_path):
    sure, doubtful = "So 6 * 7 = 42.", "Wait, I am not sure, maybe 913 * 7."
    rows = [Row(f"{n}: 6 times 7?", [step], [step == sure]) for n in range(10) for step in (sure, doubtful)]
    result = calibrate(rows, "heuristic", output=tmp_path / "fit")
    scorer = load_scorer(tmp_path / "fit")
    assert scorer.score("6 times 7?", [doubtful])[0] < scorer.threshold == result.pruning.threshold
    assert calibrate(rows, tmp_path / "fit", "none").before.ece < result.before.ece
    assert calibrate(rows, tmp_path / "fit").calibration == result.calibration
    with pytest.raises(HermesError, match="not an empty folder"):
        calibrate(rows, "heuristic", output=tmp_path / "fit")


def test_a_folder_with_a_model_is_never_sent_elsewhere(tmp_path):
    Calibration(scorer="heuristic").write(tmp_path / CALIBRATION)
    assert calibration_in(tmp_path).scorer == "heuristic"
    (tmp_path / "config.json").write_text("{}")
    assert calibration_in(tmp_path) is None


def test_no_step_is_judged_by_a_fit_that_saw_it():
    rows = chances(40)
    result = calibrate(rows, Overconfident(), "isotonic")
    seen = [Judged(Overconfident().score("", row.completions), row.labels).through(result.calibration) for row in rows]
    assert result.after.brier > measure(seen).brier + 0.005


def test_bad_input_is_named():
    with pytest.raises(HermesError, match="one class only"):
        calibrate([Row("p", ["0.5"], [True])], Overconfident())
    with pytest.raises(HermesError, match=r"no step was scored.*ValueError"):
        calibrate([Row("p", ["word"], [True])], Overconfident())
    with pytest.raises(HermesError, match="method"):
        calibrate(chances(5), Overconfident(), "magic")
