import json
import socket
import subprocess
import sys
from random import Random

import pytest
import torch
from conftest import SMALL_MODEL
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer
from typer.testing import CliRunner

from hermes_agent import HermesError
from hermes_agent.cli import app
from hermes_agent.scoring import lay_out, load_scorer
from hermes_agent.training import Row, TrainingConfig, calibrate, train
from hermes_agent.training.packs import Packer, step_logits, summed_loss

TINY = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
WORDS = {True: "surely", None: "perhaps", False: "never"}


@pytest.fixture(scope="module")
def tokenizer():
    """Small, since the real one's embeddings would be most of the work."""
    texts = [f"Problem {n}: it is {word} {n}.\n\n" for n, word in enumerate([*WORDS.values()] * 9)]
    return AutoTokenizer.from_pretrained(SMALL_MODEL).train_new_from_iterator(texts, 320, show_progress=False)


def tiny_config(model_type, tokenizer):
    tokens = {"vocab_size": len(tokenizer), "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
    return AutoConfig.for_model(model_type, max_position_embeddings=128, num_key_value_heads=2, **tokens, **TINY)


def saved_base(folder, model_type, tokenizer):
    torch.manual_seed(0)
    AutoModel.from_config(tiny_config(model_type, tokenizer)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def base(tmp_path_factory, tokenizer):
    return saved_base(tmp_path_factory.mktemp("base"), "llama", tokenizer)


def rows(count, labels=(True, True, False), start=0):
    random = Random(start)
    chosen = [random.choices(labels, k=2) for _ in range(count)]
    return [
        Row(f"Problem {n}:", [f"it is {WORDS[label]}" for label in row], row) for n, row in enumerate(chosen, start)
    ]


def write(path, given):
    path.write_text("".join(json.dumps(row.to_json()) + "\n" for row in given))
    return path


def hermes(*arguments):
    """In this process, which has already paid for importing torch."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def scores(folder, *labels):
    return load_scorer(folder).score("Problem 999:", [f"it is {WORDS[label]}" for label in labels])


def test_the_commands_give_a_calibrated_folder(tmp_path, base):
    folder, plot = tmp_path / "scorer", tmp_path / "plot.png"
    run = hermes("train", write(tmp_path / "rows", rows(200)), "--base-model", base, "--output", folder)
    assert run.exit_code == 0 and "ECE" in run.stderr, run.stderr
    assert {file.suffix for file in folder.iterdir()} <= {".json", ".safetensors", ".md", ".jinja"}
    card, scorer = (folder / "README.md").read_text(), load_scorer(folder)
    assert "AUC" in card and base not in card and scorer.manifest.calibration.method == "platt"
    right, wrong = scores(folder, True, False)
    assert wrong < 0.2 < scorer.threshold < 0.8 < right

    others = write(tmp_path / "others", rows(40, start=500))
    run = hermes("calibrate", others, "--scorer", folder, "--method", "isotonic", "--plot", plot, "--json")
    assert json.loads(run.stdout)["after"]["ece"] < 0.05 and plot.read_bytes().startswith(b"\x89PNG")
    assert load_scorer(folder).manifest.calibration.method == "isotonic"
    assert calibrate(others, folder).calibration == calibrate(others, folder).calibration


def test_a_real_model_learns_with_lora(tmp_path):
    config = TrainingConfig(base_model=SMALL_MODEL, lora=True, layers=(1, 2), epochs=1)
    assert train(rows(100), tmp_path, config).validation.auc > 0.95
    right, wrong = scores(tmp_path, True, False)
    assert wrong < right and not any("lora" in name for name in load_file(tmp_path / "model.safetensors"))


def test_three_classes(tmp_path, base):
    train(rows(200, (True, None, False)), tmp_path, TrainingConfig(base_model=base, classes=3, validation_share=0))
    wrong, neutral, right = scores(tmp_path, False, None, True)
    assert wrong < 0.3 < neutral < 0.7 < right


@pytest.mark.filterwarnings("error::FutureWarning")
def test_an_outcome_model_with_gradient_checkpointing(tmp_path, base):
    train(rows(100), tmp_path, TrainingConfig(base_model=base, loss_at="last", gradient_checkpointing=True))
    assert scores(tmp_path, True, True)[0] is None and scores(tmp_path, True, False)[1] < 0.5


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "gpt2"])
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_a_tree_of_rows_is_scored_as_each_row_alone(model_type, attention, tokenizer):
    model = AutoModelForTokenClassification.from_config(
        tiny_config(model_type, tokenizer), attn_implementation=attention
    )
    paths = ["a b", "c"], ["a b", "d e <|im_end|>", "f"], ["g", "c"], ["a b"]
    given = [*(Row("p", steps, [True] * len(steps)) for steps in paths), Row("q", ["h"], [False])]
    packs = Packer(tokenizer, 2, False, True, 128, False).pack(given)
    logits = step_logits(model.eval(), packs, torch.device("cpu"))
    assert [pack.labelled for pack in packs] == [6, 1]
    for pack, packed in zip(packs, logits, strict=True):
        for row, path in pack.paths:
            tokens, ends = lay_out(tokenizer, row.prompt, row.completions)
            assert torch.allclose(packed[path], model(torch.tensor([tokens])).logits[0, ends], atol=1e-5)
    expected = -logits[0][1:].log_softmax(1)[:, 1].sum() - logits[1][1].log_softmax(0)[0]
    assert torch.isclose(summed_loss(packs, logits), expected)


@pytest.mark.parametrize("lora", [False, True])
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, base, lora):
    config, given, folder = TrainingConfig(base_model=base, epochs=2, lora=lora), rows(12), tmp_path / "pieces"
    train(given, tmp_path / "whole", config)
    assert not train(given, folder, config, max_minutes=0).is_finished
    with pytest.raises(HermesError, match="--resume"):
        train(given, folder, config)
    with pytest.raises(HermesError, match="other rows"):
        train(rows(13), folder, config, resume=True)
    while not train(given, folder, config, resume=True, max_minutes=0).is_finished:
        pass
    assert (folder / "model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()


def test_two_processes_train_one_scorer(tmp_path, base):
    script = tmp_path / "script.py"
    script.write_text("from hermes_agent.cli import main\nmain()")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-port", free_port()]
    command = ["train", write(tmp_path / "rows", rows(101)), "--base-model", base, "--output", tmp_path / "scorer"]
    run = subprocess.run([*launch, script, *command], capture_output=True, text=True, timeout=300)
    assert run.stdout.count("The scorer is in") == 1, run.stderr
    right, wrong = scores(tmp_path / "scorer", True, False)
    assert wrong < 0.5 < right


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def test_nothing_is_overwritten_unasked(tmp_path, base):
    config = TrainingConfig(base_model=base, epochs=0.1)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(HermesError, match="not empty"):
        train(rows(20), tmp_path, config, overwrite=True)
    train(rows(20), folder := tmp_path / "scorer", config)
    before = (folder / "model.safetensors").read_bytes()
    with pytest.raises(HermesError, match="finished scorer"):
        train(rows(20), folder, config, resume=True)
    train(rows(30), folder, config, overwrite=True)
    assert (folder / "model.safetensors").read_bytes() != before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "is empty"),
        ('{"prompt": "p", "completions": ["a", "b"], "labels": [true]}', "line 1: there are 1 labels for 2 steps"),
        ('{"prompt": "p", "completions": ["a"], "labels": ["yes"]}', "a label is true, false"),
        ('{"prompt": "p", "completions": ["\\ud800"], "labels": [true]}', "not UTF-8"),
        ('{"prompt": "p", "completions": ["a"], "labels": [true]}\n{', "line 2: not JSON"),
        ('{"prompt": "p", "completions": ["a"], "labels": [true]}', "one class only"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "rows").write_text(text)
    with pytest.raises(HermesError, match=cause):
        train(tmp_path / "rows", tmp_path / "scorer", TrainingConfig(base_model="never/loaded"))
    assert not (tmp_path / "scorer").exists()


def test_bad_settings_are_named(tmp_path, base, tokenizer):
    def refusal(given=(), validation=None, **settings):
        with pytest.raises(HermesError) as error:
            train([*rows(20), *given], tmp_path / "out", TrainingConfig(**{"base_model": base} | settings), validation)
        assert not (tmp_path / "out").exists()
        return str(error.value)

    assert "longer than the context" in refusal([Row("p", ["word " * 200], [True])])
    assert "neutral" in refusal(classes=3)
    assert "classes" in refusal(classes=4)
    assert "--layers" in refusal(layers=(0, 3))
    assert "in both" in refusal(validation=rows(2))
    assert "encoder" in refusal(base_model=saved_base(tmp_path / "bert", "bert", tokenizer))
    assert torch.cuda.is_available() or "CUDA" in refusal(four_bit=True)


def test_long_solutions_are_counted_when_left_out(tmp_path, base):
    config = TrainingConfig(base_model=base, skip_long=True, epochs=0.1)
    notes = train([*rows(20), Row("p", ["word " * 200], [True])], tmp_path, config).notes
    assert "1 solutions were left out" in " ".join(notes)
