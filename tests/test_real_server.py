"""Ollama with the 135M model. That model solves little, so these tests assert the protocol and not the answers."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx2
import pytest
from conftest import SMALL_MODEL
from serving import wait_until
from test_sampling import streamed

from hermes_agent import HermesEngine, ModelConfig, SearchAlgorithm, SearchConfig, create_math_agent
from hermes_agent.conda import Package
from hermes_agent.scoring.families import file_of

OLLAMA = Package("Ollama", "0.24.0", "ollama", "15 MB", way_out="These tests need conda-forge", build="cpu*")
PROBLEM = "Tom has 3 bags of 4 apples and eats 2. How many are left?"
# ChatML that leaves a last assistant turn open. It names .Tools, without which Ollama refuses a request with tools.
TEMPLATE = """{{ if .Tools }}{{ end }}{{ range $index, $message := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if ne (len (slice $.Messages $index)) 1 }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory, ollama = tmp_path_factory.mktemp("ollama"), OLLAMA.ensure() / "bin" / "ollama"
    (directory / "weights").mkdir()
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        shutil.copy(file_of(SMALL_MODEL, name), directory / "weights" / name)
    parameters = "PARAMETER stop <|im_end|>\nPARAMETER num_thread 1"  # more threads stall on a busy machine
    (directory / "Modelfile").write_text(f'FROM ./weights\nTEMPLATE """{TEMPLATE}"""\n{parameters}\n')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = f"127.0.0.1:{listener.getsockname()[1]}"
    environment = {"PATH": os.environ["PATH"], "HOME": directory, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}

    def is_listening():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://{host}/api/version").is_success

    with subprocess.Popen([ollama, "serve"], env=environment) as server:
        try:
            wait_until(is_listening)
            subprocess.run([ollama, "create", "small"], cwd=directory, env=environment, check=True)
            model_args = {"max_tokens": 70, "seed": 1}
            yield ModelConfig(model_path="small", base_url=f"http://{host}/v1", model_args=model_args)
        finally:
            server.terminate()


def test_a_stream_reports_usage_and_continues_a_prefix(model):
    sample = streamed(model, temperature=0, max_tokens=8, prefix="Let us count: 1, 2, 3, 4,")
    assert sample.text.startswith(" ") and "5" in sample.text and sample.is_cut_off
    assert (sample.completion_tokens, sample.is_estimate) == (8, False)


@pytest.mark.parametrize("algorithm", SearchAlgorithm)
def test_each_algorithm_runs(model, tool, algorithm):
    config = SearchConfig(algorithm=algorithm, budget=2, max_steps=3, candidates=1)
    result = HermesEngine(model, verifier=tool).solve_sync(PROBLEM, config)
    assert result.best_chain.steps and result.stats.completion_tokens and result.stopped_by is None
    assert result.answer or result.notes[-1].startswith("no answer")
    assert not any("cannot continue" in note for note in result.notes)


def test_the_agent_runs(model, tool):
    answer = create_math_agent(model, tool).invoke({"messages": [("user", PROBLEM)]})["messages"][-1]
    assert answer.text and 0 < answer.usage_metadata["output_tokens"] <= 70
