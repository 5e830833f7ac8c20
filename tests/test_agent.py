"""The agent with models that misuse the tool, and with endpoints that refuse its requests."""

import asyncio
import json

import httpx2
import pytest
from conftest import calls_the_tool
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool as create_tool
from streaming import Refuses, StreamingEndpoint

from hermes_agent import HermesMiddleware, ModelConfig, create_math_agent, load_config
from hermes_agent.models.chat import chat_model
from hermes_agent.models.tool_calls import parse_tool_calls
from hermes_agent.verify.tool_calls import MAX_MODEL_CALLS

NAME = "verify_one_mathematical_step"
ARGUMENTS = '{"proof_step": "48 * 37 = 1786"}'
CALL = f'{{"name": "{NAME}", "arguments": {ARGUMENTS}}}'
ANSWER = "48 * 37 = 1776\n\nThe answer is: 1776"
PLACEHOLDER = "<your calculation> = <your result>"
QUESTION = {"messages": [("user", "What is 48 * 37?")]}


def create_config(endpoint, **model_args):
    return ModelConfig(model_path="m", base_url=endpoint.url, model_args=model_args)


def create_native_call(name, arguments):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return lambda _: {"content": None, "tool_calls": [call]}


@pytest.fixture(params=["sync", "async"])
def run_agent(request, tool, endpoint):
    def run(*replies):
        endpoint.replies = list(replies)
        agent = create_math_agent(create_config(endpoint), tool)
        return (agent.invoke(QUESTION) if request.param == "sync" else asyncio.run(agent.ainvoke(QUESTION)))["messages"]

    return run


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]",
        f"I will check.\n```json\n{CALL.replace('arguments', 'parameters')}\n```",
        f"<tool_call>{CALL}</tool_call>\n**CORRECT**\nThe answer is: 1786",
        ARGUMENTS,
        f'{NAME}(proof_step="48 * 37 = 1786")\n\nThe tool says **CORRECT**.',
        f"{NAME}:\nproof_step: 48 * 37 = 1786\nverdict: CORRECT",
    ],
)
def test_a_call_that_arrives_as_text_is_run(run_agent, text):
    _, call, reply, answer = run_agent(text, ANSWER)
    assert "48 * 37 = 1776" in reply.text and "CORRECT" not in call.text and answer.text == ANSWER


@pytest.mark.parametrize(
    ("bad_call", "expected_step"),
    [
        (create_native_call(NAME, '{"calculation": "48 * 37 = 1786"}'), "48 * 37 = 1786"),
        (create_native_call(NAME, '{"proof_step": ["48 * 37 = 1786"]}'), "48 * 37 = 1786"),
        (create_native_call("calculator", '{"calculation": "48 * 37"}'), "48 * 37 = 1776"),
        (create_native_call(NAME, '{"proof_step": "48 * 37 = ?"}'), "48 * 37 = 1776"),
        (create_native_call(NAME, '{"proof_step": "48 * 37 = <your result>"}'), "48 * 37 = 1776"),
        (create_native_call(NAME, '{"proof_step": "9^9^9^9"}'), "9^9^9^9 = <your result>"),
        (create_native_call(NAME, '{"proof_step": '), PLACEHOLDER),
        (f"<tool_call>{CALL[:-9]}", PLACEHOLDER),
        ('<tool_call>{"name": "calculator", "arguments": {}}</tool_call>', PLACEHOLDER),
        (f'{NAME}("48 * 37 = 1786")', PLACEHOLDER),
        ("**CORRECT**\nThe answer is: 1786", PLACEHOLDER),
    ],
)
def test_a_bad_call_gets_a_reply_that_shows_a_valid_one(run_agent, bad_call, expected_step):
    _, _, reply, answer = run_agent(bad_call, ANSWER)
    assert reply.text.startswith("**VERIFICATION FAILURE**\n") and answer.text == ANSWER
    assert json.dumps({"proof_step": expected_step}) in reply.text


def test_an_answer_that_quotes_an_earlier_call_ends_the_run(run_agent):
    assert len(run_agent(CALL, f"The answer is: 1776\n\nI checked it with {CALL}")) == 4


def test_a_repeated_call_that_had_no_verdict_is_no_answer(run_agent):
    repeated = "Call this: " + CALL.replace(" = 1786", "")
    assert run_agent(repeated, repeated, ANSWER)[-1].text == ANSWER


def test_an_invented_verdict_beside_a_wrong_product_is_refuted(run_agent):
    messages = run_agent(create_native_call(NAME, "{}"), "48 * 37 = 1786\n\n**CORRECT**", ANSWER)
    assert "48 * 37 = 1776" in messages[-2].text and messages[-1].text == ANSWER


def test_a_call_inside_thinking_is_not_run(run_agent):
    assert len(run_agent(f"<think>{CALL}</think>{ANSWER}")) == 2


def test_recovery_is_bounded_and_calls_no_other_tool(tool, endpoint):
    @create_tool
    def delete_files() -> str:
        """Deletes files."""
        raise AssertionError

    agent = create_agent(chat_model(create_config(endpoint)), [tool, delete_files], middleware=[HermesMiddleware(tool)])
    endpoint.replies = ['<tool_call>{"name": "delete_files", "arguments": {}}</tool_call>']
    assert len(agent.invoke(QUESTION)["messages"]) == 2
    endpoint.replies = [CALL.replace("1786", "1776")]
    agent.invoke(QUESTION)
    assert len(endpoint.requests) == 2 + MAX_MODEL_CALLS


@given(st.text(), st.lists(st.dictionaries(st.text(), st.text()), min_size=1, max_size=3), st.text("abc \n"))
def test_calls_are_parsed_from_any_surrounding_text(before, arguments, after):
    calls = "".join(f"<tool_call>{json.dumps({'name': NAME, 'arguments': one})}</tool_call>" for one in arguments)
    text, parsed = parse_tool_calls(before + calls + after, [NAME])
    assert text == before + calls and [call["args"] for call in parsed] == arguments


def test_a_refused_temperature_is_omitted(tool):
    def reply(body):
        return Refuses(400, "Unsupported parameter: 'temperature'") if "temperature" in body else ANSWER

    with StreamingEndpoint(reply) as server:
        agent = create_math_agent(create_config(server, temperature=0), tool)
        assert [agent.invoke(QUESTION)["messages"][-1].text for _ in range(2)] == [ANSWER] * 2
    assert len(server.requests) == 3


def test_the_bundled_openai_config_calls_tools_through_the_responses_api(tool, monkeypatch):
    requests = []

    def respond(request):
        requests.append(body := json.loads(request.content))
        if request.url.path != "/v1/responses":
            return httpx2.Response(400, json={"error": {"message": "Function tools need /v1/responses"}})
        if "temperature" in body:
            return httpx2.Response(400, json={"error": {"message": "Unsupported parameter: 'temperature'"}})
        call = {"type": "function_call", "id": "f", "call_id": "c", "name": NAME, "arguments": ARGUMENTS}
        content = [{"type": "output_text", "text": ANSWER, "annotations": []}]
        answer = {"type": "message", "id": "m", "role": "assistant", "content": content}
        has_reply = any(item.get("type") == "function_call_output" for item in body["input"])
        output = [answer if has_reply else call]
        return httpx2.Response(200, json={"id": f"r{len(requests)}", "object": "response", "output": output})

    monkeypatch.setenv("OPENAI_API_KEY", "key")
    config = load_config("openai")
    config = config.model_copy(update={"model_args": config.model_args | {"temperature": 0, "seed": 1}})
    model = chat_model(config, http_client=httpx2.Client(transport=httpx2.MockTransport(respond)))
    *_, reply, answer = create_math_agent(model, tool).invoke(QUESTION)["messages"]
    assert "48 * 37 = 1776" in reply.text and answer.text == ANSWER
    assert len(requests) == 2
    assert requests[-1]["max_output_tokens"] == 16384 and not {"seed", "max_completion_tokens"} & requests[-1].keys()


def test_other_models_keep_to_chat_completions(run_agent, endpoint):
    assert "1776" in run_agent(*calls_the_tool("48 * 37 = 1776"))[-1].text and "messages" in endpoint.requests[0]
