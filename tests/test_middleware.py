import asyncio

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from hermes_agent import HermesMiddleware

WRONG, RIGHT = "48 * 37 = 1786\n\nThe answer is: 1786", "48 * 37 = 1776\n\nThe answer is: 1776"


@pytest.fixture(params=["sync", "async"])
def ask(request, tool, endpoint):
    model = ChatOpenAI(model="m", base_url=endpoint.url, api_key="none")
    agent = create_agent(model, middleware=[HermesMiddleware(tool)], checkpointer=InMemorySaver())
    arguments = {"messages": [("user", "What is 48 * 37?")]}, {"configurable": {"thread_id": "1"}}
    with asyncio.Runner() as runner:
        run = (
            (lambda: agent.invoke(*arguments))
            if request.param == "sync"
            else lambda: runner.run(agent.ainvoke(*arguments))
        )
        yield lambda: run()["messages"][-1]


def test_a_refuted_answer_goes_back_with_the_right_value(ask, endpoint):
    endpoint.replies = [WRONG, RIGHT]
    assert ask().text == RIGHT
    assert "48 * 37 = 1776" in endpoint.requests[1]["messages"][-1]["content"] and "tools" not in endpoint.requests[0]


def test_corrections_are_bounded_for_each_question(ask, endpoint):
    endpoint.replies = [WRONG]
    for total in (3, 6):
        assert "1776" in ask().response_metadata["hermes_refuted"][0] and len(endpoint.requests) == total


def test_thinking_and_undecided_steps_are_left_alone(ask, endpoint):
    endpoint.replies = [f"<think>48 * 37 = 1786</think>It is large.\n\n{RIGHT}"]
    assert "hermes_refuted" not in ask().response_metadata and len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        "The chance is 1/2 × 1/2 = 1/4 (25%).\n\nThe answer is: 1/4",
        "Q = 500 × 4.18 × 20 = 41.8 kJ\n\nThe answer is: 41.8 kJ",
        "$$2 + 3 > 6$$\n\nThis is false, so there is no such triangle.",
        f"48 * 37 = 1786\n\nWait, that's wrong.\n\n{RIGHT}",
    ],
)
def test_a_right_answer_that_is_misread_is_accepted(ask, endpoint, answer):
    endpoint.replies = [answer]
    assert "hermes_refuted" not in ask().response_metadata and len(endpoint.requests) == 1


@pytest.mark.parametrize("answer", ["48 * 100 = 480", "Expanding, (x + 1)^2 = x^2 + 1.", "48 * 37 = 1786 pens."])
def test_other_refutations_are_sent_back(ask, endpoint, answer):
    endpoint.replies = [answer, RIGHT]
    assert ask().text == RIGHT


@pytest.mark.parametrize(
    ("answer", "apology"),
    [
        (WRONG, f"I apologize. I had\n\n48 * 37 = 1786\n\n{RIGHT}"),
        (WRONG, "48 * 37 = 1776. Sorry, my earlier line was 48 * 37 = 1786. Doubling gives 3552."),
        ("(x + 1)^2 = x^2 + 1 for all x.", "Sorry, I had (x + 1)^2 = x^2 + 1 for all x. It is x^2 + 2x + 1."),
    ],
)
def test_an_apology_that_quotes_the_error_is_accepted(ask, endpoint, answer, apology):
    endpoint.replies = [answer, apology]
    assert "hermes_refuted" not in ask().response_metadata and len(endpoint.requests) == 2


def test_an_apology_that_repeats_the_error_is_refuted(ask, endpoint):
    endpoint.replies = [WRONG, f"Sorry, here it is: {WRONG}"]
    assert "hermes_refuted" in ask().response_metadata
