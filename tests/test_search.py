"""What holds for every algorithm. The generator is scripted, since the subject is control flow; Lean is real."""

import asyncio
import itertools
import random
import threading

import pytest
from langchain_core.language_models import FakeListChatModel
from streaming import PROMPT_TOKENS, Refuses, Says, StreamingEndpoint

from hermes_agent import HermesEngine, HermesError, ModelConfig, SearchAlgorithm, SearchConfig
from hermes_agent.search import Draw, Policy

PROBLEM = "Start from 3 and double it three times."
RIGHT = "3 * 2 = 6\n\n6 * 2 = 12\n\n12 * 2 = 24\n\nThe answer is: 24"
WRONG = "3 * 2 = 6\n\n6 * 2 = 13\n\n13 * 2 = 26\n\nThe answer is: 26"
LONG = "3 * 2 = 6\n\n" + "and so on " * 3000

_names = itertools.count()


class OneByOne(Policy):
    """A user's own: samples in turn until one has finished."""

    def select(self):
        is_done = any(branch.ending == "finished" for branch in self.tree.ended)
        is_spent = self.tree.draws == self.config.budget
        return [] if self.tree.running or is_done or is_spent else [Draw(self.tree.root)]


every_algorithm = pytest.mark.parametrize("algorithm", [*SearchAlgorithm, OneByOne])


def prefix_of(body):
    last = body["messages"][-1]
    return last["content"] if last["role"] == "assistant" else ""


def doubler(slips, seed=0):
    """A model that goes on from any prefix, and gets a share of its later doublings wrong."""
    dice = random.Random(seed)

    def reply(body):
        done = prefix_of(body).split("\n\n")[:-1]
        value, steps = int(done[-1].split()[-1]) if done else 3, []
        for _ in range(3 - len(done)):
            doubled = value * 2 + (dice.random() < slips and value > 3)
            steps.append(f"{dice.choice(['Now', 'Next', 'Then'])} {value} * 2 = {doubled}")
            value = doubled
        return "\n\n".join([*steps, f"The answer is: {value}"])

    return reply


def create_model(samples, can_continue):
    """Serve `samples` in turn. A continuation is the rest of a sample that starts with its prefix."""
    turns = itertools.cycle(samples)

    def reply(body):
        if not (prefix := prefix_of(body)):
            return next(turns)
        return next(text for text in samples if text.startswith(prefix))[len(prefix) :] if can_continue else 400

    return reply


def engine_at(server, verifier=None, scorer=None):
    # What is learned about an endpoint is kept by its address and model, and ports are used again.
    return HermesEngine(ModelConfig(model_path=f"m{next(_names)}", base_url=server.url), scorer, verifier)


def solve(server, verifier=None, scorer=None, **settings):
    result = engine_at(server, verifier, scorer).solve_sync(PROBLEM, SearchConfig(**settings))
    server.settle()
    return result


def texts(chain):
    return tuple(step.text for step in chain.steps)


class Recorder:
    """Scores a step by its wording."""

    def __init__(self, threshold=None, is_calibrated=False):
        self.threshold, self.is_calibrated, self.seen = threshold, is_calibrated, []

    def score(self, problem, steps):
        self.seen.append(tuple(steps))
        return [{"Now": 0.95, "Next": 0.7, "Then": 0.3}.get(step.split()[0], 1.0) for step in steps]


@every_algorithm
@pytest.mark.parametrize("seed", range(2))
def test_lean_steers_to_the_right_answer_within_the_budget(tool, algorithm, seed):
    with StreamingEndpoint(doubler(0.25, seed)) as server:
        result = solve(server, tool, algorithm=algorithm, budget=6, prune=True, resumes=4, concurrency=1)
    assert (result.answer, result.is_pruned, result.stopped_by, result.notes) == ("24", False, None, [])
    assert result.best_chain in result.all_chains and 0 < result.confidence <= 1
    assert [step.is_terminal for step in result.best_chain.steps] == [False, False, False, True]
    assert [step.verdict for step in result.best_chain.steps[:3]] == ["correct"] * 3
    for chain in result.all_chains:
        is_refuted = any(step.verdict == "incorrect" for step in chain.steps)
        assert (chain.ending == "pruned") == is_refuted == (chain.chain_score == 0)
    assert tuple(step.text for step in result.tree if step.is_best) == texts(result.best_chain)
    first_refuted = {
        next(step.text for step in chain.steps if step.verdict == "incorrect")
        for chain in result.all_chains
        if chain.ending == "pruned"
    }
    assert all(step.parent < step.id for step in result.tree)
    assert {step.text for step in result.tree if step.is_pruned} == first_refuted
    starts = {texts(chain)[:at] for chain in result.all_chains for at in range(1, chain.n_steps + 1)}
    assert result.stats.nodes_explored == len(starts) and result.stats.requests == len(server.requests)
    assert result.stats.chains_generated <= 6 * (4 if algorithm in ("beam", "rebase", "backtracking") else 1)


@every_algorithm
def test_only_the_lookahead_goes_on_from_a_refuted_step(tool, algorithm):
    with StreamingEndpoint(doubler(0.5)) as server:
        result = solve(server, tool, algorithm=algorithm, prune=True)
    prefixes = [[int(step.split()[-1]) for step in prefix_of(body).split("\n\n")[:-1]] for body in server.requests]
    refuted_prefixes = [values for values in prefixes if values != [6, 12, 24][: len(values)]]
    assert all(values[:-1] == [6, 12][: len(values) - 1] for values in refuted_prefixes)
    assert len(refuted_prefixes) <= result.stats.pruned_chains * (algorithm in ("beam", "rebase", "backtracking"))


@every_algorithm
def test_without_resuming_the_budget_holds_at_every_depth(algorithm):
    with StreamingEndpoint(doubler(0.3)) as server:
        solve(server, None, Recorder(0.65), algorithm=algorithm, budget=5, resumes=0, concurrency=3)
    depths = [prefix_of(body).count("\n\n") for body in server.requests]
    is_stepwise = algorithm in ("beam", "rebase", "backtracking")
    # A step search may end with one request more, to write out its best start.
    assert max(map(depths.count, depths)) <= 6 if is_stepwise else len(depths) <= 5 + (algorithm == "mcts")


@every_algorithm
def test_no_step_is_scored_twice(algorithm):
    scorer = Recorder()
    with StreamingEndpoint(doubler(0.3)) as server:
        result = solve(server, None, scorer, algorithm=algorithm)
    assert len(scorer.seen) == len(set(scorer.seen)) == result.stats.prm_calls > 0
    assert all(step.prm_score is not None for step in result.best_chain.steps)


@every_algorithm
def test_if_all_is_pruned_the_best_is_marked(tool, algorithm):
    with StreamingEndpoint(doubler(1), pause=0.001) as server:
        result = solve(server, tool, algorithm=algorithm, budget=3, prune=True, repair=False)
    assert (result.answer, result.is_pruned, result.confidence) == ("27", True, 0)


@every_algorithm
def test_failed_samples_are_drawn_again(algorithm):
    model = doubler(0)
    faults = [Says(""), {"choices": []}, 404, Says("Now 3", finish_reason="length"), Says("Now", finish_reason=None)]
    with StreamingEndpoint(*(reply for fault in faults for reply in (fault, model))) as server:
        result = solve(server, algorithm=algorithm, budget=4, concurrency=1)
    assert result.answer == "24" and result.stats.failed_samples > 0 and result.stats.requests == len(server.requests)


@every_algorithm
def test_an_endpoint_that_only_fails_is_named_and_soon_left_alone(algorithm):
    with StreamingEndpoint(401) as server, pytest.raises(HermesError, match="refused the API key"):
        solve(server, algorithm=algorithm, budget=500, concurrency=2)
    assert len(server.requests) < 10


@every_algorithm
@pytest.mark.parametrize(
    "reply",
    [
        lambda text: Says(text, thinking="3 * 2 = 7\n\nNo.\n\nIt is 6.\n\n"),
        lambda text: f"<think>3 * 2 = 7\n\nNo.\n\nIt is 6.\n\n</think>{text}",
        lambda text: f"3 * 2 = 7\n\nNo.\n\nIt is 6.\n\n</think>{text}",
    ],
    ids=["field", "tags", "closing tag"],
)
def test_thinking_is_counted_and_never_pruned(tool, algorithm, reply):
    model = doubler(0)
    with StreamingEndpoint(lambda body: model(body) if prefix_of(body) else reply(model(body)), pause=0.001) as server:
        result = solve(server, tool, algorithm=algorithm, budget=2, prune=True)
    assert (result.answer, result.stats.pruned_chains, result.best_chain.n_steps) == ("24", 0, 4)
    assert result.stats.completion_tokens >= len(RIGHT.split()) + 3 + 9


@every_algorithm
@pytest.mark.parametrize("model", ["endpoint", "langchain"])
def test_a_generator_that_cannot_continue_still_solves(tool, algorithm, model):
    whole, config = itertools.cycle([RIGHT, WRONG, RIGHT]), SearchConfig(algorithm=algorithm, budget=3)
    with StreamingEndpoint(lambda body: 400 if prefix_of(body) else next(whole)) as server:
        chat = FakeListChatModel(responses=[RIGHT, WRONG, RIGHT])
        engine = engine_at(server, tool) if model == "endpoint" else HermesEngine(chat, verifier=tool)
        result = engine.solve_sync(PROBLEM, config)
    assert (result.answer, result.stats.failed_samples, result.stats.resumed_samples) == ("24", 0, 0)
    assert bool(result.notes) == (algorithm in ("beam", "mcts", "backtracking", "rebase"))


@every_algorithm
@pytest.mark.parametrize("limit", [1, 30, 2500])
def test_the_limit_on_tokens_is_hard(algorithm, limit):
    with StreamingEndpoint("and so on " * 300) as server:
        solve(server, algorithm=algorithm, token_limit=limit)
    assert 0 < server.served <= limit


@every_algorithm
def test_the_limit_on_calls_counts_retries(algorithm):
    with StreamingEndpoint(Refuses(500), doubler(0), Refuses(429)) as server:
        result = solve(server, algorithm=algorithm, call_limit=2)
    assert len(server.requests) == result.stats.requests == 2


@every_algorithm
def test_the_limit_on_time_drops_the_requests(algorithm):
    with StreamingEndpoint(LONG, pause=0.01) as server:
        result = solve(server, algorithm=algorithm, budget=2, time_limit=0.15)
    assert (result.answer, result.stopped_by) == (None, "time") and server.dropped == len(server.requests)


@every_algorithm
@pytest.mark.parametrize("door", ["solve", "graph"])
def test_cancelling_stops_the_requests(algorithm, door):
    asked = threading.Event()

    async def cancel(engine):
        config = SearchConfig(algorithm=algorithm, budget=3)
        given = {"problem": PROBLEM, "config": config}
        search = engine.solve(PROBLEM, config) if door == "solve" else engine.graph(algorithm).ainvoke(given)
        task = asyncio.create_task(search)
        await asyncio.to_thread(asked.wait, 10)
        task.cancel()
        await asyncio.wait([task])
        await asyncio.to_thread(server.settle)  # while the loop is still open

    with StreamingEndpoint(lambda _: asked.set() or LONG, pause=0.01) as server:
        asyncio.run(cancel(engine_at(server)))
    assert server.dropped == len(server.requests) > 0


@pytest.mark.parametrize("algorithm", ["greedy", "best_of_n", "majority", "mcts"])
def test_stats_are_what_the_endpoint_served(algorithm):
    with StreamingEndpoint(doubler(0.3)) as server:
        stats = solve(server, algorithm=algorithm).stats
    assert (stats.completion_tokens, stats.prompt_tokens) == (server.served, PROMPT_TOKENS * len(server.requests))
    assert not stats.tokens_are_estimated
