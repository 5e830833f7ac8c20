import itertools
import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from hermes_agent import HermesError, Solution, check_solutions
from hermes_agent.parallel import LOOK_AHEAD, map_in_processes


def test_processes_give_what_one_does(tool):
    solutions = [Solution([f"{n} * 3 = {n * 3 + (n % 700 == 0)}"], id=n) for n in range(2000)]
    assert list(check_solutions(solutions, processes=2)) == list(check_solutions(solutions, tool))


def test_the_input_is_read_only_a_little_ahead():
    items = itertools.count()
    results = map_in_processes(lambda: lambda n: time.sleep(0.2 * (n == 0)) or -n, items, 2)
    assert list(itertools.islice(results, 3)) == [0, -1, -2]
    results.close()
    assert next(items) <= 2 * LOOK_AHEAD + 3


def test_a_process_that_dies_is_an_error_and_no_hang():
    with pytest.raises(HermesError, match="was killed"):
        list(map_in_processes(lambda: os._exit, [1, 1], 2))


def test_no_process_outlives_a_killed_check(tmp_path):
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"steps": [f"{n} = {n}"]}) + "\n" for n in range(50_000)))
    program = (
        "from hermes_agent import *\nfor each in check_solutions(load_solutions('in.jsonl'), processes=2): print(1)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    _, alive = psutil.wait_procs(children, timeout=30)
    assert len(children) > 2 and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
