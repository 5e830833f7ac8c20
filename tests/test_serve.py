"""The REST routes, the proxy and the guard, over real HTTP with real Lean."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from conftest import hermes
from serving import ENDLESS, PROBLEM, RIGHT, WRONG, engine_for, events_in, serving, wait_until
from starlette.testclient import TestClient
from streaming import PROMPT_TOKENS, Says, StreamingEndpoint

from hermes_agent import (
    HermesEngine,
    HermesError,
    HermesReasoner,
    SearchAlgorithm,
    SearchConfig,
    Solution,
    check_solutions,
)
from hermes_agent.report import search_page
from hermes_agent.search import SearchResult
from hermes_agent.serve import Limits, create_app
from hermes_agent.serve.batching import Batcher
from hermes_agent.verify.grammar import Grammar
from hermes_agent.verify.steps import Step

KEY = "sk-never-shown"
ASKED = [{"role": "user", "content": PROBLEM}]


@pytest.fixture(scope="module")
def shared(tool, tmp_path_factory):
    with StreamingEndpoint() as model:
        engine, limits = engine_for(model, tool, api_key=KEY), Limits(searches=1, queue=1)
        with serving(engine, tmp_path_factory.mktemp("serve"), SearchConfig(budget=2), limits=limits) as client:
            yield model, client


@pytest.fixture
def model(shared):
    model = shared[0]
    model.settle()
    model.replies, model.requests, model.pause, model.served, model.dropped = [RIGHT], [], 0, 0, 0
    return model


@pytest.fixture
def client(shared, model):
    return shared[1]


@pytest.fixture
def chat(client):
    with openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="anything", max_retries=0) as official:
        yield official


def test_verify_and_check_give_the_json_of_the_commands(client, tool):
    answered = client.post("/verify", json={"step": "So 2x = 7.", "context": "Let x = 3."}).json()
    assert answered == tool.check([Step("So 2x = 7.", "Let x = 3.")])[0].to_json()
    assert answered["verdict"] == "incorrect"
    [expected] = check_solutions([Solution(WRONG.split("\n\n"), PROBLEM, "a")], tool)
    row = {"id": "a", "problem": PROBLEM, "solution": WRONG, "label": 1}
    assert client.post("/check", json=row).json() == expected.to_json()
    rows = client.post("/check", json=[row, {"steps": ["1 + 1 = 2"]}]).json()
    assert [(row["id"], row["first_error"]) for row in rows] == [("a", 1), (1, -1)]


def test_check_uses_the_scorer(tool, model, tmp_path):
    with serving(engine_for(model, tool, "heuristic"), tmp_path) as client:
        steps = client.post("/check", json={"solution": WRONG}).json()["steps"]
    assert steps[0]["prm_score"] > steps[1]["prm_score"] == 0


def test_steps_that_arrive_together_share_a_run_and_keep_their_own_verdicts(tool, monkeypatch):
    sizes, check = [], Grammar.check
    monkeypatch.setattr(Grammar, "check", lambda self, steps: sizes.append(len(steps)) or check(self, steps))

    async def run():
        batcher = Batcher(tool)
        tasks = [asyncio.create_task(batcher.check(Step("So 2x = 6.", f"Let x = {n % 2 + 3}."))) for n in range(21)]
        await asyncio.sleep(0)
        tasks.pop().cancel()
        return [result.verdict for result in await asyncio.gather(*tasks)]

    assert asyncio.run(run()) == ["correct", "incorrect"] * 10 and sizes == [21]


def test_a_slow_batch_or_translator_holds_up_no_other_step(tool, scheduler, endpoint, monkeypatch):
    release, check = threading.Event(), Grammar.check
    endpoint.replies = [lambda _: release.wait(60) and "no statement"]
    translator = engine_for(endpoint, tool).generator

    def slow_on_sevens(self, steps):
        return (steps[0].text != "7 = 7" or release.wait(60)) and check(self, steps)

    async def run():
        batcher = Batcher(HermesReasoner(scheduler, translator))
        slow = [asyncio.create_task(batcher.check(Step("7 = 7")))]
        await asyncio.sleep(0.01)
        slow.append(asyncio.create_task(batcher.check(Step("Every group of prime order is cyclic."))))
        assert (await batcher.check(Step("2 + 2 = 5"))).verdict == "incorrect"
        assert not any(task.done() for task in slow)
        release.set()
        return [(result.verdict, bool(result.translation)) for result in await asyncio.gather(*slow)]

    monkeypatch.setattr(Grammar, "check", slow_on_sevens)
    assert asyncio.run(run()) == [("correct", False), ("undecided", True)]


def test_solve(client, model):
    model.replies = [WRONG, RIGHT]
    asked = {"problem": PROBLEM, "algorithm": "best_of_n", "budget": 3, "prune": False}
    short = client.post("/solve", json=asked).json()
    assert short["answer"] == "1776" and short["stats"]["chains_generated"] == 3 and "all_chains" not in short
    whole = client.post("/solve", json=asked | {"return_all_chains": True}).json()
    assert whole == json.loads(SearchResult.model_validate(whole).model_dump_json()) and len(whole["all_chains"]) == 3


def test_events_stream_and_end_with_the_result(client):
    response = client.post("/solve/stream", json={"problem": PROBLEM})
    events = list(events_in(response.iter_lines()))
    assert response.headers["content-type"].startswith("text/event-stream")
    assert {"text", "step", "verdict"} <= {event["kind"] for event in events}
    assert events[-1]["result"]["answer"] == "1776"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/solve", {"problem": PROBLEM}),
        ("/solve/stream", {"problem": PROBLEM}),
        ("/page/solve", {"problem": PROBLEM}),
        ("/v1/chat/completions", {"model": "auto", "messages": ASKED}),
        ("/v1/chat/completions", {"model": "auto", "messages": ASKED, "stream": True}),
    ],
)
def test_a_client_that_leaves_stops_its_search(client, model, path, body):
    model.replies, model.pause = [ENDLESS], 0.02

    async def leave():
        async with httpx.AsyncClient(base_url=client.base_url, timeout=60) as visitor:
            asking = asyncio.create_task(visitor.post(path, json=body))
            await asyncio.to_thread(wait_until, lambda: model.served)
            assert (await visitor.post("/verify", json={"step": "1 + 1 = 2"})).json()["verdict"] == "correct"
            asking.cancel()

    asyncio.run(leave())
    model.settle()
    assert model.dropped == len(model.requests)


def test_a_full_queue_is_refused_and_recovers(client, model):
    release = threading.Event()
    model.replies = [lambda _: release.wait(60) and RIGHT]
    with ThreadPoolExecutor(3) as threads:
        asking = [threads.submit(client.post, "/solve", json={"problem": PROBLEM}) for _ in range(3)]
        wait_until(lambda: any(one.done() for one in asking))
        refused = client.post("/solve/stream", json={"problem": PROBLEM})
        release.set()
    assert refused.status_code == 429 and refused.headers["retry-after"]
    assert sorted(one.result().status_code for one in asking) == [200, 200, 429]


def test_a_failing_model_is_named_without_its_key(client, model, chat):
    model.replies = [401]
    failed, streamed = (client.post(path, json={"problem": PROBLEM}) for path in ("/solve", "/solve/stream"))
    assert failed.status_code == 502 and "refused the API key" in failed.json()["error"]["message"]
    assert "event: error" in streamed.text and KEY not in failed.text + streamed.text
    with pytest.raises(openai.APIError, match="refused the API key"):
        list(chat.chat.completions.create(model="auto", messages=ASKED, stream=True))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        *[("/solve", {"problem": "p", name: "x"}, 422, name) for name in ("base_url", "model", "setup", "scorer")],
        *[(path, {"problem": "p", "budget": 65}, 422, "at most 64") for path in ("/solve", "/solve/stream", "/jobs")],
        ("/solve", {"problem": "p", "algorithm": "os.system"}, 422, "algorithm"),
        ("/solve", {"problem": " "}, 422, "problem: it is empty"),
        ("/solve", {"problem": "p", "temperature": float("nan")}, 422, "temperature"),
        ("/verify", {"step": "1" * 100_001}, 422, "100000"),
        ("/verify", {"step": "1" * 4_000_000}, 413, "4,000,000 bytes"),
        ("/verify", {"step": "\ud83d"}, 422, "step"),
        ("/verify", [], 422, "the body"),
        ("/check", {"problem": "p"}, 422, "`steps`"),
        ("/check", [{"steps": []}, {"steps": [1]}], 422, "1.steps.0"),
        ("/v1/chat/completions", {"model": "gpt", "messages": ASKED}, 404, "mcts"),
        ("/v1/chat/completions", {"model": "auto", "messages": []}, 400, "user"),
        ("/v1/chat/completions", {"model": "auto", "messages": ASKED, "n": 2}, 400, "`n`"),
        ("/v1/chat/completions", {"model": "auto", "messages": ASKED, "temperature": 9}, 422, "temperature"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_name_their_cause(client, model, path, body, status, cause):
    response = client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code == status and cause in response.json()["error"]["message"] and not model.requests


def test_bodies_that_are_broken_or_of_no_stated_length(client):
    kind = {"Content-Type": "application/json"}
    for broken in (b"{", b"\xff", b"[" * 100_000, b""):
        assert client.post("/verify", content=broken, headers=kind).status_code in (400, 422)
    assert client.post("/verify", content=iter([b" " * 1_000_001] * 4), headers=kind).status_code == 413


def test_a_request_cannot_raise_the_servers_cap_on_tokens(tool, model, tmp_path):
    with serving(engine_for(model, tool), tmp_path, SearchConfig(algorithm="greedy", max_tokens=100)) as client:
        for asked in (80, 5000):
            client.post("/solve", json={"problem": PROBLEM, "max_tokens": asked}).raise_for_status()
    assert [request["max_tokens"] for request in model.requests] == [80, 100]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.test", "Origin": "http://rebound.test"}, 403),
        ({"Host": "localhost.rebound.test"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    response = client.post("/verify", json={"step": "1 + 1 = 2"}, headers=headers)
    assert response.status_code == status and "access-control-allow-origin" not in response.headers


def test_a_token_guards_every_route_that_does_anything(tool, model, tmp_path):
    with serving(engine_for(model, tool), tmp_path, token="secret") as client:
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
        for method, path in [*routes, ("post", "/page/check"), ("post", "/page/solve")]:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                assert client.request(method, path, json={}, headers=headers).status_code == 401
        assert len(routes) == 10 and client.get("/health").json()["status"] == "ok"
        assert client.get("/v1/models", headers={"Authorization": "Bearer secret", "Host": "a.test"}).status_code == 200


def test_no_other_address_is_served_without_a_token(tool, model, tmp_path):
    engine, file = engine_for(model, tool), tmp_path / "jobs.sqlite"
    in_process = TestClient(create_app(engine, verifier=tool, jobs=file), "http://elsewhere.test")
    assert in_process.get("/health", headers={"Host": "localhost"}).status_code == 403
    with pytest.raises(HermesError, match="token"):
        create_app(engine, jobs=file, token="")
    refused = hermes("serve", "--host", "0.0.0.0", "--port", "0", "--jobs", file)
    assert refused.returncode == 2 and "HERMES_TOKEN" in refused.stderr


@pytest.mark.parametrize("algorithm", ["auto", "majority"])
def test_the_official_client_gets_the_winning_solution_and_true_usage(chat, model, algorithm):
    model.replies = [Says(RIGHT, thinking="Let me see.")]
    reply = chat.chat.completions.create(model=algorithm, messages=ASKED)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (RIGHT, "stop")
    assert reply.usage.completion_tokens == model.served
    assert reply.usage.prompt_tokens == PROMPT_TOKENS * len(model.requests)
    assert reply.hermes["answer"] == "1776" and reply.hermes["verdicts"][1] == "correct"


def test_the_official_client_streams(chat, model):
    model.replies = [WRONG, RIGHT]
    settings = {"stream": True, "stream_options": {"include_usage": True}, "extra_body": {"budget": 3}}
    *chunks, last = chat.chat.completions.create(model="majority", messages=ASKED, **settings)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == WRONG
    assert chunks[-1].choices[0].finish_reason == "stop" and chunks[-1].hermes["verdicts"][1] == "incorrect"
    assert last.usage.completion_tokens == model.served and len(model.requests) == 3
    assert [listed.id for listed in chat.models.list()] == list(SearchAlgorithm)


def test_code_stays_code_in_the_proxy_and_on_the_page(model, tool, tmp_path):
    program = 'def price(n):\n    return "$x$" * n\n'
    model.replies, problem = [f"```python\n{program}```"], 'Write price.\n\nassert price(1) == "$x$"'
    engine = HermesEngine(engine_for(model, tool).generator, domain="code")
    with serving(engine, tmp_path, SearchConfig(algorithm="greedy"), verifier=tool) as client:
        asked = {"model": "greedy", "messages": [{"role": "user", "content": problem}]}
        reply = client.post("/v1/chat/completions", json=asked).json()
        *_, drawn = events_in(client.post("/page/solve", json={"problem": problem}).iter_lines())
    assert reply["choices"][0]["message"]["content"] == model.replies[0]
    for page in (drawn["html"], search_page(problem, engine.solve_sync(problem, SearchConfig(algorithm="greedy")))):
        assert "    return &#34;$x$" in page and "<math" not in page and "Lean" not in page


def test_the_proxy_passes_on_the_conversation_and_its_cap(chat, model):
    model.replies = [ENDLESS]
    earlier = [{"role": "system", "content": "Be brief."}, *ASKED, {"role": "assistant", "content": "1776"}]
    messages = [*earlier, {"role": "user", "content": [{"type": "text", "text": "And in 38?"}]}]
    reply = chat.chat.completions.create(model="greedy", messages=messages, max_completion_tokens=70)
    system, problem = (message["content"] for message in model.requests[0]["messages"])
    assert system.startswith("Be brief.\n\n") and PROBLEM in problem and problem.endswith("And in 38?")
    assert reply.choices[0].finish_reason == "length" and reply.usage.completion_tokens == 70
