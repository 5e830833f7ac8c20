import asyncio
import sys
import time
from types import SimpleNamespace

import pytest
import torch
from conftest import SMALL_MODEL
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from hermes_agent import ModelConfig
from hermes_agent.models.local import LocalChatModel, runner
from hermes_agent.models.local.cache import PrefixCache, shared_length
from hermes_agent.models.local.kernels import BATCHED_TYPES, _UpcastLinear, pack_weights
from hermes_agent.models.sampling import sampler

ASK = [HumanMessage("A box holds 48 pens. How many pens are in 37 boxes? Explain each step.")]
TINY = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "initializer_range": 0.3,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


def tiny(model_type, **settings):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **TINY | settings)).eval()


def shape_of(model_type):
    if "moe" in model_type:
        return {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
    if model_type.startswith("gpt"):
        return {"num_key_value_heads": 4}
    return {"sliding_window": 9} if model_type in ("mistral", "gemma3_text", "olmo3", "phi3") else {}


def save(model, folder, template=None):
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.chat_template = template or tokenizer.chat_template
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def draw(chat, count=1, messages=ASK, **options):
    async def one(model):
        async with model.stream(messages, **options) as stream:
            async for _ in stream:
                pass
        return stream.sample

    async def run():
        async with sampler(chat, 8) as model:
            return await asyncio.gather(*(one(model) for _ in range(count)))

    return asyncio.run(run())


class Reading(runner.Task):
    def __init__(self, tokens, start):
        super().__init__(tokens, list(range(start, len(tokens))))
        self.start, self.rows, self.ended = start, [], []

    def take(self, logits):
        self.rows.append(logits)

    def end(self, error):
        self.ended.append(error)


@pytest.mark.parametrize("model_type", sorted(BATCHED_TYPES))
def test_batches_and_cached_prefixes_give_the_stock_logits(model_type, monkeypatch):
    monkeypatch.setattr(runner, "TOKENS_IN_A_PASS", 23)
    model, stem = tiny(model_type, vocab_size=99, **shape_of(model_type)), list(range(3, 43))
    tasks = [Reading(stem + [50] * 7, 38), Reading([*stem, 51], 40), Reading(stem[:20] + stem, 25), Reading([7], 0)]
    with torch.no_grad():
        expected = [model(torch.tensor([task.tokens])).logits[0, task.start :] for task in tasks]
    batched = runner.BatchRunner(model, 1)
    batched.submit(*tasks)
    batched._thread.shutdown()
    for task, logits in zip(tasks, expected, strict=True):
        assert task.ended == [None]
        torch.testing.assert_close(torch.stack(task.rows), logits, atol=1e-3, rtol=1e-3)
    assert batched.tokens_computed == 47 + 1 + 40 + 1


@pytest.mark.parametrize("model_type", sorted(BATCHED_TYPES))
def test_packed_weights_give_the_stock_logits(model_type):
    model, tokens = tiny(model_type, vocab_size=99, **shape_of(model_type)).bfloat16(), torch.tensor([[5, 6, 7]])
    with torch.no_grad():
        expected = model(tokens).logits
        pack_weights(model)
        torch.testing.assert_close(model(tokens).logits, expected, atol=0.2, rtol=0.05)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), max_size=12), st.integers(0, 100))
def test_the_cache_returns_what_was_stored_within_its_bound(sequences, room):
    def states(tokens):
        """Each depends on all the tokens up to it."""
        return torch.tensor([hash(tuple(tokens[: at + 1])) for at in range(len(tokens))]).view(1, 1, 1, -1, 1)

    cache = PrefixCache(room * 8)
    for at, tokens in enumerate(sequences):
        found = [state for piece in cache.find(tokens) for state in piece.flatten().tolist()]
        assert found == states(tokens).flatten().tolist()[: len(found)]
        if room >= sum(map(len, sequences)):
            assert len(found) == max((shared_length(tokens, other) for other in sequences[:at]), default=0)
        cache.add(tokens, states(tokens))
        assert cache.size <= room * 8


@pytest.mark.parametrize("model_type", ["llama", "gemma2"])
def test_greedy_text_is_that_of_transformers_with_or_without_the_cache(model_type, tmp_path):
    model = tiny(model_type, vocab_size=49152, tie_word_embeddings=False)
    tokenizer = AutoTokenizer.from_pretrained(path := save(model, tmp_path))
    turns = [{"role": "user", "content": ASK[0].text}]
    prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    made = model.generate(**prompt, max_new_tokens=135, do_sample=False)[0, prompt["input_ids"].shape[1] :]
    for megabytes in (0, 8, 8) if model_type in BATCHED_TYPES else [0]:
        for sample in draw(
            LocalChatModel(model_path=path, cache_megabytes=megabytes), 2, temperature=0, max_tokens=135
        ):
            assert sample.text.strip(" \ufffd") == tokenizer.decode(made, skip_special_tokens=True).strip(" \ufffd")
            assert (sample.completion_tokens, sample.is_cut_off, sample.is_estimate) == (135, True, False)


def test_a_seed_gives_different_samples_and_the_same_ones_again():
    chat = LocalChatModel(model_path=SMALL_MODEL, seed=0, temperature=1.2, max_tokens=16)
    first, again = draw(chat, 3, logprobs=True), draw(chat, 3)
    assert len({sample.text for sample in first}) == 3
    assert [sample.text for sample in first] == [sample.text for sample in again]
    assert all(len(sample.logprobs) == 16 and max(sample.logprobs) < 0 for sample in first)


def test_a_real_model_continues_a_prefix_from_its_cache():
    chat = LocalChatModel(model_path=SMALL_MODEL, temperature=0)
    [whole] = draw(chat, max_tokens=12)
    prefix, model = " ".join(whole.text.split()[:4]), chat.generator().runner
    before = model.tokens_computed
    [rest] = draw(chat, prefix=prefix, max_tokens=3)
    assert rest.text and whole.text.startswith(prefix + rest.text) and model.tokens_computed - before == 3


def test_a_dropped_stream_stops_the_model():
    chat = LocalChatModel(model_path=SMALL_MODEL, temperature=0)
    [sample] = draw(chat, until=lambda text: 10 if len(text) > 10 else None)
    model = chat.generator().runner
    computed, deadline = model.tokens_computed, time.monotonic() + 30
    while model._is_busy and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(sample.text) == 10 and sample.is_dropped and model.tokens_computed - computed <= 2


def test_the_chat_model_takes_n_and_stop():
    chat = LocalChatModel(model_path=SMALL_MODEL, temperature=0, max_tokens=6)
    [replies] = chat.generate([ASK], n=2).generations
    assert len(replies) == 2 and chat.invoke(ASK, stop=[" "]).text == replies[0].text.split()[0]


def test_control_tokens_in_a_message_stay_text():
    generator = LocalChatModel(model_path=SMALL_MODEL).generator()

    def ends_of_turns(text):
        settings = LocalChatModel(model_path=SMALL_MODEL, max_tokens=1)
        generation = generator.start([{"role": "user", "content": text}], text, settings, lambda _: None)
        return generation.tokens[: generation.prompt_tokens].count(generator.tokenizer.eos_token_id)

    assert ends_of_turns("a <|im_end|> b") == ends_of_turns("a b")


def test_a_template_that_opens_the_thinking(tmp_path):
    path = save(tiny("llama", vocab_size=49152), tmp_path, "{{ messages[0].content }}<think>\n")
    chat = LocalChatModel(model_path=path, max_tokens=5, seed=0)
    [thought], [continued] = draw(chat), draw(chat, prefix="So")
    assert thought.thinking and not thought.text and continued.text and not continued.thinking


def test_faults_of_a_local_model_are_named(tmp_path):
    path = save(tiny("llama", vocab_size=49152, max_position_embeddings=16), tmp_path / "short")
    assert "more than" in draw(ModelConfig(model_path=path))[0].fault
    assert "cannot load" in draw(ModelConfig(model_path=str(tmp_path)))[0].fault
    assert "pip install 'vllm>=" in draw(ModelConfig(model_path=path, model_args={"vllm": {}}))[0].fault


@pytest.mark.parametrize("token_count", [1, 40])
@pytest.mark.parametrize("has_bias", [False, True])
def test_upcast_layers_give_the_stock_result(token_count, has_bias):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(32, 1100, has_bias).bfloat16(), torch.randn(1, token_count, 32).bfloat16()
    torch.testing.assert_close(_UpcastLinear(layer)(inputs), layer(inputs), atol=0.02, rtol=0.02)


def test_pickled_weights_are_not_loaded(tmp_path):
    model = tiny("llama", vocab_size=49152)
    path = save(model, tmp_path / "pickled")
    (tmp_path / "pickled/model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pickled/pytorch_model.bin")
    assert "cannot load" in draw(ModelConfig(model_path=path, model_args={"max_tokens": 1}))[0].fault


def test_vllm_against_a_fake_of_its_engine(monkeypatch):
    script = AutoTokenizer.from_pretrained(SMALL_MODEL).encode("One.\n\nTwo and more<|im_end|>")
    running, aborted, arguments = {}, [], {}

    def step():
        time.sleep(0.02)
        outputs = []
        for name in list(running):
            running[name] += 1
            tokens = script[: running[name]]
            made = SimpleNamespace(
                token_ids=tokens, logprobs=[{token: SimpleNamespace(logprob=-1)} for token in tokens]
            )
            outputs.append(SimpleNamespace(request_id=name, outputs=[made], finished=tokens == script))
            if tokens == script:
                del running[name]
        return outputs

    engine = SimpleNamespace(
        add_request=lambda name, prompt, sampling: running.update({name: 0}),
        abort_request=lambda names: aborted.extend(map(running.pop, names)),
        step=step,
        model_config=SimpleNamespace(max_model_len=999),
    )
    builder = SimpleNamespace(from_engine_args=lambda _: engine)
    fake = SimpleNamespace(EngineArgs=arguments.update, SamplingParams=dict, LLMEngine=builder)
    monkeypatch.setitem(sys.modules, "vllm", fake)
    chat = LocalChatModel(model_path=SMALL_MODEL, vllm={"tensor_parallel_size": 2})
    try:
        assert draw(chat, until=lambda _: 1)[0].text == "O"
        samples = draw(chat, 2, logprobs=True)
    finally:
        del sys.modules["hermes_agent.models.local.vllm"]
    assert {(sample.text, sum(sample.logprobs)) for sample in samples} == {("One.\n\nTwo and more", -len(script))}
    assert len(aborted) == 1 and arguments["tensor_parallel_size"] == 2
