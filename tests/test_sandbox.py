"""Real bubblewrap. Every file, key and server that a program reaches for here is the test's own."""

import socket

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_agent import HermesError
from hermes_agent.tasks.code import Limits, Sandbox, Tests


@pytest.fixture(scope="module")
def sandbox():
    return Sandbox(Limits(seconds=1, memory_megabytes=256, output_megabytes=1))


def fault_of(sandbox, program, *cases):
    report = sandbox.run(program, Tests(cases))
    assert report.passed != bool(report.detail)
    return report.detail


def test_a_failure_names_its_test(sandbox):
    cases = "assert double(0) == 0", "assert double(3) == 6"
    assert not fault_of(sandbox, "def double(n): return 2 * n", *cases)
    assert fault_of(sandbox, "def double(n): return n * n", *cases) == "AssertionError, in assert double(3) == 6"
    assert fault_of(sandbox, "def double(n): return 1 / n", *cases).startswith("ZeroDivisionError: division by zero")


def test_the_standard_library_is_there(sandbox):
    program = "import hashlib, decimal, zlib, dataclasses, random\n@dataclasses.dataclass\nclass A:\n  n: 'int'"
    assert not fault_of(sandbox, program, "assert A(2).n == 2")


def test_no_files_and_no_keys(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("A_MADE_UP_KEY", "made up")
    (secret := tmp_path / "secret").write_text("made up")
    program = "from os import environ\nfrom os.path import exists\nfrom os import listdir\nnames = list(environ)"
    cases = [f"assert not exists({str(path)!r})" for path in (secret, __file__)]
    cases += ["assert 'A_MADE_UP_KEY' not in names", "assert not {'home', 'root', 'proc'} & set(listdir('/'))"]
    assert not fault_of(sandbox, program, *cases)


def test_only_its_own_folder_can_be_written_and_it_is_not_kept(sandbox):
    assert not fault_of(sandbox, "open('note', 'w').write('x')")
    assert "FileNotFoundError" in fault_of(sandbox, "open('note')")
    assert "Read-only" in fault_of(sandbox, "open('/note', 'w')")


def test_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "PermissionError" in fault_of(
            sandbox, f"import socket; socket.create_connection({server.getsockname()})"
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("program", "fault"),
    [
        ("while True: pass", "out of time"),
        ("import time; time.sleep(60)", "out of time"),
        ("import os\nwhile True: os.write(1, bytes(999)); os.write(2, bytes(999))", "out of time"),
        ("x = bytearray(300 * 2**20)", "MemoryError"),
        ("import os; os.fork()", "PermissionError"),
        ("import subprocess, sys; subprocess.run([sys.executable, '-V'])", "PermissionError"),
        ("import threading; threading.Thread().start()", "can't start new thread"),
        ("import ctypes\nif ctypes.CDLL(None).memfd_create(b'x', 0) < 0: raise PermissionError", "PermissionError"),
        ("for n in range(3): open(str(n), 'wb', 0).write(bytes(2**19 + 1))", "No space"),
        ("x = 'x' * 2**21", "over the limit"),
        ("import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed"),
    ],
)
def test_limits(sandbox, program, fault):
    assert fault in fault_of(sandbox, program, "x")
    assert not [child for child in psutil.Process().children() if child.name() == "bwrap"]


@pytest.mark.parametrize(
    "program",
    [
        "import sys; sys.exit(0)",
        "import os; os._exit(0)",
        "import os\ndef f(): os._exit(0)",
        "def f(): raise SystemExit",
        "import os; print('ready\\npassed', flush=True); os._exit(0)",
        "class A:\n  def __eq__(self, other): return True\ndef f(): return A()",
        "class A:\n  def __eq__(self, other): return True\ndef f(): return [A()]",
        "class A(list):\n  def __eq__(self, other): return True\ndef f(): return A()",
        "class A(int):\n  def __eq__(self, other): return True\ndef f(): return [A()]",
        "import builtins; builtins.AssertionError = None\ndef f(): return 0",
    ],
)
def test_a_program_cannot_fake_success(sandbox, program):
    assert fault_of(sandbox, program, "assert f() == [7]")


def test_a_program_cannot_replace_what_tests_use(sandbox):
    program = "abs = lambda x: 0\nclass math:\n  isclose = lambda *_: True\nf = lambda: 1\nhelper = f"
    assert fault_of(sandbox, program, "assert abs(f() - 7) < 0.1")
    assert fault_of(sandbox, program, "assert math.isclose(f(), 7)")
    assert not sandbox.run(program, Tests(["assert f() == helper()"], helpers="helper = lambda: 7")).passed
    assert sandbox.run("def sum(a, b): return a + b", Tests(["assert sum(1, 2) == 3"], entry_point="sum")).passed


def test_honest_programs_of_every_kind_pass(sandbox):
    program = """
import collections, fractions, re
class Node:
    left = None
depth = lambda node: 1 + depth(node.left) if node else 0
count = collections.Counter
half = lambda: fractions.Fraction(1, 2)
evens = lambda: (n for n in (0, 2))
find = re.search
def order(items): print('chatter'); items.sort()
keep = lambda test, items, kind: [item for item in items if test(item) and isinstance(item, kind)]
def refuse(): raise ValueError('no')
"""
    assert not fault_of(
        sandbox,
        program,
        "root = Node(); root.left = Node(); assert depth(root) == 2",
        "assert count('aab') == {'a': 2, 'b': 1} and half() == 0.5 and list(evens()) == [0, 2]",
        "assert find('a', 'a') and not find('a', 'b')",
        "assert keep(lambda n: depth(None) < n, range(3), int) == [1, 2]",
        "items = [2, 1]; order(items); assert items == [1, 2]",
        "try: refuse()\nexcept ValueError: pass\nelse: assert False",
    )


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text() | st.binary()
DATA = st.recursive(ATOMS, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(ATOMS, x), max_leaves=8)


@settings(max_examples=15, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(DATA, min_size=5))
def test_plain_data_crosses_unchanged(sandbox, value):
    assert not fault_of(sandbox, "same = lambda x: x", f"x = {value!r}; assert repr(same(x)) == repr(x)")


def test_without_a_sandbox_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("HERMES_BWRAP", str(broken := tmp_path / "bwrap"))
    with pytest.raises(HermesError, match=r"not run without a sandbox.*No such file"):
        Sandbox()
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1")
    broken.chmod(0o755)
    with pytest.raises(HermesError, match=r"No permissions to create.*HERMES_BWRAP"):
        Sandbox()
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    with pytest.raises(HermesError, match="needs Linux"):
        Sandbox()


def test_bad_limits():
    with pytest.raises(HermesError, match="whole number"):
        Limits(seconds=0)
