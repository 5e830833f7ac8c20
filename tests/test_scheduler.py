import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from hermes_agent import HermesError, Lean4ServerScheduler
from hermes_agent.lean import build
from hermes_agent.lean.protocol import Arithmetic, Message, Reply
from hermes_agent.lean.scheduler import MAX_SOURCE_LENGTH
from hermes_agent.lean.worker import Worker, WorkerLost

TRUE = "theorem t : 1 + 1 = 2 := rfl"
ENDLESS = "#eval IO.sleep 600000"
GREEDY = "#eval do let a ← IO.mkRef (Array.replicate 100000000 1); IO.sleep 9000; return (← a.get).size"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_request_gets_its_own_reply(scheduler):
    ids = scheduler.submit_all_request([f"#eval {n}" for n in range(30)])
    replies = scheduler.get_all_request_outputs(ids[::-1])
    assert [reply.messages[0].text for reply in replies] == [str(n) for n in range(29, -1, -1)]
    with pytest.raises(HermesError, match="already collected"):
        scheduler.get_all_request_outputs(ids[:1])


def test_the_async_interface():
    async def run():
        async with Lean4ServerScheduler(1) as scheduler:
            return await scheduler.acheck([TRUE, "example : 1 = 2 := rfl"])

    assert [reply.accepted for reply in asyncio.run(run())] == [True, False]


@pytest.mark.parametrize(
    "source",
    [
        "example : 1 = 2 := sorry",
        "axiom a : False",
        "theorem t : 2 + 2 = 4 := by native_decide",
        "theorem t : n = n := rfl",
        "theorem",
        "",
        " \n",
        "-- theorem t : 1 = 1 := rfl",
        "/- no proof was found -/\nopen Nat",
        "import Hermes\n#check Nat",
    ],
)
def test_what_is_not_a_proof_is_not_accepted(scheduler, source):
    assert not scheduler.check([source])[0].accepted


def test_the_fast_path_rejects_division_by_zero_and_nonsense(scheduler):
    [reply] = scheduler.check([Arithmetic(("= / 1 0 0", "!= / 1 0 1", "= / 1 / 1 0 0", "+ 1 2", "= 1", "= 1 1"))])
    assert reply.formulas == (False, False, False, False, False, True)


def test_a_request_leaves_nothing_behind():
    with Lean4ServerScheduler(1) as scheduler:
        first, second = scheduler.check(["def a := 1", "#check a"])
    assert first.accepted and second.errors


@pytest.mark.parametrize(
    ("request_", "limits", "fault"),
    [(ENDLESS, {"timeout": 1}, "time-out"), (GREEDY, {"memory_limit": 0.4}, "out of memory")],
)
def test_a_worker_past_a_limit_is_replaced(request_, limits, fault):
    with Lean4ServerScheduler(1, **limits) as scheduler:
        scheduler.start()
        [pid] = scheduler.worker_pids
        stopped, following = scheduler.check([request_, TRUE])
        assert stopped.fault == fault and not stopped.accepted and following.accepted and is_gone(pid)


def test_a_worker_that_dies_is_replaced():
    with Lean4ServerScheduler(1) as scheduler:
        assert scheduler.check(["#eval (IO.Process.exit 3 : IO Unit)"])[0].fault == "the Lean worker died"
        scheduler.check([TRUE])
        [pid] = scheduler.worker_pids
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: is_gone(pid))
        assert scheduler.check([TRUE])[0].accepted


def test_a_worker_that_has_grown_is_replaced(monkeypatch):
    with Lean4ServerScheduler(1) as scheduler:
        scheduler.check([TRUE])
        before = scheduler.worker_pids
        monkeypatch.setattr("hermes_agent.lean.worker.Worker._memory", lambda _: 3 * 2**30)
        assert scheduler.check([TRUE])[0].accepted and scheduler.worker_pids != before


def test_closing_ends_running_requests():
    scheduler = Lean4ServerScheduler(1)
    ids = scheduler.submit_all_request([ENDLESS, ENDLESS])
    pids = scheduler.worker_pids
    threading.Timer(0.5, scheduler.close).start()
    with pytest.raises(HermesError, match="closed"):
        scheduler.get_all_request_outputs(ids)
    eventually(lambda: all(map(is_gone, pids)))
    with pytest.raises(HermesError, match="closed"):
        scheduler.submit_request(TRUE)


def test_no_worker_outlives_a_killed_parent():
    program = f"""
import time, hermes_agent
scheduler = hermes_agent.Lean4ServerScheduler(1)
scheduler.check([{TRUE!r}])
scheduler.submit_request({ENDLESS!r})
time.sleep(0.3)
print(*scheduler.worker_pids, flush=True)
time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: is_gone(pid))


def test_workers_see_no_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    with Lean4ServerScheduler(1) as scheduler:
        assert scheduler.check(['#eval IO.getEnv "OPENAI_API_KEY"'])[0].messages[0].text == "none"


def test_a_worker_that_cannot_start_is_a_fault_and_no_verdict():
    with Lean4ServerScheduler(1, memory_limit=0.001) as scheduler, pytest.raises(HermesError, match="out of memory"):
        scheduler.check([TRUE])


def test_a_sorry_is_refused_even_where_no_axiom_shows_it():
    assert not Reply((Message("warning", 1, 0, "", True, 1, 1),)).accepted


def test_a_reply_to_another_request_is_never_taken(tmp_path):
    scripted = build.Build(tmp_path, tmp_path)
    scripted.worker.write_text("""#!/bin/sh\necho '{"id": "ready"}'; read request; echo '{"id": "another"}'""")
    scripted.worker.chmod(0o700)
    with closing(Worker(scripted, 1)) as worker, pytest.raises(WorkerLost, match="protocol"):
        worker.ask(TRUE, 30)


def test_source_past_the_limit_is_refused(scheduler):
    with pytest.raises(HermesError, match="at most 10,000,000"):
        scheduler.check([" " * (MAX_SOURCE_LENGTH + 1)])


def test_bad_settings_are_named():
    with pytest.raises(HermesError, match="timeout"):
        Lean4ServerScheduler(timeout=0)


def test_the_library_has_no_sorry_and_no_axiom(stock_lean, tmp_path):
    (tmp_path / "audit.lean").write_text(
        "import Lean\nimport Hermes\nopen Lean in run_meta do\n"
        "  for (name, _) in (← getEnv).constants.map₁.toList.filter (·.1.getRoot == `Hermes) do\n"
        "    for used in ← collectAxioms name do IO.println used"
    )
    built = build.ensure()
    run = subprocess.run(
        [built.lean, tmp_path / "audit.lean"], env={"LEAN_PATH": built.search_path}, capture_output=True, text=True
    )
    assert set(run.stdout.split()) == {"propext", "Classical.choice", "Quot.sound"}
