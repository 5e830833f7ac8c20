"""What earlier releases wrote still opens. Each folder of tests/stored is named for the release that wrote it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import hermes
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.store.memory import InMemoryStore
from serving import RIGHT, engine_for, serving, wait_until
from streaming import StreamingEndpoint

from hermes_agent import HermesReasoner
from hermes_agent.scoring.manifest import Manifest


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_jobs_keep_their_results_and_finish(stored, tool):
    with closing(sqlite3.connect(stored / "jobs.sqlite")) as database:
        database.executescript((stored / "jobs.sql").read_text())
        jobs = [f"/jobs/{job}" for [job] in database.execute("SELECT id FROM jobs")]
    with StreamingEndpoint(RIGHT) as model, serving(engine_for(model, tool), stored) as client:
        wait_until(lambda: all(client.get(job).json()["finished"] for job in jobs))
        assert [client.get(job).json()["result"]["answer"] for job in jobs] == ["1776"] * 2 and len(model.requests) == 1


def test_memory_is_recalled(stored, scheduler):
    store = InMemoryStore()
    for namespace, key, claim in json.loads((stored / "memory.json").read_bytes()):
        store.put(tuple(namespace), key, claim)
    tool = HermesReasoner(scheduler, embedding_model=DeterministicFakeEmbedding(size=8), store=store)
    assert tool.invoke({"proof_step": "So 2x = 6."}, {"configurable": {"thread_id": "1"}}).startswith("**CORRECT**")


def test_a_benchmark_goes_on_from_its_rows(stored, endpoint):
    options = "--algorithms", "greedy,auto", "--output", "results", "--base-url", endpoint.url, "--model", "stub"
    run = hermes("benchmark", "--dataset", "problems.jsonl", *options, cwd=stored)
    assert run.returncode == 0 and run.stdout.count("100.0%") == 2 and not endpoint.requests, run.stderr


def test_a_run_that_makes_data_goes_on_from_its_rows(stored):
    before = (stored / "rows.jsonl").read_bytes()
    run = hermes("data", "synthetic", "problems.jsonl", "--output", "rows.jsonl", cwd=stored)
    assert run.returncode == 0 and (stored / "rows.jsonl").read_bytes() == before, run.stderr


def test_a_scorer_keeps_its_calibration(stored):
    manifest = Manifest.read(stored / "hermes_scorer.json")
    assert (manifest.threshold, manifest.calibration.slope) == pytest.approx((0.833, 0.274), abs=1e-3)
