"""Pruning, resuming and repairing, and the ways into the engine."""

import asyncio
import json
from contextlib import aclosing
from math import inf

import pytest
from conftest import SMALL_MODEL, hermes
from hypothesis import given
from hypothesis import strategies as st
from scripted import Models, stated
from streaming import Refuses, Says, StreamingEndpoint
from test_search import LONG, PROBLEM, RIGHT, WRONG, Recorder, create_model, doubler, engine_at, prefix_of, solve, texts

from hermes_agent import HermesEngine, HermesError, HermesReasoner, ModelConfig, ProcessRewardTool, SearchConfig
from hermes_agent.scoring import BatchScorer, JudgeScorer
from hermes_agent.search import Draw, Policy, SearchFailed
from hermes_agent.search.advisor import MEASURED_MODEL
from hermes_agent.search.repair import mended

RAMBLING = "3 * 2 = 6\n\n6 * 2 = 13\n\n" + "And so on. " * 1000


def only_whole(*replies):
    return [lambda body, reply=reply: 400 if prefix_of(body) else reply for reply in replies]


def test_a_refuted_sample_is_cut_off_and_resumes_from_its_last_good_step(tool):
    with StreamingEndpoint(RIGHT, RAMBLING, doubler(0), pause=0.005) as server:
        engine, config = engine_at(server, tool), SearchConfig(algorithm="best_of_n", budget=1)
        engine.solve_sync(PROBLEM, config)  # shows that the model does not start by thinking
        result = engine.solve_sync(PROBLEM, config)
        server.settle()
    assert prefix_of(server.requests[-1]) == "3 * 2 = 6\n\n" and server.dropped == 1 and server.served < 1500
    assert [chain.ending for chain in result.all_chains] == ["pruned", "finished"] and result.answer == "24"
    stats = result.stats
    assert (stats.chains_generated, stats.resumed_samples, stats.tokens_are_estimated) == (1, 1, True)


@pytest.mark.parametrize("algorithm", ["greedy", "majority"])
def test_the_baselines_do_not_prune(tool, algorithm):
    with StreamingEndpoint(WRONG) as server:
        result = solve(server, tool, algorithm=algorithm, budget=2)
    assert (result.answer, result.is_pruned, result.confidence, result.best_chain.chain_score) == ("26", False, 0, 0)


@pytest.mark.parametrize(
    ("own", "is_calibrated", "asked", "is_pruned"),
    [
        (0.65, True, None, True),
        (0.65, False, None, False),
        (None, True, None, False),
        (0.65, True, 0.2, False),
        (None, False, 0.4, True),
    ],
)
def test_a_step_under_the_threshold_is_pruned(own, is_calibrated, asked, is_pruned):
    with StreamingEndpoint("Then it is 24.\n\nThe answer is: 24") as server:
        result = solve(server, None, Recorder(own, is_calibrated), budget=1, threshold=asked)
    assert (result.answer, result.is_pruned) == ("24", is_pruned)


@pytest.mark.parametrize(("route", "answer"), [("off", "1"), ("grammar", "2"), ("full", "3")])
def test_each_route_of_the_verifier_prunes_what_it_can_refute(scheduler, tool, endpoint, route, answer):
    def translate(body):
        is_false = body["messages"][0]["content"].endswith("There are 26 primes below 100.")
        return stated(": ((List.range 100).filter (fun n => Nat.Prime n)).length = 26") if is_false else "NONE"

    models = Models(endpoint, translate=translate)
    verifier = {"off": None, "grammar": tool, "full": models.tool(scheduler)}[route]
    steps = [*["2 + 2 = 5"] * 3, *["There are 26 primes below 100."] * 2, "2 + 2 = 4"]
    with StreamingEndpoint(
        *(f"{step}\n\nThe answer is: {n}" for step, n in zip(steps, "111223", strict=True))
    ) as server:
        result = solve(server, verifier, algorithm="best_of_n", budget=6)
    assert result.answer == answer and result.stats.scorer_requests == len(endpoint.requests)
    assert not any("2 + 2" in asked and "26 primes below" in asked for asked in models.asked["translate"])


def test_a_step_that_was_cut_short_is_not_refuted(tool):
    with StreamingEndpoint("3 * 2 = 6\n\n6 * 2 = 1 + 11") as server:
        result = solve(server, tool, budget=1, max_tokens=10)
    assert (result.answer, result.best_chain.ending, result.best_chain.chain_score) == (None, "cut_off", 1)
    assert len(server.requests) == 1


def test_a_resumed_sample_has_only_the_rest_of_its_tokens(tool):
    with StreamingEndpoint(WRONG, doubler(0)) as server:
        solve(server, tool, budget=1, max_tokens=100)
    first, resumed = (body["max_tokens"] for body in server.requests)
    assert 90 < resumed < first == 100


@pytest.mark.parametrize(("repair", "expected"), [(None, ("24", True, False)), (False, ("26", False, True))])
def test_auto_mends_a_slip_where_it_cannot_resume(tool, repair, expected):
    other_slip = WRONG.replace("13", "14").replace("26", "28")
    with StreamingEndpoint(create_model([WRONG, other_slip], can_continue=False), pause=0.002) as server:
        result = solve(server, tool, repair=repair, concurrency=1)
    assert (result.answer, result.best_chain.is_repaired, result.is_pruned) == expected
    if repair is None:
        assert texts(result.best_chain) == tuple(RIGHT.split("\n\n")) and result.stats.repaired_samples > 0
        assert [step.verdict for step in result.best_chain.steps[:3]] == ["correct"] * 3


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["$600 + $600 = $1,300.", "Step 2: 1300 - 2 = 1298"], ["$600 + $600 = $1200.", "Step 2: 1200 - 2 = 1198"]),
        (["1. 9 - 6 = 2 pens", "2. She has 2, or 12, or 2.5."], ["1. 9 - 6 = 3 pens", "2. She has 3, or 12, or 2.5."]),
        (["10 / 6 = 1.5", "1.5 * 3 = 4.5"], ["10 / 6 = 1.67", "1.67 * 3 = 5.01"]),
        (["(x + 1)^2 = x^2 + 1 for all x"], None),
        (["500 * 4.18 * 20 = 41.8 kJ"], None),
        (["9 - 1 = 7", "7 + 7 = 14"], None),
        ([f"{count} + 1 = {count + 3}" for count in range(100, 200, 5)], None),
    ],
)
def test_repairs(steps, expected):
    assert mended("She has 7 boxes.", steps, 0) == expected


def test_a_repair_that_leaves_the_answer_as_it_was_is_not_trusted(tool):
    with StreamingEndpoint(*only_whole("3 * 2 = 6\n\n6 * 2 = 13\n\nTwice that.\n\nThe answer is: 26")) as server:
        result = solve(server, tool, budget=1)
    assert result.is_pruned and not result.stats.repaired_samples


@given(st.lists(st.integers(2, 9), min_size=1, max_size=5), st.data())
def test_a_repair_gives_the_solution_without_the_slip(factors, data):
    def written(slip):
        value, steps = 101, []
        for at, factor in enumerate(factors):
            steps.append(f"{value} * {factor} = {(value := value * factor + (at == slip))}")
        return [*steps, f"The answer is: {value}"]

    slip = data.draw(st.integers(0, len(factors) - 1))
    assert mended("?", written(slip), slip) == written(None)


def test_what_one_branch_establishes_is_unknown_to_its_sibling(tool):
    starts = ["Let x = 3.", "Let x = 4.", "Let x = 3."]
    with StreamingEndpoint(*(f"{start}\n\nSo 2x = 6.\n\nThe answer is: 6" for start in starts)) as server:
        result = solve(server, tool, algorithm="majority", budget=3, concurrency=1)
    assert [chain.steps[1].verdict for chain in result.all_chains] == ["correct", "incorrect", "correct"]


def test_an_outcome_model_scores_only_whole_solutions():
    scorer = Recorder()
    scorer.scores_outcomes = True
    with StreamingEndpoint(doubler(0), pause=0.001) as server:
        result = solve(server, None, scorer, algorithm="beam", budget=2)
    assert {len(steps) for steps in scorer.seen} == {4}
    assert [step.prm_score for step in result.best_chain.steps] == [None, None, None, 1]


def test_a_scorers_failure_is_noted_and_fails_nothing(tool):
    class Broken:
        def score(self, problem, steps):
            raise RuntimeError("out of memory")

    with StreamingEndpoint(RIGHT) as server:
        result = solve(server, tool, Broken())
    assert result.answer == "24" and result.stats.scorer_failures == 4 and "out of memory" in result.notes[0]


def test_a_given_tool_keeps_its_threshold(tool):
    prm = HermesEngine("m", ProcessRewardTool(Recorder(), verifier=tool, threshold=0.4), verifier=None).prm
    assert (prm.threshold, prm.verifier) == (0.4, None)


def test_events(tool):
    async def listen(engine):
        return [event async for event in engine.stream(PROBLEM, SearchConfig(algorithm="best_of_n", budget=1))]

    with StreamingEndpoint(Says(WRONG, thinking="Hm."), doubler(0), pause=0.001) as server:
        events = asyncio.run(listen(engine_at(server, tool, Recorder())))
    assert {event.kind for event in events} == {"text", "thinking", "step", "verdict", "score", "pruned", "result"}
    [pruned] = (event for event in events if event.kind == "pruned")
    about = [event for event in events if event.node == pruned.node]
    assert [(e.kind, e.text) for e in about[:2]] == [("step", "6 * 2 = 13"), ("verdict", "6 * 2 = 12")]
    assert WRONG.startswith("".join(e.text for e in events if e.kind == "text" and e.branch == pruned.branch))
    assert events[-1].result.answer == "24"


def test_closing_the_stream_stops_the_search():
    async def peek(engine):
        async with aclosing(engine.stream(PROBLEM)) as events:
            await anext(events)
        await asyncio.to_thread(server.settle)

    with StreamingEndpoint(LONG, pause=0.01) as server:
        asyncio.run(peek(engine_at(server)))
    assert server.dropped == len(server.requests) > 0


def test_the_sync_twin_works_inside_a_running_loop():
    async def cell(engine):
        return engine.solve_sync(PROBLEM)

    with StreamingEndpoint(RIGHT) as server:
        assert asyncio.run(cell(engine_at(server))).answer == "24"


def test_a_batch_keeps_its_order_its_concurrency_and_its_other_problems():
    def echo(body):
        problem = body["messages"][-1]["content"]
        return 404 if problem == "fails" else f"It is clear. The answer is: {problem}"

    problems, config = ["1", "fails", " ", *map(str, range(2, 9))], SearchConfig(algorithm="majority", concurrency=3)
    with StreamingEndpoint(echo, pause=0.001) as server:
        first, failed, blank, *rest = asyncio.run(engine_at(server).solve_batch(problems, config, problems_at_once=4))
    assert [result.answer for result in (first, *rest)] == list(map(str, range(1, 9)))
    assert isinstance(failed, HermesError) and isinstance(blank, HermesError) and server.most_in_flight <= 4


def test_a_share_of_the_tokens_that_is_past_the_context_is_lowered():
    def reply(body):
        return Refuses(400, "past the maximum context length") if body["max_tokens"] > 4000 else RIGHT

    with StreamingEndpoint(reply) as server:
        assert solve(server, token_limit=1_000_000).answer == "24"


@pytest.mark.parametrize(
    ("reply", "settings", "cause"),
    [
        (Says("Now 3", finish_reason="length"), {}, "broke off"),
        (Says(RIGHT, thinking="Hm. " * 100), {"max_tokens": 80}, "cut off by the limit on tokens"),
        (401, {"call_limit": 2}, "refused the API key"),
    ],
)
def test_a_search_that_gets_no_step_names_the_cause(reply, settings, cause):
    with StreamingEndpoint(reply) as server, pytest.raises(HermesError, match=cause):
        solve(server, **settings)


def test_a_failed_search_tells_what_it_spent():
    with StreamingEndpoint(Says("Now 3", finish_reason="length")) as server, pytest.raises(SearchFailed) as failure:
        solve(server)
    assert failure.value.stats.completion_tokens == server.served > 0 and not failure.value.is_outage


@pytest.mark.parametrize(
    ("answers", "winner"),
    [
        (["7 km", "7 km", "5 km", "5 cm", "5 mm"], ("7", 2)),
        (["7 km", "7 km", "5", "5 kilometers", "x = 5 km"], ("5", 3)),
        (["7", "7", "7", "5", "5 km", "5 cm", "5 cm"], ("7", 3)),
    ],
)
def test_answers_vote_together_unless_their_units_differ(answers, winner):
    with StreamingEndpoint(*(f"The answer is {answer}." for answer in answers)) as server:
        result = solve(server, algorithm="majority", budget=len(answers), concurrency=1)
    assert (result.answer, round(result.confidence * (len(answers) + 1))) == winner


@pytest.mark.parametrize("limits", [{"token_limit": 100}, {"token_limit": 2500}, {"call_limit": 3}])
@pytest.mark.parametrize("helper", ["judge", "translator"])
def test_the_limits_hold_for_the_other_models_too(scheduler, helper, limits):
    steps = "".join(f"There are {count} primes below 100.\n\n" for count in range(8)) + "The answer is: 7"
    with StreamingEndpoint(lambda body: "well " * 3000 if body["model"] == "helper" else steps) as server:
        model = ModelConfig(model_path="helper", base_url=server.url)
        helpers = (None, JudgeScorer(model)) if helper == "judge" else (HermesReasoner(scheduler, model),)
        result = solve(server, *helpers, algorithm="best_of_n", budget=2, time_limit=60, **limits)
    assert result.answer == "7" and result.stats.scorer_completion_tokens > 0 and result.stopped_by != "time"
    assert server.served <= limits.get("token_limit", inf) and len(server.requests) <= limits.get("call_limit", inf)


def test_a_scorer_that_tells_its_spending_afterwards_is_counted():
    class Costly(BatchScorer):
        async def rate(self, jobs, usage):
            usage.spend(1, 0, 1000)
            return [[0.9] * (len(job.steps) - job.start) for job in jobs]

    with StreamingEndpoint(RIGHT) as server:
        result = solve(server, None, Costly(), algorithm="best_of_n", concurrency=1, token_limit=500)
    assert (result.stopped_by, len(server.requests)) == ("tokens", 1)


def test_a_limit_on_tokens_does_not_raise_the_models_own_cap():
    with StreamingEndpoint(RIGHT) as server:
        model = ModelConfig(model_path="m", base_url=server.url, model_args={"max_completion_tokens": 90})
        HermesEngine(model, verifier=None).solve_sync(PROBLEM, SearchConfig(token_limit=9000))
    assert {body["max_tokens"] for body in server.requests} == {90}


@pytest.mark.parametrize(("asked", "expected"), [(None, ("24", False)), (0.65, ("9", False))])
def test_auto_stops_obeying_a_scorer_that_rejects_most_samples(asked, expected):
    replies = [*["Then it is 24.\n\nThe answer is: 24"] * 7, "The answer is: 9"]
    with StreamingEndpoint(*replies) as server:
        result = solve(server, None, Recorder(0.65, is_calibrated=True), threshold=asked, concurrency=1)
    assert (result.answer, result.is_pruned) == expected


def test_a_policy_that_never_stops_is_stopped():
    class Endless(Policy):
        def select(self):
            return [Draw(self.tree.root)]

    with StreamingEndpoint(RIGHT) as server:
        result = solve(server, algorithm=Endless, budget=2, max_steps=3)
    assert (result.answer, result.stopped_by, len(server.requests)) == ("24", "calls", 6)


@pytest.mark.parametrize("problem", [" ", None, "1" * 100_001], ids=["blank", "none", "long"])
def test_a_problem_that_is_no_text_or_too_long_costs_no_request(problem):
    with StreamingEndpoint(RIGHT) as server, pytest.raises(HermesError, match="100,000"):
        engine_at(server).solve_sync(problem)
    assert not server.requests


def test_effort_is_a_budget_unless_one_is_given():
    budgets = [SearchConfig(**given).budget for given in ({"effort": "low"}, {}, {"effort": "high", "budget": 5})]
    assert budgets == [4, 8, 5] and SearchConfig().algorithm == "auto"


@pytest.mark.parametrize(("option", "cause"), [("--algorithm=astar", "rebase"), ("--effort=max", "high")])
def test_a_bad_option_is_named(option, cause):
    run = hermes("solve", "?", option)
    assert run.returncode == 2 and cause in run.stderr and run.stderr.count("\n") == 1


def test_the_command_takes_a_scorer():
    with StreamingEndpoint(doubler(0)) as server:
        where = ("--model", "m", "--base-url", server.url)
        run = hermes("solve", PROBLEM, *where, "--algorithm", "mcts", "--scorer", "heuristic", "--no-lean", "--json")
    result = json.loads(run.stdout)
    assert result["answer"] == "24" and all(step["prm_score"] for step in result["best_chain"]["steps"])


def test_the_advisor_keeps_to_the_tokens_and_claims_only_what_was_measured(tool):
    problem = "A box holds 48 pens. How many pens are in 37 boxes?"
    unknown, measured = HermesEngine("m", verifier=tool), HermesEngine(MEASURED_MODEL, verifier=tool)
    tight, roomy = unknown.advise(problem, 300), unknown.advise(r"Solve $x^2 = 2$.", 6000)
    assert (tight.config.algorithm, tight.config.token_limit, tight.accuracy) == ("greedy", 300, None)
    assert (roomy.config.algorithm, roomy.config.budget, roomy.accuracy) == ("auto", 12, None)
    assert "GSM8K" in measured.advise(problem).reason and measured.advise(problem, 3000).accuracy is None


def test_a_real_model_is_searched_step_by_step(tool):
    engine = HermesEngine(ModelConfig(model_path=SMALL_MODEL, model_args={"seed": 0}), "heuristic", tool)
    config = SearchConfig(algorithm="beam", budget=4, max_tokens=70, max_steps=3)
    result = engine.solve_sync("Tom has 3 bags of 4 apples and eats 2. How many are left?", config)
    assert result.best_chain.n_steps > 1 and result.stats.requests > 4 and not result.notes
