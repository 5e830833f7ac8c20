import asyncio
import json
import os
import socket
import subprocess
import sys

import pytest
from conftest import ROOT, SMALL_MODEL, calls_the_tool, hermes, setup_file
from langchain_core.language_models import FakeListChatModel

from hermes_agent import HermesEngine, HermesError, ModelConfig, ProcessRewardTool, SearchConfig, load_config
from hermes_agent.models.chat import as_config
from hermes_agent.tasks.answers import same_answer

RIGHT = "6 * 7 = 42\n\nThe answer is: 42 apples."
WRONG = "6 * 7 = 43\n\nThe answer is: 43"


def solve(generator, verifier, **settings):
    config = SearchConfig(**{"algorithm": "best_of_n", **settings})
    return HermesEngine(generator, verifier=verifier).solve_sync("What is 6 times 7?", config)


def at(endpoint, **fields):
    return ModelConfig(model_path="m", base_url=endpoint.url, **fields)


def test_lean_outvotes_a_wrong_majority(tool, endpoint):
    endpoint.replies = [WRONG, WRONG, RIGHT, WRONG]
    result = solve(at(endpoint), tool, budget=4)
    assert (result.answer, result.confidence, result.best_chain.chain_score) == ("42", 0.2, 1)
    assert [(step.verdict, step.prm_score, step.is_terminal) for step in result.best_chain.steps] == [
        ("correct", None, False),
        ("undecided", None, True),
    ]
    assert (result.stats.chains_generated, result.stats.completion_tokens, result.stats.nodes_explored) == (4, 28, 4)
    assert solve(at(endpoint), None, budget=4).answer == "43"


def test_ties_go_to_the_commonest_answer_in_any_notation(tool):
    replies = ["1 + 1 = 2\n\nThe answer is 2", "The answer is 0.5", r"\boxed{\frac{1}{2}}", "No idea."]
    assert same_answer(solve(FakeListChatModel(responses=replies), tool, budget=4).answer, "1/2")


def test_greedy_is_one_sample_at_temperature_zero(tool, endpoint):
    endpoint.replies = [f"<think>6 * 7 = 41</think>{RIGHT}"]
    result = solve(at(endpoint), tool, algorithm="greedy", max_tokens=99)
    [request] = endpoint.requests
    assert (request["temperature"], request["max_tokens"], "n" in request) == (0, 99, False)
    assert result.best_chain.chain_score == 1


def test_one_engine_serves_several_event_loops(tool, endpoint):
    endpoint.replies = [RIGHT]
    engine = HermesEngine(at(endpoint), verifier=tool)
    assert [asyncio.run(engine.solve("?", SearchConfig(budget=2))).stats.failed_samples for _ in range(2)] == [0, 0]


def test_a_scorer_joins_lean(tool):
    class Half:
        def score(self, problem, steps):
            return [0.5] * len(steps)

    scores = ProcessRewardTool(scorer=Half(), verifier=tool).invoke({"steps": ["1 + 1 = 2", "1 + 1 = 3"]})
    assert [step["prm_score"] for step in scores] == [0.5, 0]


def test_an_endpoint_gets_no_other_providers_key(endpoint):
    endpoint.replies = [RIGHT]
    secrets = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"), "secret")
    run = hermes("solve", "?", "--model", "m", "--base-url", endpoint.url, "--json", env={**os.environ, **secrets})
    assert json.loads(run.stdout)["answer"] == "42" and "secret" not in str(endpoint.headers)


@pytest.mark.parametrize(("status", "cause"), [(401, "refused the API key"), (404, "404")])
def test_a_refusal_is_one_line_without_the_key(endpoint, status, cause):
    endpoint.replies = [status]
    run = hermes(
        "solve",
        "?",
        "--model",
        "m",
        "--base-url",
        endpoint.url,
        "--api-key-env",
        "KEY",
        env={**os.environ, "KEY": "secret"},
    )
    assert endpoint.headers[0]["authorization"] == "Bearer secret"
    assert run.returncode == 2 and cause in run.stderr and "secret" not in run.stderr and run.stderr.count("\n") == 1


def test_a_dead_endpoint_is_named(tool):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(HermesError, match=f"cannot connect to {url}"):
            solve(ModelConfig(model_path="m", base_url=url, model_args={"max_retries": 0}), tool)


def test_with_no_generator_the_model_is_local_whatever_is_in_the_folder(monkeypatch, tmp_path):
    setup_file(tmp_path, "raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert (as_config(None).model_path, as_config(None).url) == ("HuggingFaceTB/SmolLM3-3B", None)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "model_path"),
        ("model_path = 'm'\nbase_ulr = 'x'", "base_url"),
        ("import os\napi_key = os.environ['NO_SUCH']", "NO_SUCH"),
        ("=", "SyntaxError"),
    ],
)
def test_faults_in_a_config_are_named(tmp_path, source, cause):
    (tmp_path / "c.py").write_text(source)
    with pytest.raises(HermesError, match=cause):
        load_config(tmp_path / "c.py")


def test_a_vllm_host():
    assert ModelConfig(model_path="m", api_mode=False, base_url="gpu", port=81).url == "http://gpu:81/v1"


def test_a_real_model_samples_in_one_batch(tool):
    config = ModelConfig(model_path=SMALL_MODEL, model_args={"seed": 0})
    result = solve(config, tool, budget=3, max_tokens=40, prune=False)
    greedy = [solve(config, tool, algorithm="greedy", max_tokens=20) for _ in range(2)]
    assert len({chain.steps[0].text for chain in result.all_chains}) > 1 and 3 < result.stats.completion_tokens <= 120
    assert result.stats.prompt_tokens == 3 * greedy[0].stats.prompt_tokens > 0
    assert greedy[0].best_chain == greedy[1].best_chain


def demo(tmp_path, config):
    environment = {**os.environ, "HERMES_SETUP": str(setup_file(tmp_path, config))}
    return subprocess.run(
        [sys.executable, ROOT / "demo.py"], env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_the_demo_with_a_real_model(tmp_path):
    shown = demo(tmp_path, f"model_path = {SMALL_MODEL!r}\nmodel_args = {{'max_tokens': 40}}")
    assert "48 * 37 = 1776" in shown and "[calls verify_one_mathematical_step" in shown and "Answer:" in shown


def test_the_demo_runs_the_agent_on_an_endpoint(tmp_path, endpoint):
    endpoint.replies = calls_the_tool("47 * 68 = 3096")
    assert "47 * 68 = 3196" in demo(tmp_path, f"model_path = 'm'\nbase_url = {endpoint.url!r}")
