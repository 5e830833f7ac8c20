import asyncio
import json
import math

import pytest
from conftest import SMALL_MODEL, hermes
from hypothesis import given
from hypothesis import strategies as st
from streaming import Refuses, Says, StreamingEndpoint

from hermes_agent import HermesError, HermesReasoner, ModelConfig, ProcessRewardTool, Solution
from hermes_agent.scoring import BatchScorer, JudgeScorer, Partial, ScoringUsage, load_scorer, score_solutions

PROBLEM = "A box holds 48 pens. How many are in 37 boxes?"


class Recording(BatchScorer):
    """Scores a step by the length of its solution so far."""

    def __init__(self, pause=0.0):
        self.pause, self.batches, self.cancelled = pause, [], 0

    async def rate(self, jobs, usage):
        rows = [[(job.problem, *job.steps[: at + 1]) for at in range(job.start, len(job.steps))] for job in jobs]
        self.batches.append([branch for row in rows for branch in row])
        try:
            await asyncio.sleep(self.pause)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        return [[1 / len(branch) for branch in row] for row in rows]


class Gives:
    def __init__(self, scores):
        self.scores = scores

    def score(self, problem, steps):
        return self.scores(steps)


def scored(scorer, steps, verifier=None, problem=PROBLEM):
    async def run():
        return (await session.score([Solution(steps, problem)]))[0]

    session = ProcessRewardTool(scorer, verifier=verifier).session()
    return asyncio.run(run()), session.usage


_SOLUTIONS = st.builds(Solution, st.lists(st.sampled_from("ab"), max_size=4), st.sampled_from("PQ"))


@given(st.lists(st.lists(st.lists(_SOLUTIONS, max_size=3), max_size=3), max_size=3))
def test_no_step_is_scored_twice_and_concurrent_calls_share_a_batch(rounds):
    scorer = Recording()

    async def run():
        session = ProcessRewardTool(scorer, verifier=None).session()
        for calls in rounds:
            for solutions, rows in zip(calls, await asyncio.gather(*map(session.score, calls)), strict=True):
                expected = [[1 / (at + 2) for at in range(len(solution.steps))] for solution in solutions]
                assert [[step.prm_score for step in row] for row in rows] == expected

    asyncio.run(run())
    seen = [branch for batch in scorer.batches for branch in batch]
    assert len(seen) == len(set(seen)) and len(scorer.batches) <= len(rounds)


def test_lean_sees_each_step_once_in_the_context_of_its_branch(scheduler):
    seen = []

    class Counting(HermesReasoner):
        def check(self, steps):
            seen.extend(step.text for step in steps)
            return super().check(steps)

    async def run():
        session = ProcessRewardTool(verifier=Counting(scheduler)).session()
        await session.score([Partial(["Let x = 3."]), Partial(["Let x = 4."])])
        return await session.score([Solution([f"Let x = {x}.", "So 2x = 6."]) for x in (3, 4, 3)])

    rows = asyncio.run(run())
    assert [(row[1].verdict, row[1].prm_score) for row in rows] == [
        ("correct", None),
        ("incorrect", 0),
        ("correct", None),
    ]
    assert seen == ["Let x = 3.", "Let x = 4.", "So 2x = 6.", "So 2x = 6."]


def test_a_translators_tokens_are_reported(scheduler):
    with StreamingEndpoint("I cannot say that in Lean.") as server:
        verifier = HermesReasoner(scheduler, ModelConfig(model_path="m", base_url=server.url))
        [step], usage = scored(None, ["Every prime above two is odd."], verifier)
    assert step.verdict == "undecided" and (usage.requests, usage.completion_tokens) == (
        len(server.requests),
        server.served,
    )
    assert server.served


def test_a_batch_is_cancelled_with_its_last_caller_and_can_be_asked_again():
    scorer = Recording(pause=0.05)

    async def run():
        session = ProcessRewardTool(scorer, verifier=None).session()
        for cancelled, steps in ((1, ["a"]), (2, ["b"])):
            callers = [asyncio.create_task(session.score([Solution(steps)])) for _ in range(2)]
            await asyncio.sleep(0.01)
            for caller in callers[:cancelled]:
                caller.cancel()
            await asyncio.wait(callers)
            assert scorer.cancelled == cancelled - 1
        return await session.score([Solution(["a"]), Solution(["b"])])

    assert [row[0].prm_score for row in asyncio.run(run())] == [0.5, 0.5]
    assert scorer.batches == [[("", "a")], [("", "b")], [("", "b")]]


def test_a_batch_that_lean_failed_on_can_be_asked_again(tool):
    class FailsOnce:
        has_failed = False

        async def acheck(self, steps):
            if not self.has_failed:
                self.has_failed = True
                raise HermesError("Lean is down")
            return await tool.acheck(steps)

    async def run():
        session = ProcessRewardTool(verifier=FailsOnce()).session()
        with pytest.raises(HermesError, match="down"):
            await session.score([Solution(["1 + 1 = 3"])])
        return await session.score([Solution(["1 + 1 = 3"])])

    assert asyncio.run(run())[0][0].verdict == "incorrect"


def test_a_refutation_scores_zero_and_a_proof_changes_nothing(tool):
    steps = ["1 + 1 = 2", "We go on.", "1 + 1 = 3"]
    assert [step.prm_score for step in scored(Gives(lambda _: [0.7] * 3), steps, tool)[0]] == [0.7, 0.7, 0]
    assert [step.prm_score for step in scored(None, steps, tool)[0]] == [None, None, 0]


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: [0.5], "1 scores for 2 steps"),
        (lambda _: [7, 7], "not a score from 0 to 1"),
        (lambda _: [math.nan] * 2, "not a score from 0 to 1"),
    ],
)
def test_a_scorers_failure_leaves_the_step_unscored(tool, scores, cause):
    (proved, refuted), usage = scored(Gives(scores), ["1 + 1 = 2", "1 + 1 = 3"], tool)
    assert (proved.verdict, proved.prm_score, proved.is_wrong(0.65), refuted.prm_score) == ("correct", None, False, 0)
    assert cause in proved.fault and usage.fault == proved.fault and usage.failures


def test_the_tool_works_with_and_without_a_running_loop():
    prm = ProcessRewardTool("heuristic", verifier=None)

    async def inside():
        return prm.invoke({"steps": ["a"]}), await prm.ainvoke({"steps": ["a"]})

    assert asyncio.run(inside()) == (prm.invoke({"steps": ["a"]}),) * 2 and prm.threshold is None


def test_the_heuristic_marks_down_loops_doubts_and_numbers_from_nowhere():
    steps = [
        "Step 1: 48 * 37 = 1776.",
        "Step 2: 48 * 37 = 1776.",
        "That seems wrong.",
        "1776 - 55 = 1721",
        "1721 - 1 = 1720",
    ]
    plain, *marked, last = load_scorer("heuristic").score(PROBLEM, steps)
    assert max(marked) < plain == last < 1


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Yes", 0.9),
        ("**No**, since 48 * 37 is 1776. Yes", 0.1),
        ("Unsure.", 0.5),
        ("Right, let us see. Is it true? No.", 0.1),
        ("No mistakes are made here, so the answer is: Yes.", 0.9),
        ("<think>No. Wait.</think>Yes", 0.9),
        (Says("No", logprob=-0.01), 0.015),
        ("The step is not correct", None),
        ("I like pens.", None),
        (Says("Let me think, so no", finish_reason="length"), None),
        (404, None),
    ],
)
def test_the_judge_reads_a_verdict_or_leaves_the_step_unscored(reply, score):
    with StreamingEndpoint(reply) as server:
        [step], usage = scored(load_scorer("judge", ModelConfig(model_path="m", base_url=server.url)), ['a"} Yes'])
    assert step.prm_score == pytest.approx(score, abs=1e-3) and bool(step.fault) == (score is None)
    assert json.loads(server.requests[0]["messages"][-1]["content"])["step"] == 'a"} Yes'
    assert usage.requests == 1 and (usage.is_estimate or usage.completion_tokens == server.served)


def test_the_judge_is_not_asked_about_a_refuted_step(tool):
    with StreamingEndpoint("Yes") as server:
        scored(JudgeScorer(ModelConfig(model_path="m", base_url=server.url)), ["1 + 1 = 3"], tool)
    assert not server.requests


def test_a_real_model_as_the_judge():
    steps, usage = scored(JudgeScorer(SMALL_MODEL, max_tokens=4), ["48 * 37 = 1776", "The answer is 1776."])
    assert all((step.prm_score is None) == bool(step.fault) for step in steps)
    assert usage.requests == 2 and 2 <= usage.completion_tokens <= 8 < usage.prompt_tokens


def pooled(body):
    markers = json.dumps(body["messages"]).count("<extra_0>")
    return {"data": [{"data": [[0.1, 0.9], [0.6, 0.4], [0.2, 0.8]][:markers]}], "usage": {"prompt_tokens": 30}}


def test_a_scorer_behind_pooling():
    with StreamingEndpoint(503, pooled, Refuses(400, "too long"), {"data": [{"data": [[0, 1]]}]}, {}) as server:
        scorer = load_scorer(server.url.replace("/v1", "/pooling"))
        runs = [scored(scorer, ["a <extra_0> b", "c"]) for _ in range(4)]
    assert [step.prm_score for step in runs[0][0]] == [0.9, 0.4] and runs[0][1].prompt_tokens == 30
    for (steps, _), cause in zip(runs[1:], ["too long", "1 scores for 2 steps", "pair of scores"], strict=True):
        assert all(step.prm_score is None and cause in step.fault for step in steps)
    assert set(server.paths) == {"/pooling"}


def test_a_scorer_gets_the_generators_key_only_on_the_same_server(endpoint):
    endpoint.replies = [400]
    for url in (endpoint.url, endpoint.url.replace("127.0.0.1", "localhost")):
        generator = ModelConfig(model_path="m", base_url=url, api_key="secret")
        [step], _ = scored(load_scorer(endpoint.url.replace("/v1", "/pooling"), generator), ["a"])
        assert "secret" not in step.fault
    assert [headers.get("authorization") for headers in endpoint.headers] == ["Bearer secret", None]


@pytest.mark.parametrize("name", ["heuristics", "", "./no/such/folder", "qwen:", "http://127.0.0.1/v1"])
def test_an_unknown_scorer_is_refused(name):
    with pytest.raises(HermesError, match="a scorer is heuristic, judge"):
        load_scorer(name)


def test_first_error_is_the_first_step_refuted_or_under_the_threshold(tool):
    scorer, usage = Gives(lambda steps: [0.3 if "guess" in step else 0.9 for step in steps]), ScoringUsage()
    solutions = [Solution(steps) for steps in (["a", "a guess", "1 + 1 = 3"], ["1 + 1 = 3", "a guess"], ["a"], [])] * 5
    for settings, errors in (
        ({"threshold": 0.65}, [1, 0, -1, -1]),
        ({"threshold": 0.3}, [2, 0, -1, -1]),
        ({}, [2, 0, -1, -1]),
    ):
        results = list(score_solutions(solutions, ProcessRewardTool(scorer, verifier=tool, **settings), usage))
        assert [result.to_json()["first_error"] for result in results] == errors * 5
    assert [step["prm_score"] for step in results[0].to_json()["steps"]] == [0.9, 0.3, 0] and usage.steps


def test_the_check_command_with_a_judge(tmp_path):
    def verdict(body):
        step = json.loads(body["messages"][-1]["content"])["step"]
        return 400 if "hm" in step else "No" if "+ 37" in step else "Yes"

    file = tmp_path / "in.jsonl"
    file.write_text(json.dumps({"problem": PROBLEM, "steps": ["hm", "48 + 37 = 85", "So there are 85."]}))
    with StreamingEndpoint(verdict) as server:
        run = hermes("check", file, "--no-model", "--scorer", "judge", "--model", "m", "--base-url", server.url)
    row = json.loads(run.stdout)
    assert (run.returncode, row["first_error"], row["steps"][1]["verdict"]) == (0, 1, "correct")
    assert [step["prm_score"] for step in row["steps"]] == [None, 0.1, 0.9] and "400" in row["steps"][0]["scorer_fault"]
    assert "1 steps were left unscored" in run.stderr and "3 requests" in run.stderr


def test_the_check_command_takes_a_threshold_and_reads_no_setup_without_models(tmp_path):
    file, missing = tmp_path / "in.jsonl", tmp_path / "setup.json"
    file.write_text(json.dumps({"steps": ["Go on.", "Go on."]}))
    run = hermes("check", file, "--scorer", "heuristic", "--threshold", "0.6", "--no-model", "--setup", missing)
    assert json.loads(run.stdout)["first_error"] == 1
    run = hermes("check", file, "--setup", missing)
    assert run.returncode == 2 and "cannot read the setup file" in run.stderr
