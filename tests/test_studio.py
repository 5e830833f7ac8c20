"""Runs every graph of langgraph.json under the real `langgraph dev`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from conftest import ROOT, SMALL_MODEL
from scripted import stated
from streaming import StreamingEndpoint

from hermes_agent import SearchAlgorithm

GRAPHS = {
    "verify_steps": ({"steps": ["2^100 = 5", {"text": "So 2x = 6.", "context": "Let x = 3."}]}, "prove_or_refute"),
    "agent": ({"messages": [{"role": "user", "content": "What is 6 * 7?"}]}, "tools"),
    **{name.value: ({"problem": "What is 6 * 7?", "config": {"budget": 2}}, "expand") for name in SearchAlgorithm},
}


@pytest.fixture(scope="module")
def translator():
    with StreamingEndpoint("Yes.\n" + stated("(a b : ℤ) (h : Odd a ∧ Odd b) : Even (a + b)")) as server:
        yield server


@pytest.fixture(scope="module")
def studio(tmp_path_factory, translator):
    folder = tmp_path_factory.mktemp("studio")
    shutil.copy(ROOT / "langgraph.json", folder)
    (folder / "hermes_agent").symlink_to(ROOT / "hermes_agent")
    (folder / "small.py").write_text(f"model_path = {SMALL_MODEL!r}\nmodel_args = {{'max_tokens': 16}}")
    (folder / "translator.py").write_text(f"model_path = 'm'\nbase_url = {translator.url!r}")
    (setup := folder / "setup.json").write_text('{"generator": "small.py", "translator": "translator.py"}')
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1", "HERMES_SETUP": str(setup)}
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--port", str(port)]
    with (folder / "log").open("w") as log, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=180) as client:
        server = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **quiet}, stdout=log, stderr=log, start_new_session=True
        )
        try:
            for _ in range(600):
                assert server.poll() is None, (folder / "log").read_text()
                try:
                    client.get("/ok")
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield client
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def test_every_listed_graph_is_tested():
    assert json.loads((ROOT / "langgraph.json").read_text())["graphs"].keys() == GRAPHS.keys()


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs_run_from_plain_json(studio, name):
    given, node = GRAPHS[name]
    assistant = studio.post("/assistants/search", json={"graph_id": name}).json()[0]["assistant_id"]
    assert node in [shown["id"] for shown in studio.get(f"/assistants/{assistant}/graph").json()["nodes"]]
    assert studio.get(f"/assistants/{assistant}/schemas").json()["input_schema"]
    thread = studio.post("/threads", json={}).json()["thread_id"]
    state = studio.post(f"/threads/{thread}/runs/wait", json={"assistant_id": name, "input": given}).json()
    assert "__error__" not in state, state
    if name == "verify_steps":
        assert [result["verdict"] for result in state["results"]] == ["incorrect", "correct"]
    elif name == "agent":
        assert state["messages"][-1]["type"] == "ai"
    else:
        assert state["result"]["best_chain"]["steps"] and state["result"]["stats"]["completion_tokens"]
        assert any(step["is_best"] for step in state["tree"])


def test_the_translation_route_runs_there_too(studio):
    run = {"assistant_id": "verify_steps", "input": {"steps": ["The sum of two odd integers is even."]}}
    [result] = studio.post("/runs/wait", json=run).json()["results"]
    assert (result["verdict"], result["model_calls"]) == ("correct", 3), result


def test_a_search_streams_its_state_and_events(studio):
    run = {"assistant_id": "beam", "input": GRAPHS["beam"][0], "stream_mode": ["values", "updates", "custom"]}
    stream = studio.post("/runs/stream", json=run).text
    assert "event: error" not in stream and '"kind":"step"' in stream and '"best_chain"' in stream
