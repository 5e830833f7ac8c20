"""A search is no worse than the model's own vote, also where the reader or the scorer is wrong."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import engine_for, serving
from streaming import Says, StreamingEndpoint
from test_search import create_model, engine_at, prefix_of
from test_search_policies import Table

from hermes_agent import ProcessRewardTool, SearchAlgorithm, SearchConfig
from hermes_agent.report.pages import search_page
from hermes_agent.report.terminal import search_view
from hermes_agent.search import flight
from hermes_agent.search.results import REPAIR_NOTE

PROBLEM = "Find the value."
VOTING_ALGORITHMS = ["auto", "best_of_n", "majority"]
MINORITY = "It is easy to see.\n\nThe answer is \\boxed{23}"
FILLER = "".join(f"Look at part {name} of the problem.\n\n" for name in "ABCDE")
# Each template takes a number that differs between samples.
MAJORITIES = {
    "unit": ("Q = 500 × 4.18 × 20 = 41.8 kJ\n\n" + FILLER + "So it is \\boxed{{41.8}} kJ", "41.8"),
    "unit in other words": ("Q = {0}00 × 4.18 × 100/{0} = 41.8 kJ\n\n" + FILLER + "\\boxed{{41.8}}", "41.8"),
    "retraction": ("17 × 6 = 11{0}\n\nWait, that's wrong.\n\n17 × 6 = 102\n\n\\boxed{{102}}", "102"),
    "late retraction": ("17 × 6 = 11{0}\n\n" + FILLER + "17 × 6 = 102\n\n\\boxed{{102}}", "102"),
    "retraction in French": ("17 × 6 = 11{0}\n\nAttendez, c'est faux.\n\n17 × 6 = 102\n\n\\boxed{{102}}", "102"),
    "rejected test": ("$$2 + 3 > 6$$\n\nThis is false, so there is no triangle.\n\n\\boxed{{0}}", "0"),
    "silently rejected test": ("$$2 + 3 > 1{0}$$\n\n" + FILLER + "\\boxed{{0}}", "0"),
    "remark": ("1/2 × 1/2 = 1/4 (25%)\n\n" + FILLER + "\\boxed{{0.25}}", "0.25"),
}


def solve(samples, verifier=None, scorer=None, can_continue=False, **settings):
    with StreamingEndpoint(create_model(samples, can_continue), pause=0.001) as server:
        return engine_at(server, verifier, scorer).solve_sync(PROBLEM, SearchConfig(**settings))


def create_slip(result):
    return f"48 * 37 = {result}\n\n{result} + 4 = {result + 4}\n\nThe answer is: {result + 4}"


class KeywordScorer:
    """Gives one score to the steps of MINORITY, and another to all other steps."""

    def __init__(self, minority_score, other_score, threshold=None, is_calibrated=False):
        self.scores, self.threshold, self.is_calibrated = (other_score, minority_score), threshold, is_calibrated

    def score(self, problem, steps):
        return [self.scores[step in MINORITY] for step in steps]


@pytest.mark.parametrize("algorithm", ["auto", "best_of_n"])
@pytest.mark.parametrize("kind", MAJORITIES)
@pytest.mark.parametrize(("minority_index", "can_continue"), [(0, False), (1, True), (7, False)])
def test_seven_refuted_samples_outvote_one(tool, algorithm, kind, minority_index, can_continue):
    template, expected = MAJORITIES[kind]
    samples = [template.format(number) for number in range(1, 8)]
    samples.insert(minority_index, MINORITY)
    result = solve(samples, tool, can_continue=can_continue, algorithm=algorithm)
    assert result.answer == expected and not result.best_chain.is_repaired and result.confidence < 1


@pytest.mark.parametrize("algorithm", ["beam", "rebase", "mcts", "backtracking"])
@pytest.mark.parametrize("kind", ["unit", "retraction", "rejected test"])
def test_a_step_search_keeps_a_refuted_majority(tool, algorithm, kind):
    template, expected = MAJORITIES[kind]
    samples = [*(template.format(number) for number in range(1, 8)), MINORITY]
    assert solve(samples, tool, can_continue=True, algorithm=algorithm, concurrency=1).answer == expected


def test_refuted_and_sound_samples_that_agree_vote_together(tool):
    samples = [*[MAJORITIES["unit"][0].format(1)] * 4, "\\boxed{41.8}", *[MINORITY] * 3]
    result = solve(samples, tool, algorithm="best_of_n")
    assert (result.answer, result.is_pruned) == ("41.8", False)


def test_a_change_of_unit_is_not_repaired_even_with_support(tool):
    samples = [*[MAJORITIES["unit"][0].format(1)] * 7, "\\boxed{41800}"]
    result = solve(samples, tool)
    assert (result.answer, result.stats.repaired_samples, result.is_pruned) == ("41.8", 0, True)
    assert "misread" in result.notes[0] and "41800" in result.notes[0]


def test_a_retracted_step_is_marked_and_its_chain_is_sound(tool):
    result = solve([MAJORITIES["retraction"][0].format(2)], tool)
    assert [step.is_retracted for step in result.best_chain.steps] == [True, False, False, False]
    assert (result.is_pruned, result.best_chain.chain_score, result.confidence) == (False, 1, pytest.approx(2 / 3))
    assert "trusted" not in search_view(result).plain + search_page(PROBLEM, result)


def test_repairs_do_not_outvote_the_samples_that_they_came_from(tool):
    result = solve([create_slip(1786)], tool)
    assert (result.answer, result.best_chain.is_repaired, result.confidence) == ("1790", False, 0)
    assert "would be 1780" in result.notes[-1]


@pytest.mark.parametrize("algorithm", ["auto", "best_of_n"])
def test_an_independent_sample_confirms_a_slip_of_the_majority(tool, algorithm):
    result = solve([*[create_slip(1786)] * 7, create_slip(1776)], tool, algorithm=algorithm)
    assert (result.answer, result.best_chain.is_repaired, result.is_pruned) == ("1780", False, False)


def test_repairs_of_different_slips_support_each_other_and_are_marked_everywhere(tool, tmp_path):
    samples = [create_slip(result) for result in (1786, 1766, 1876)]
    result = solve(samples, tool)
    assert result.answer == "1780" and result.best_chain.is_repaired and REPAIR_NOTE in result.notes
    assert all(step.is_repaired for step in result.best_chain.steps)
    assert all(step.is_repaired == ("1776" in step.text or "1780" in step.text) for step in result.tree)
    assert "Written by Hermes" in search_view(result).plain and "Written by Hermes" in search_page(PROBLEM, result)
    with StreamingEndpoint(create_model(samples, False)) as model, serving(engine_for(model, tool), tmp_path) as client:
        request = {"model": "auto", "messages": [{"role": "user", "content": PROBLEM}]}
        reply = client.post("/v1/chat/completions", json=request).json()
        assert reply["hermes"]["is_repaired"] and REPAIR_NOTE in reply["choices"][0]["message"]["content"]
        assert "Hermes changed" in client.post("/v1/chat/completions", json=request | {"stream": True}).text
        assert '"is_repaired": true' in client.post("/solve/stream", json={"problem": PROBLEM}).text


def test_long_samples_are_not_dropped_for_one_short_one():
    assert solve([MINORITY, *["word " * 700 + "\n\n\\boxed{102}"] * 7]).answer == "102"


@pytest.mark.parametrize("algorithm", VOTING_ALGORITHMS)
@pytest.mark.parametrize("scores", [(0.51, 0.5), (0.99, 0.01), (0.9, 0.6, 0.65), (0.84, 0.82, 0.83, True)])
def test_a_weak_scorer_does_not_overrule_the_majority(algorithm, scores):
    samples = [MINORITY, *(f"Try {name}.\n\n\\boxed{{102}}" for name in "ABCDEFG")]
    assert solve(samples, scorer=KeywordScorer(*scores), algorithm=algorithm).answer == "102"


@pytest.mark.parametrize("algorithm", ["beam", "rebase"])
def test_a_step_counts_once_for_each_candidate_that_wrote_it(algorithm):
    samples = [MINORITY, *["Try it.\n\n\\boxed{102}"] * 7]
    assert solve(samples, None, KeywordScorer(0.51, 0.5), True, algorithm=algorithm).answer == "102"


def test_argmax_and_an_explicit_threshold_follow_the_scorer():
    samples, scorer = [MINORITY, *["Try it.\n\n\\boxed{102}"] * 7], KeywordScorer(0.51, 0.5)
    assert solve(samples, scorer=scorer, algorithm="best_of_n", vote="argmax").answer == "23"
    prm = ProcessRewardTool(scorer, verifier=None, threshold=0.505)
    assert solve(samples, scorer=prm, algorithm="best_of_n").answer == "23"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0.01, 1)), min_size=1, max_size=12))
def test_best_of_n_selects_a_most_common_answer_for_any_scores(chains):
    answers = [answer for answer, _ in chains]
    winner = Table("best_of_n", threshold=0.65, budget=len(chains)).winner(*chains)
    assert answers.count(winner) == max(map(answers.count, answers))


@pytest.mark.parametrize("algorithm", SearchAlgorithm)
@pytest.mark.parametrize(
    ("reply", "cause"), [("Let me think about it.", "no final answer"), ("Think.\n\n" + "word " * 200, "max_tokens")]
)
def test_a_search_without_an_answer_says_why(algorithm, reply, cause):
    result = solve([reply], can_continue=True, algorithm=algorithm, budget=2, max_tokens=100)
    assert result.answer is None and cause in result.notes[-1]


@pytest.mark.parametrize("algorithm", ["beam", "mcts", "backtracking"])
def test_a_continuation_that_is_labelled_as_reasoning_is_text(algorithm):
    model = create_model(["First, 6 * 7 = 42.\n\nThen stop.\n\nThe answer is: 42"], can_continue=True)

    def reply(body):
        return Says(thinking=model(body), field="reasoning") if prefix_of(body) else Says(model(body), "Hm.")

    with StreamingEndpoint(reply) as server:
        result = engine_at(server).solve_sync(PROBLEM, SearchConfig(algorithm=algorithm, budget=4))
    assert (result.answer, result.best_chain.n_steps, result.stats.failed_samples) == ("42", 3, 0)


@pytest.mark.parametrize("budget", [2, 8])
def test_one_stalled_sample_does_not_block_auto(monkeypatch, budget):
    monkeypatch.setattr(flight, "MIN_STALL_SECONDS", 0.2)
    release = threading.Event()
    with StreamingEndpoint(lambda _: release.wait(60) and MINORITY, *["\\boxed{102}"] * 7) as server:
        result = engine_at(server).solve_sync(PROBLEM, SearchConfig(budget=budget, time_limit=30))
        release.set()
    assert (result.answer, result.stopped_by) == ("102", None)
