"""`--ray`, on a cluster of two nodes that these tests start on loopback."""

import json
import os
import socket
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from hermes_agent import HermesError
from hermes_agent.cli import app
from hermes_agent.cluster import Cluster


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_TMPDIR", folder)  # short, since it holds sockets
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray on loopback
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # a busy machine is to kill no worker, and fail no start
        patch.setenv("RAY_raylet_start_wait_time_s", "180")
        from ray import cluster_utils

        # Even with no dashboard and no statistics, this process would ask the clouds' metadata addresses where it is.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = cluster_utils.Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, object_store_memory=80 * 2**20, include_dashboard=False, no_monitor=True)
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster.address
        finally:
            cluster.shutdown()


def hermes(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def jsonl(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def kill_a_worker():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "HermesWorker.run" in " ".join(process.cmdline()):
                process.kill()
                return process
    return None


def test_results_come_in_order_from_one_warm_worker_on_each_node(address):
    def make():
        made = os.getpid(), time.monotonic()

        def work(item):
            if item == 30:
                raise HermesError("thirty")
            time.sleep(0.02 * (item % 3))
            return item, made

        return work

    results = []
    with pytest.raises(HermesError, match=r"^thirty$"):
        results.extend(Cluster(address).map(make, range(10**9), threads=2))
    assert [item for item, _ in results] == list(range(30)) and len({made for _, made in results}) == 2


def test_a_benchmark_has_the_same_rows_though_a_worker_is_killed(address, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KEY_OF_THE_TEST", "SECRET")
    killed, lock = [], threading.Lock()

    def reply(body):
        return "{0} * 7 = 21\n\nThe answer is {0}".format(body["messages"][-1]["content"])

    def reply_after_a_kill(body):
        with lock:
            killed[:] = killed or filter(None, [kill_a_worker()])
        return reply(body)

    file = jsonl("data.jsonl", [{"problem": str(number), "answer": 3} for number in range(6)])
    options = ["--base-url", endpoint.url, "--model", "m", "--api-key-env", "KEY_OF_THE_TEST", "--dataset", file]
    rows = {}
    for folder, more, replies in ("here", [], [reply]), ("there", ["--ray", address], [reply_after_a_kill]):
        endpoint.replies = replies
        assert hermes("benchmark", *options, "--algorithms", "greedy,vote@2", "--output", folder, *more).exit_code == 0
        lines = Path(folder, "results.jsonl").read_text().splitlines()
        rows[folder] = [json.loads(line) | {"wall_time_seconds": 0} for line in lines]
    assert killed and rows["there"] == rows["here"] and len(rows["here"]) == 12
    assert {headers["authorization"] for headers in endpoint.headers} == {"Bearer SECRET"}
    assert not any("SECRET" in file.read_text() for file in Path("there").iterdir())


@pytest.mark.parametrize("command", [["check", "--scorer", "heuristic"], ["data", "lean"]])
def test_checked_and_labelled_rows_are_the_same(address, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    file = jsonl("in.jsonl", [{"problem": "p", "steps": ["1 + 1 = 2", f"{number} * 7 = 21"]} for number in range(70)])
    here, there = (
        hermes(*command, file, "--output", "here"),
        hermes(*command, file, "--output", "there", "--ray", address),
    )
    assert (there.exit_code, there.stdout.replace("there", "here")) == (here.exit_code, here.stdout)
    assert Path("there").read_text() == Path("here").read_text() and Path("here").read_text().count("\n") == 70


def test_a_dead_address_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for dead, cause in (f"127.0.0.1:{unused.getsockname()[1]}", "refused"), ("no-port", "HOST:PORT"):
            with pytest.raises(HermesError, match=cause):
                list(Cluster(dead).map(lambda: str, [1]))
