"""Each published format, on a tiny model of its shape. The expected scores follow each model card's recipe."""

import asyncio
import json

import pytest
import torch
from conftest import SMALL_MODEL
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from test_local import TINY
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

from hermes_agent import HermesError, ProcessRewardTool, Solution
from hermes_agent.scoring import Manifest, Partial, lay_out, load_scorer, save_scorer
from hermes_agent.scoring.checkpoint import CheckpointScorer
from hermes_agent.scoring.layouts import LAYOUTS
from hermes_agent.scoring.manifest import Isotonic, Platt

PROBLEM = "What is 6 times 7, less 2?"
STEPS = ["6 * 7 = 42.", "Then:\n42 - 2 = 40.", "The answer is 40."]


@pytest.fixture(scope="module")
def tokenizer():
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.add_tokens(["<extra_0>", "ки"])
    return tokenizer


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def tiny(auto_class, model_type, **settings):
    torch.manual_seed(0)
    return auto_class.from_config(AutoConfig.for_model(model_type, vocab_size=49160, **TINY | settings)).eval()


def publish(folder, model, tokenizer, head=None, **config):
    """Saves it as its makers do, with remote code that must not run."""
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if head:
        body = {f"model.{name}": weight for name, weight in load_file(folder / "model.safetensors").items()}
        save_file(body | head, folder / "model.safetensors", {"format": "pt"})
    (folder / "remote.py").write_text("raise SystemExit('remote code ran')")
    config["auto_map"] = dict.fromkeys(("AutoConfig", "AutoModel", "AutoModelForTokenClassification"), "remote.Model")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    return folder


def agrees(name, expected):
    scorer = load_scorer(name)
    assert scorer.score(PROBLEM, STEPS) == pytest.approx(torch.as_tensor(expected).tolist(), abs=1e-4)
    assert scorer.threshold == 0.65


def test_qwen(tmp_path, tokenizer):
    body = tiny(AutoModel, "qwen2")
    head = torch.nn.Sequential(torch.nn.Linear(32, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
    publish(tmp_path, body, tokenizer, head.state_dict(prefix="score."), architectures=["Qwen2ForProcessRewardModel"])
    tokenizer = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    turns = [
        {"role": "system", "content": r"Please reason step by step, and put your final answer within \boxed{}."},
        {"role": "user", "content": PROBLEM},
        {"role": "assistant", "content": "<extra_0>".join(STEPS) + "<extra_0>"},
    ]
    ids = tokenizer.apply_chat_template(turns, return_tensors="pt")["input_ids"]
    agrees(tmp_path, head(body(ids).last_hidden_state).softmax(-1)[ids == tokenizer.encode("<extra_0>")[0]][:, 1])


def test_skywork(tmp_path, tokenizer):
    body, head = tiny(AutoModel, "qwen2"), torch.nn.Linear(32, 1)
    publish(tmp_path, body, tokenizer, head.state_dict(prefix="v_head.summary."), architectures=["Qwen2ForPrmModel"])
    tokenizer = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    ids, ends = tokenizer.encode(f"{tokenizer.bos_token}{PROBLEM}\n"), []
    for line in "\n".join(STEPS).split("\n"):
        ids += tokenizer.encode(line) + tokenizer.encode("\n")
        ends.append(len(ids) - 1)
    agrees(tmp_path, head(body(torch.tensor([ids])).last_hidden_state).sigmoid()[0, ends, 0][[0, 2, 3]])


def test_math_shepherd(tmp_path, tokenizer):
    model = tiny(AutoModelForCausalLM, "mistral")
    text = f"{PROBLEM} " + "\n".join(f"Step {at + 1}: {step} ки" for at, step in enumerate(STEPS))
    ids = tokenizer.encode(text, return_tensors="pt")
    chances = model(ids).logits[..., tokenizer.encode(" + -")].softmax(-1)[..., 0]
    agrees(publish(tmp_path / "math-shepherd-7b", model, tokenizer), chances[ids == tokenizer.encode("ки")[0]])


def test_rlhflow(tmp_path, tokenizer):
    model, turns, expected = tiny(AutoModelForCausalLM, "llama"), [], []
    for step in [f"{PROBLEM} {STEPS[0]}", *STEPS[1:]]:
        turns.append({"role": "user", "content": step})
        ids = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")["input_ids"]
        expected.append(model(ids).logits[0, -1, tokenizer.encode("+") + tokenizer.encode("-")].softmax(0)[0])
        turns.append({"role": "assistant", "content": "+"})
    agrees(publish(tmp_path / "Llama3.1-8B-PRM", model, tokenizer), expected)
    agrees(f"rlhflow:{publish(tmp_path / 'chat', model, tokenizer)}", expected)
    with pytest.raises(HermesError, match="does not look like a reward model"):
        load_scorer(tmp_path / "chat")


@pytest.mark.parametrize(("model_type", "classes"), [("llama", 2), ("llama", 3), ("gemma2", 2)])
def test_our_own_format(tmp_path, tokenizer, model_type, classes):
    model = tiny(AutoModelForTokenClassification, model_type, num_labels=classes)
    save_scorer(tmp_path, model, tokenizer, Manifest(calibration=Platt(slope=2, intercept=-1)))
    tokens, ends = lay_out(tokenizer, PROBLEM, STEPS)
    chances = model(torch.tensor([tokens])).logits[0, ends].softmax(-1)
    agrees(tmp_path, (2 * (chances[:, -1] + chances[:, 1:-1].sum(-1) / 2).logit() - 1).sigmoid())
    with pytest.raises(HermesError, match="not an empty folder"):
        save_scorer(tmp_path, model, tokenizer)
    (tmp_path / "hermes_scorer.json").write_text('{"format_version": 2}')
    with pytest.raises(HermesError, match="format version 2"):
        load_scorer(tmp_path)


def test_an_outcome_model_scores_only_whole_solutions(tmp_path, tokenizer):
    model = tiny(AutoModelForSequenceClassification, "llama", num_labels=1)
    prm = ProcessRewardTool(publish(tmp_path, model, tokenizer), verifier=None)
    turns = [{"role": "user", "content": PROBLEM}, {"role": "assistant", "content": "\n\n".join(STEPS)}]
    expected = model(**tokenizer.apply_chat_template(turns, return_tensors="pt")).logits.sigmoid().item()
    growing, whole = prm.score([Partial(STEPS, PROBLEM), Solution(STEPS, PROBLEM)])
    assert [step.prm_score for step in (*growing, *whole)] == [*[None] * 5, pytest.approx(expected, abs=1e-4)]
    assert prm.threshold is None


def test_a_growing_solution_is_read_once_and_never_cut_silently(tmp_path, tokenizer):
    save_scorer(tmp_path, tiny(AutoModelForTokenClassification, "llama", max_position_embeddings=64), tokenizer)
    scorer, steps = CheckpointScorer(tmp_path), [*STEPS, "So on and on. " * 20]

    async def grow():
        session = ProcessRewardTool(scorer, verifier=None).session()
        return [await session.score([Partial(steps[:count], PROBLEM)]) for count in (1, 2, 3, 4)][-1][0]

    scores = asyncio.run(grow())
    assert scorer.runner.tokens_computed == len(lay_out(tokenizer, PROBLEM, STEPS).tokens)
    recomputed = CheckpointScorer(tmp_path, cache_megabytes=0).score(PROBLEM, steps)
    assert [step.prm_score for step in scores] == pytest.approx(recomputed, abs=1e-4)
    assert scores[-1].prm_score is None and "the scorer reads 64" in scores[-1].fault


_PARTS = ["<extra_0>", " ки", "ки", "<|im_end|>", "+", "\n\n", "a", "<", "é", "\ud800"]
_TEXTS = st.lists(st.sampled_from(_PARTS)).map("".join)


@given(
    _TEXTS, st.lists(_TEXTS, min_size=1, max_size=4), st.sampled_from([name for name in LAYOUTS if name != "outcome"])
)
def test_markers_in_the_text_are_harmless(tokenizer, problem, steps, layout):
    tokens, ends = lay_out(tokenizer, problem, steps, layout)
    plain = lay_out(tokenizer, "a", ["a"] * len(steps), layout)
    assert ends == sorted(set(ends)) and [tokens[end] for end in ends] == [plain.tokens[end] for end in plain.ends]
    assert tokens.count(tokenizer.eos_token_id) == plain.tokens.count(tokenizer.eos_token_id)
    assert lay_out(tokenizer, problem, steps[:1], layout).tokens[: ends[0] + 1] == tokens[: ends[0] + 1]


def test_missing_heads_and_pickles_are_refused(tmp_path, tokenizer):
    model = tiny(AutoModelForTokenClassification, "llama")
    publish(tmp_path, model, tokenizer)
    expected = load_scorer(tmp_path).score(PROBLEM, STEPS)
    with pytest.raises(HermesError, match="has no weights for"):
        load_scorer(f"rlhflow:{tmp_path}")
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(HermesError, match="safetensors"):
        load_scorer(tmp_path)
    assert CheckpointScorer(tmp_path, allow_pickle=True).score(PROBLEM, STEPS) == pytest.approx(expected)


def test_skyworks_pytorch_weights_load_and_run_no_code(tmp_path, tokenizer):
    class Payload:
        def __reduce__(self):
            return open, (tmp_path / "was_run", "w")

    model = tiny(AutoModelForTokenClassification, "qwen2", num_labels=1)
    publish(tmp_path, model, tokenizer)
    expected = load_scorer(f"skywork:{tmp_path}").score(PROBLEM, STEPS)
    (tmp_path / "model.safetensors").unlink()
    weights = {name.replace("score", "v_head.summary"): tensor for name, tensor in model.state_dict().items()}
    torch.save(weights, tmp_path / "pytorch_model.bin")
    assert load_scorer(f"skywork:{tmp_path}").score(PROBLEM, STEPS) == pytest.approx(expected)
    torch.save(weights | {"payload": Payload()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(HermesError, match="cannot load"):
        load_scorer(f"skywork:{tmp_path}")
    assert not (tmp_path / "was_run").exists()


def test_an_isotonic_calibration_joins_its_points():
    curve = Isotonic(points=[(0.2, 0.1), (0.6, 0.9)])
    assert [curve(score) for score in (0, 0.2, 0.4, 1)] == pytest.approx([0.1, 0.1, 0.5, 0.9])
