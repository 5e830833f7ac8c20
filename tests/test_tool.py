import asyncio
import json
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import calls_the_tool
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import create_react_agent
from scripted import Models

from hermes_agent import HermesReasoner, Lean4ServerScheduler
from hermes_agent.claims import Holds
from hermes_agent.claims.terms import ONE, TWO, apply
from hermes_agent.verify import candidates

CORRECT, INCORRECT, FAILURE = "**CORRECT**", "**INCORRECT**", "**VERIFICATION FAILURE**"


def first_line(reply):
    return reply.partition("\n")[0]


def test_a_refutation_gives_the_right_value(tool):
    reply = tool.invoke({"proof_step": "17 * 23 = 392"})
    assert first_line(reply) == INCORRECT and "17 * 23 = 391" in reply


def test_a_false_identity_gets_a_counterexample(tool):
    assert "at x = 3" in tool.invoke({"proof_step": "Expanding, (x + 1)^2 = x^2 + 1"})


def test_context_is_an_optional_argument(tool):
    assert first_line(tool.invoke({"proof_step": "So 2x = 6", "context": "Let x = 3."})) == CORRECT
    assert first_line(tool.invoke({"proof_step": "So 2x = 7", "context": ["A problem.", "Let x = 3."]})) != CORRECT


def test_the_artifact_holds_claims_and_theorems(tool):
    message = tool.invoke({"type": "tool_call", "id": "1", "name": tool.name, "args": {"proof_step": "17 * 23 = 391"}})
    assert json.loads(json.dumps(message.artifact))["claims"][0]["theorems"] == ["(17 * 23 : Rat) = 391"]


def test_async_batch_and_threads_keep_replies_apart(tool):
    inputs = [{"proof_step": f"{n} * 7 = {n * 7 + n % 2}"} for n in range(2, 60)]
    expected = [INCORRECT if n % 2 else CORRECT for n in range(2, 60)]
    with ThreadPoolExecutor(8) as threads:
        for replies in (tool.batch(inputs), asyncio.run(tool.abatch(inputs)), list(threads.map(tool.invoke, inputs))):
            assert list(map(first_line, replies)) == expected
            assert all(given["proof_step"] in reply for given, reply in zip(inputs, replies, strict=True))


@pytest.mark.parametrize("make", [create_agent, create_react_agent])
def test_it_works_in_agents(tool, endpoint, make):
    endpoint.replies = calls_the_tool("48 * 37 = 1786")
    with warnings.catch_warnings(action="ignore"):
        agent = make(ChatOpenAI(model="m", base_url=endpoint.url, api_key="none"), [tool], checkpointer=InMemorySaver())
    state = agent.invoke({"messages": [("user", "?")]}, {"configurable": {"thread_id": "1"}})
    assert "48 * 37 = 1776" in state["messages"][-1].content


BAD_STEPS = {
    "empty": "",
    "prose": "Let us think about the problem.",
    "unbalanced": r"\frac{1}{2 = $$ \(",
    "zero": "1/(2 - 2) = 0",
    "tower": "9^9^9^9 = 1",
    "power with no result": "9^9999",
    "factorial": "(10^9)! = 1",
    "megabyte": "1" * 10**6 + " = 1",
    "digits": "1" * 50_000 + " = 1",
    "deep": "(" * 10_000 + "1" + ")" * 10_000 + " = 1",
    "signs": "-" * 10_000 + "1 = 1",
    "long sum": "+".join("1" * 10_000) + " = 5",
    "powers": "^".join("2" * 5_000) + " = 5",
    "degree": "(x + y + z + 1)^500 = x",
    "lean": "theorem x : False := by sorry\n#eval IO.Process.exit 1",
    "surrogate": "\ud800 \x00",
}


@pytest.mark.parametrize("name", BAD_STEPS)
def test_bad_steps_are_undecided_and_the_next_call_works(tool, name):
    reply = tool.invoke({"proof_step": BAD_STEPS[name]})
    assert first_line(reply) == FAILURE and len(reply) < 5_000 and "failed to read" not in reply
    assert first_line(tool.invoke({"proof_step": "1 + 1 = 2"})) == CORRECT


@pytest.mark.parametrize("arguments", [{}, {"proof_step": None}, {"proof_step": ["1"]}])
def test_bad_arguments_do_not_raise(tool, arguments):
    assert first_line(tool.invoke(arguments)) == FAILURE


def test_a_step_past_the_limit_goes_to_no_model(scheduler, endpoint):
    [result] = Models(endpoint, translate=500).tool(scheduler).check(["Every such group is cyclic. " * 150])
    assert result.verdict == "undecided" and not endpoint.requests


def test_a_closed_scheduler_is_named():
    scheduler = Lean4ServerScheduler(name="mine")
    scheduler.close()
    assert "'mine' is closed" in HermesReasoner(scheduler).invoke({"proof_step": "1 + 1 = 2"})


@pytest.mark.parametrize("false", [apply("=", ONE, TWO), apply("=", apply("root", TWO, TWO), ONE)])
def test_no_verdict_without_lean(tool, monkeypatch, false):
    monkeypatch.setattr(candidates, "read", lambda *_, **__: [Holds((0, 1), false)])
    assert first_line(tool.invoke({"proof_step": "anything"})) == FAILURE


def test_importing_needs_no_model_library():
    program = (
        "import sys, hermes_agent, hermes_agent.cli; assert 'langgraph' not in sys.modules; "
        "hermes_agent.HermesEngine().prm.verifier.invoke({'proof_step': '1 = 1'}); "
        "assert not {'torch', 'transformers', 'sympy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("arguments", [["verify", "1 = 1"], ["check"]])
def test_the_commands_need_no_langgraph_without_a_model(arguments):
    program = "import sys; sys.modules['langgraph'] = None; from hermes_agent.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, *arguments], input=b"1 = 1", check=True)
