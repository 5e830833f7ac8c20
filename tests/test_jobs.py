"""Background jobs, their store, and servers that die or share it."""

import os
import sqlite3
import threading
from contextlib import closing

import httpx
import pytest
from serving import ENDLESS, PROBLEM, RIGHT, engine_for, serve_command, serving, wait_until
from streaming import Says, StreamingEndpoint

from hermes_agent import HermesError, SearchConfig
from hermes_agent.serve import Limits
from hermes_agent.serve.store import MAX_CRASHES, JobStore

GREEDY = {"problem": PROBLEM, "algorithm": "greedy"}


def submit(client, body=GREEDY):
    response = client.post("/jobs", json=body)
    assert response.status_code == 202, response.text
    return f"/jobs/{response.json()['id']}"


def finished(client, job):
    return wait_until(lambda: (state := client.get(job).json())["finished"] and state)


def test_a_job_is_done_or_fails(tool, tmp_path):
    with StreamingEndpoint(RIGHT) as model, serving(engine_for(model, tool), tmp_path) as client:
        job = submit(client)
        done = finished(client, job)
        assert (done["status"], done["result"]["answer"]) == ("done", "1776")
        assert client.delete(job).json() == done
        model.replies = [401]
        failed = finished(client, submit(client))
        assert failed["status"] == "failed" and "API key" in failed["error"]["message"]
        assert client.get("/jobs/none").status_code == client.delete("/jobs/none").status_code == 404


def test_two_servers_run_each_job_once_and_either_cancels_it(tool, tmp_path):
    with StreamingEndpoint(RIGHT) as model:
        engine, limits = engine_for(model, tool), Limits(searches=1, queue=3)
        with serving(engine, tmp_path, limits=limits) as one, serving(engine, tmp_path) as other:
            jobs = [submit(client) for client in (one, other) * 3]
            assert {finished(other, job)["status"] for job in jobs} == {"done"} and len(model.requests) == 6
            model.replies, model.pause = [ENDLESS], 0.02
            jobs = [submit(one) for _ in range(3)]
            assert one.post("/jobs", json=GREEDY).status_code == 429
            wait_until(lambda: model.in_flight)
            assert [other.get(job).json()["status"] for job in jobs] == ["running", "queued", "queued"]
            assert {other.delete(job).json()["status"] for job in reversed(jobs)} == {"cancelled"}
            model.settle()
            assert (model.dropped, len(model.requests), one.get(jobs[0]).json()["status"]) == (1, 7, "cancelled")


def test_every_accepted_job_finishes_after_a_kill(tool, tmp_path):
    release, key = threading.Event(), "sk-never-stored"
    with StreamingEndpoint(lambda _: release.wait(60) and RIGHT) as model:
        options = ["--base-url", model.url, "--model", "stub", "--api-key-env", "KEY", "--max-searches", "2"]
        environment = os.environ | {"KEY": key, "HERMES_TOKEN": key, "HERMES_JOBS": str(tmp_path / "jobs.sqlite")}
        with serve_command(*options, env=environment) as (process, client):
            client.headers["Authorization"] = f"Bearer {key}"
            jobs = [submit(client) for _ in range(4)]
            wait_until(lambda: model.in_flight == 2)
            jobs.append(submit(client))
            process.kill()
        release.set()
        with serving(engine_for(model, tool), tmp_path) as client:
            assert [finished(client, job)["result"]["answer"] for job in jobs] == ["1776"] * 5
    assert key.encode() not in (tmp_path / "jobs.sqlite").read_bytes()
    assert (tmp_path / "jobs.sqlite").stat().st_mode & 0o077 == 0


def test_jobs_pass_only_from_a_server_that_is_gone_to_one_with_the_same_model(tmp_path):
    first, same, other = (JobStore(tmp_path / "jobs", model) for model in ("a", "a", "b"))
    job = first.submit("{}", 1)["id"]
    assert first.due(1) == {job: "{}"} and not same.due(1)
    first.close()
    assert not other.due(1) and other.get(job)["status"] == "queued" and same.due(1) == {job: "{}"}


def test_a_job_that_keeps_killing_its_server_fails_in_the_end(tmp_path):
    store = JobStore(tmp_path / "jobs", "a")
    job = store.submit("{}", 1)["id"]
    for _ in range(MAX_CRASHES):
        assert store.due(1)
        store._lock.release()  # as the system does when a process dies
        store = JobStore(tmp_path / "jobs", "a")
    assert not store.due(1) and "died" in store.get(job)["error"]["message"]


def test_other_files_and_formats_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("notes")
    JobStore(tmp_path / "newer", "a").close()
    for name, statement in (("foreign", "CREATE TABLE jobs (x)"), ("newer", "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(statement)
    for name, cause in (("text", "not a database"), ("foreign", "not a store"), ("newer", "format 2")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(HermesError, match=cause):
            JobStore(tmp_path / name, "a")
        assert (tmp_path / name).read_bytes() == before


def test_a_server_that_is_stopped_ends_no_stream_as_if_it_were_whole(tmp_path):
    with StreamingEndpoint(ENDLESS, pause=0.02) as model:
        options = ["--base-url", model.url, "--model", "stub", "--no-lean", "--jobs", tmp_path / "jobs"]
        with (
            serve_command(*options) as (process, client),
            client.stream("POST", "/solve/stream", json=GREEDY) as events,
        ):
            process.terminate()
            with pytest.raises(httpx.RemoteProtocolError):
                events.read()
            assert "Traceback" not in process.stderr.read()


def test_jobs_wait_out_an_outage_across_a_restart(tool, tmp_path):
    with StreamingEndpoint(RIGHT) as model:
        engine = engine_for(model, tool, model_args={"max_retries": 0})
    with serving(engine, tmp_path) as client:
        jobs = [submit(client) for _ in range(20)]
    with serving(engine, tmp_path) as client:
        assert "cannot connect" in wait_until(lambda: client.get(jobs[0]).json().get("retrying_after"))
        assert client.delete(jobs.pop(0)).json()["status"] == "cancelled"
        with StreamingEndpoint(RIGHT, port=model.server_port):
            assert [finished(client, job)["result"]["answer"] for job in jobs] == ["1776"] * 19


@pytest.mark.parametrize("failures", [[429] * 6, [Says("There are.\n\nSo it"), *[503] * 6]])
def test_a_job_is_retried_after_transient_failures(tool, tmp_path, failures):
    with StreamingEndpoint(*failures, *[RIGHT] * 20) as model:
        engine = engine_for(model, tool, model_args={"max_retries": 0})
        with serving(engine, tmp_path, SearchConfig(concurrency=1)) as client:
            assert finished(client, submit(client, {"problem": PROBLEM}))["result"]["answer"] == "1776"


def test_a_job_on_which_the_endpoint_always_fails_gives_up(tool, tmp_path, monkeypatch):
    monkeypatch.setattr("hermes_agent.serve.jobs.MAX_WAIT_SECONDS", 0.5)
    with StreamingEndpoint(500) as model, serving(engine_for(model, tool), tmp_path) as client:
        assert "HTTP 500" in finished(client, submit(client))["error"]["message"]
