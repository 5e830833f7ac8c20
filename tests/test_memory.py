import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_openai import ChatOpenAI
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from scripted import Models, stated

from hermes_agent import HermesReasoner
from hermes_agent.verify.steps import Step

ANY_EMBEDDING = DeterministicFakeEmbedding(size=8)
SOLVED, USES_IT = "Since x + 2 = 5, x = 3.", "So 2x = 6."


def in_thread(name):
    return {"configurable": {"thread_id": name}}


def verdict(tool, step, config=None, **arguments):
    return tool.invoke({"proof_step": step, **arguments}, config).partition("\n")[0].strip("*")


@pytest.fixture
def remembering(scheduler):
    return lambda **settings: HermesReasoner(scheduler, embedding_model=ANY_EMBEDDING, **settings)


def test_a_claim_serves_its_own_thread_and_user_alone(remembering):
    store = InMemoryStore()
    tool, other = remembering(store=store, user_id="a.b"), remembering(store=store, user_id="a")
    assert verdict(tool, SOLVED, in_thread("1")) == verdict(tool, USES_IT, in_thread("1")) == "CORRECT"
    strangers = [(tool, in_thread("2")), (tool, None), (other, in_thread("1"))]
    assert {verdict(asked, USES_IT, config) for asked, config in strangers} == {"VERIFICATION FAILURE"}


def test_memory_never_refutes(remembering):
    tool = remembering()
    verdict(tool, SOLVED, in_thread("1"))
    assert verdict(tool, "So 2x = 8.", in_thread("1")) == "VERIFICATION FAILURE"


def test_without_a_thread_the_problem_is_the_scope(remembering):
    tool = remembering()
    verdict(tool, SOLVED, context="One problem.")
    assert verdict(tool, USES_IT, context="One problem.") == "CORRECT"
    assert verdict(tool, USES_IT, context="Another problem.") != "CORRECT"


@pytest.mark.parametrize("is_async", [False, True])
def test_without_a_thread_an_agent_s_run_is_the_scope(remembering, endpoint, is_async):
    tool = remembering()
    agent = create_agent(ChatOpenAI(model="m", base_url=endpoint.url, api_key="none"), [tool])

    def run(*steps):
        functions = [{"name": tool.name, "arguments": json.dumps({"proof_step": step})} for step in steps]
        calls = [{"id": str(at), "type": "function", "function": one} for at, one in enumerate(functions)]
        replies = iter([*({"content": None, "tool_calls": [call]} for call in calls), "Done."])
        endpoint.replies, question = [lambda _: next(replies)], {"messages": [("user", "Solve it.")]}
        return (asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question))["messages"][-2].text

    assert run(SOLVED, USES_IT).startswith("**CORRECT**")
    assert run(USES_IT).startswith("**VERIFICATION FAILURE**")
    assert set(endpoint.requests[0]["tools"][0]["function"]["parameters"]["properties"]) == {"proof_step", "context"}


def test_with_no_scope_only_bare_calculations_are_recalled(scheduler, endpoint):
    models = Models(endpoint, translate="NONE")
    tool = models.tool(scheduler, embedding_model=ANY_EMBEDDING)
    for step in (
        SOLVED,
        "Ada has 6 * 7 = 42 pens.",
        "8 * 9 = 71",
        "Then 5 * 5 = 25, but 6 * 6 = 35.",
        "It is a prism.",
    ):
        verdict(tool, step)
    verdict(tool, "It is a cube.")
    recalled = models.asked["translate"][-1].partition("Proved earlier:")[2].partition("Step:")[0]
    assert recalled.strip() == "(6 * 7 : Rat) = 42"


def test_a_branch_recalls_only_its_own_steps(scheduler, endpoint):
    models = Models(endpoint, translate="NONE")
    tool = models.tool(scheduler, embedding_model=ANY_EMBEDDING)
    tool.check([Step("6 * 7 = 42", "A problem."), Step("5 * 5 = 25", "A problem.")])
    tool.check([Step("It is a cube.", ["A problem.", "6 * 7 = 42"])])
    assert "(6 * 7 : Rat) = 42" in models.asked["translate"][0] and "25" not in models.asked["translate"][0]


def test_a_verdict_that_drew_on_memory_stays_in_its_scope(scheduler, endpoint):
    step = "Its double is thus the number 6."
    models = Models(endpoint, translate=stated("(x : ℝ) (h : x + 2 = 5) : 2 * x = 6"))
    tool = models.tool(scheduler, embedding_model=ANY_EMBEDDING)
    verdict(tool, SOLVED, in_thread("1"))
    assert verdict(tool, step, in_thread("1")) == verdict(tool, step, in_thread("1")) == "CORRECT"
    assert len(endpoint.requests) == 3 and "x + 2 = 5" in models.asked["translate"][0]
    assert verdict(tool, step, in_thread("2")) == "VERIFICATION FAILURE"
    Models(endpoint, translate=stated("(x : ℝ) (h : x + 2 = 5) : 2 * x = 8"))
    assert "out of date" in tool.invoke({"proof_step": step.replace("6", "8")}, in_thread("1"))


def test_recall_reads_only_the_latest_claims_and_loses_none(remembering, monkeypatch):
    monkeypatch.setattr("hermes_agent.verify.memory.MAX_COMPARED", 2)
    tool = remembering(store=(store := InMemoryStore()))
    for step in ("Since y + 1 = 2, y = 1.", "Since z + 1 = 3, z = 2.", SOLVED):
        verdict(tool, step, in_thread("1"))
    before = store.search((), limit=100)
    assert verdict(tool, "So 2y = 2.", in_thread("1")) == "VERIFICATION FAILURE"
    assert sorted(str(item.value) for item in store.search((), limit=100)) == sorted(str(i.value) for i in before)
    assert len(store.search(before[0].namespace)) == 2 < len(store.search(("hermes",))) == len(before)
    assert verdict(tool, USES_IT, in_thread("1")) == "CORRECT"


def test_memory_from_a_newer_hermes_is_refused(remembering):
    tool = remembering(store=(store := InMemoryStore()))
    verdict(tool, SOLVED, in_thread("1"))
    for item in store.search(()):
        store.put(item.namespace, item.key, item.value | {"format": 2})
    assert "newer Hermes" in tool.invoke({"proof_step": USES_IT}, in_thread("1"))


def test_sqlite_keeps_memory(remembering, tmp_path):
    for step in (SOLVED, USES_IT):
        with SqliteStore.from_conn_string(str(tmp_path / "memory.db")) as store:
            assert verdict(remembering(store=store), step, in_thread("1")) == "CORRECT"


def test_a_real_embedding_model_finds_the_nearest(scheduler, endpoint):
    from langchain_huggingface import HuggingFaceEmbeddings

    models = Models(endpoint, translate="NONE")
    embeddings = HuggingFaceEmbeddings(model_name="sentence-transformers/all-MiniLM-L6-v2")
    tool = models.tool(scheduler, embedding_model=embeddings, memory_buffer_n=1)
    for step in (
        "The train covers 60 * 3 = 180 miles.",
        "The orchard has 12 * 8 = 96 apples.",
        "The rent is 4 * 250 = 1000 dollars.",
    ):
        assert verdict(tool, step, in_thread("1")) == "CORRECT"
    for step, near, far in (("Half of the fruit is ripe.", "96", "180"), ("The journey by rail is long.", "180", "96")):
        verdict(tool, step, in_thread("1"))
        assert near in models.asked["translate"][-1] and far not in models.asked["translate"][-1]
