import asyncio
import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from streaming import PROMPT_TOKENS, Refuses, Says, StreamingEndpoint

from hermes_agent import ModelConfig
from hermes_agent.models.chat import chat_model
from hermes_agent.models.dialects import chat_request
from hermes_agent.models.request import Request
from hermes_agent.models.sampling import sampler
from hermes_agent.models.thinking import Splitter

ASK = [HumanMessage("What is 6 times 7?")]
STEPS = "First 6 * 7 = 42.\n\nThe answer is: 42"
LONG = "word " * 2000
_names = itertools.count()


def at(endpoint, **model_args):
    """A model that nothing has been learned about."""
    return ModelConfig(model_path=f"m{next(_names)}", base_url=endpoint.url, model_args=model_args)


def one_step(text):
    return text.index("\n\n") if "\n\n" in text else None


async def read(model, **options):
    """The sample, once its deltas are seen to add up to it."""
    text = ""
    async with model.stream(ASK, **options) as stream:
        async for delta in stream:
            text = delta.text if delta.restarts else text + delta.text
    assert text == stream.sample.text or options.get("until")
    return stream.sample


def streamed(config, count=1, **options):
    async def run():
        async with sampler(config, 100) as model:
            return await asyncio.gather(*(read(model, **options) for _ in range(count)))

    samples = asyncio.run(run())
    return samples if count > 1 else samples[0]


def sampled(config, count=1, **options):
    async def run():
        async with sampler(config, 4) as model:
            return await model.sample(ASK, count, **options)

    samples = asyncio.run(run())
    return samples if count > 1 else samples[0]


both_ways = pytest.mark.parametrize("draw", [streamed, sampled])


@both_ways
@pytest.mark.parametrize(
    "reply",
    [
        Says(STEPS, "6 * 7 = 41\n\nno"),
        Says(STEPS, "6 * 7 = 41\n\nno", field="reasoning"),
        f"<think>6 * 7 = 41\n\nno</think>\n\n{STEPS}",
        f"6 * 7 = 41\n\nno</think>\n\n{STEPS}",
    ],
)
def test_thinking_is_kept_apart_and_counted(draw, reply):
    with StreamingEndpoint(reply, pause=0.001) as server:
        config = at(server)
        sample, again = draw(config), draw(config)
        assert (sample.text, sample.thinking, sample.is_estimate) == (STEPS, "6 * 7 = 41\n\nno", False)
        assert again == sample and 2 * sample.completion_tokens == server.served
        steps = streamed(at(server), 3, until=one_step)
    assert [step.text for step in steps] == ["First 6 * 7 = 42."] * 3
    assert all(step.is_dropped for step in steps) and not any("stop" in body for body in server.requests)


def test_a_model_that_is_cut_off_while_thinking_has_no_text():
    with StreamingEndpoint(f"6 * 7 = 41 or so</think>{STEPS}", STEPS) as server:
        config = at(server)
        streamed(config)
        assert streamed(config, max_tokens=5).text == ""
        streamed(config)
        assert streamed(config).text == STEPS  # it did not think after all


def test_a_stream_stays_in_doubt_when_another_shows_that_the_model_thinks():
    async def run(config):
        async with sampler(config, 2) as model, model.stream(ASK) as slow:
            await anext(slow)
            await read(model)
            async with model.stream(ASK) as late:
                return slow.may_be_thinking, late.may_be_thinking or not (await anext(late)).text

    with StreamingEndpoint(f"{LONG}</think>1", "hm</think>1", pause=0.002) as server:
        assert asyncio.run(run(at(server))) == (True, True)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "a", " ", "\n", "</t", "x < y>"])), st.data())
def test_pieces_split_as_the_whole_does(parts, data):
    reply = "".join(parts)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(reply)))) | {0, len(reply)})
    splitter = Splitter()
    for start, end in itertools.pairwise(cuts):
        splitter.feed(reply[start:end])
    splitter.end(is_whole=True)
    assert splitter.text.strip() == reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def test_leaving_a_stream_drops_the_request_and_estimates_its_tokens():
    async def run(config):
        async with sampler(config, 1) as model:
            await read(model, max_tokens=5)
            async with model.stream(ASK) as stream:
                async for _ in stream:
                    if stream.sample.completion_tokens >= 20:
                        break
        return stream.sample

    with StreamingEndpoint("12345 " * 2000, pause=0.005) as server:
        sample = asyncio.run(run(at(server)))
        server.settle()
    assert sample.is_dropped and sample.is_estimate and server.dropped == 1
    assert (sample.prompt_tokens, sample.completion_tokens) == (PROMPT_TOKENS, len(sample.text.split()))


def test_a_stream_that_was_never_sent_costs_nothing():
    async def run(config):
        async with sampler(config, 1) as model, model.stream(ASK) as first:
            await anext(first)
            async with model.stream(ASK) as second:
                await asyncio.sleep(0.01)
        return second.sample

    with StreamingEndpoint(LONG, pause=0.005) as server:
        sample = asyncio.run(run(at(server)))
    assert (sample.requests, sample.prompt_tokens, sample.completion_tokens, len(server.requests)) == (0, 0, 0, 1)


@both_ways
def test_overload_is_retried_and_missing_usage_is_estimated(draw):
    with StreamingEndpoint(
        429, Refuses(503, retry_after="Mon, 01 Jan 2001 00:00:00 GMT"), Says("a b c", has_usage=False)
    ) as server:
        sample = draw(at(server))
    assert (sample.text, sample.requests, sample.completion_tokens, sample.is_estimate) == ("a b c", 3, 3, True)


@both_ways
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (500, "HTTP 500"),
        (Refuses(429, retry_after="3600"), "HTTP 429"),
        ({"choices": []}, "no choices"),
        ({"choices": "text"}, "did not reply with a chat completion"),
        ({"error": {"message": "out of memory"}}, "out of memory"),
        (Says("6 * 7", finish_reason="insufficient_system_resource"), "broke off"),
        (Refuses(400, "max_tokens is too large: this model supports at most 10"), "too large"),
    ],
)
def test_a_fault_is_named_and_never_raised(draw, reply, cause):
    with StreamingEndpoint(reply) as server:
        assert cause in draw(at(server), max_tokens=99).fault


def test_a_broken_stream_is_cut_off():
    with StreamingEndpoint(Says("6 * 7 = 4", finish_reason=None)) as server:
        sample = streamed(at(server))
    assert sample.is_cut_off and "broke off" in sample.fault and sample.completion_tokens


def test_a_wait_of_hours_is_not_waited_for():
    with StreamingEndpoint(Refuses(429, retry_after="7200")) as server:
        assert "429" in sampled(at(server)).fault and len(server.requests) == 1


def test_an_endless_reply_is_cut_off(monkeypatch):
    monkeypatch.setattr("hermes_agent.models.reply.MAX_REPLY_CHARACTERS", 100)
    monkeypatch.setattr("hermes_agent.models.http.MAX_BODY_BYTES", 1000)
    with StreamingEndpoint(LONG) as server:
        stream, whole = streamed(at(server)), sampled(at(server))
    assert stream.is_cut_off and len(stream.text) < 110 and "longer than 1,000 bytes" in whole.fault


def test_a_chat_model_gets_no_key_from_the_environment(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    endpoint.replies = [STEPS]
    assert chat_model(at(endpoint)).invoke(ASK).text == STEPS and "secret" not in str(endpoint.headers)


def test_a_silent_endpoint_times_out():
    with StreamingEndpoint(STEPS, pause=0.05) as server:
        sample = sampled(at(server, timeout=0.02, max_retries=1))
    assert "did not answer in time" in sample.fault and sample.requests == 2


@pytest.mark.parametrize("name", ["logprobs", "stop", "temperature", "stream_options", "max_tokens", "seed", "stream"])
def test_a_refused_parameter_is_left_out_from_then_on(name):
    def reply(body):
        return Refuses(400, f"Unsupported parameter: '{name}'.") if name in body else STEPS

    with StreamingEndpoint(reply) as server:
        config = at(server, stop=["Q:"], seed=1, n=4)
        samples = [streamed(config, max_tokens=50, logprobs=True) for _ in range(2)]
    assert [(sample.text, sample.requests) for sample in samples] == [(STEPS, 2), (STEPS, 1)]
    last = server.requests[-1]
    assert "n" not in last and last.get("max_tokens", last.get("max_completion_tokens")) == 50


@both_ways
def test_log_probabilities_come_only_where_offered(draw):
    with StreamingEndpoint(Says("a b", logprob=-0.5), "a b") as server:
        assert [draw(at(server), logprobs=True).logprobs for _ in range(2)] == [[-0.5, -0.5], []]


def test_a_seed_gives_each_sample_its_own():
    with StreamingEndpoint(STEPS) as server:
        sampled(at(server, seed=7), 3)
    assert sorted(body["seed"] for body in server.requests) == [7, 8, 9]
    assert not any("stream" in body for body in server.requests)


@pytest.mark.parametrize("repeats", [False, True])
def test_a_prefix_is_continued(repeats):
    with StreamingEndpoint("First 6 * 7" * repeats + " = 42.") as server:
        assert streamed(at(server), prefix="First 6 * 7").text == " = 42."
    [body] = server.requests
    assert body["messages"][-1] == {"role": "assistant", "content": "First 6 * 7"}
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)


@pytest.mark.parametrize(("message", "can"), [("no partial replies", False), ("exceeds the context length", True)])
def test_an_endpoint_that_cannot_continue_is_asked_once(message, can):
    async def run(config):
        async with sampler(config, 1) as model:
            return [(await read(model, prefix="First")).fault for _ in range(2)], model.can_continue

    with StreamingEndpoint(Refuses(400, message)) as server:
        faults, can_continue = asyncio.run(run(at(server)))
    assert all(faults) and (can_continue, len(server.requests)) == (can, 1 + can)


def test_the_hosted_dialects():
    def sent(url):
        return chat_request(ModelConfig(model_path="m", base_url=url), Request(ASK, max_tokens=9, prefix="So"), ())

    url, body = sent("https://api.deepseek.com/v1")
    assert url == "https://api.deepseek.com/beta/chat/completions"
    assert body["messages"][-1]["prefix"] and body["max_tokens"] == 9 and "continue_final_message" not in body
    assert sent("https://api.openai.com/v1")[1]["max_completion_tokens"] == 9


@pytest.mark.parametrize(("path", "is_hinted"), [("", True), ("/v1", False), ("/v1/chat/completions", False)])
def test_a_base_url_that_is_too_short_or_too_long(path, is_hinted):
    with StreamingEndpoint(404) as server:
        fault = streamed(ModelConfig(model_path="m", base_url=server.url.removesuffix("/v1") + path)).fault
    assert ("end in /v1" in fault) == is_hinted and server.paths[0].count("/chat") == 1


def test_an_endpoint_that_ignores_stream(endpoint):
    endpoint.replies = [STEPS]
    sample = streamed(at(endpoint), until=one_step)
    assert (sample.text, sample.completion_tokens, sample.is_estimate) == ("First 6 * 7 = 42.", 7, False)


@pytest.mark.parametrize("key", ["secret\n", "sec\nret"])
def test_a_mangled_key_is_never_shown(endpoint, key):
    endpoint.replies = [404]
    try:
        said = sampled(ModelConfig(model_path="m", base_url=endpoint.url, api_key=key)).fault
    except Exception as error:
        said = str(error)
    assert said and not re.search("sec|ret", said.replace("character", ""))


@both_ways
def test_any_langchain_model_samples_past_its_cache(draw):
    chat = FakeListChatModel(responses=["<think>hm</think>one", "two"], cache=InMemoryCache())
    samples = draw(chat, 2)
    assert {sample.text for sample in samples} == {"one", "two"} and all(sample.is_estimate for sample in samples)


@pytest.mark.parametrize("is_langchain", [False, True])
def test_samples_stay_apart_in_a_graph_that_streams_messages(is_langchain):
    samples = []

    async def node(_):
        async with sampler(model, 4) as drawing:
            samples.extend([*await drawing.sample(ASK, 2), await read(drawing)])

    async def run():
        graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
        return [part async for part in graph.astream({"messages": []}, stream_mode="messages")]

    with StreamingEndpoint(STEPS) as server:
        model = ChatOpenAI(model="m", base_url=server.url, api_key="none") if is_langchain else at(server)
        asyncio.run(run())
    assert {(sample.text, sample.completion_tokens, sample.is_estimate) for sample in samples} == {(STEPS, 10, False)}


def test_a_langchain_model_loses_a_refused_temperature_and_never_shows_its_key():
    def reply(body):
        return Refuses(400, "Unsupported value: 'temperature'") if "temperature" in body else STEPS

    with StreamingEndpoint(reply, reply, Refuses(404, "no model for secret")) as server:
        samples = [sampled(ChatOpenAI(model="m", base_url=server.url, api_key="secret")) for _ in range(2)]
    assert samples[0].text == STEPS and "no model for [key]" in samples[1].fault


def test_a_langchain_model_that_takes_settings_only_as_fields():
    class Fields(FakeListChatModel):
        temperature: float | None = None
        num_predict: int | None = None

        def _call(self, messages, stop=None, run_manager=None):
            return f"{self.temperature} {self.num_predict}"

    assert sampled(Fields(responses=[]), temperature=0.2, max_tokens=9).text == "0.2 9"


def test_a_model_that_ignores_the_cap_is_cut_off():
    sample = streamed(FakeListChatModel(responses=[LONG]), max_tokens=20)
    assert sample.is_cut_off and sample.completion_tokens == 20 and len(sample.text) < 200


def test_a_config_can_say_that_its_endpoint_cannot_continue():
    with StreamingEndpoint(STEPS) as server:
        assert "cannot continue" in streamed(at(server, can_continue=False), prefix="So").fault
    assert not server.requests
