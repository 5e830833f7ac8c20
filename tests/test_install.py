"""The wheel, away from the checkout."""

import os
import shlex
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT

from hermes_agent import extras

# As in a base install, where none of the extras' packages can be imported.
BLOCKED = sorted({module for modules in extras.MODULES.values() for module in modules})
BASE = f"import sys; sys.modules.update(dict.fromkeys({BLOCKED})); from hermes_agent.cli import main; main()"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def run(installed, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", BASE, *arguments]
    return subprocess.run(command, cwd=installed.parent, env=environment, capture_output=True, text=True, timeout=300)


def test_it_checks_and_solves_and_writes_nothing_into_itself(installed, endpoint):
    endpoint.replies, files = ["6 * 7 = 42\n\nThe answer is: 42"], set(installed.rglob("*"))
    assert run(installed, "verify", "48 * 37 = 1786").returncode == 1
    solved = run(installed, "solve", "6 * 7?", "--base-url", endpoint.url, "--model", "m", "--html", "page.html")
    assert "Answer: 42" in solved.stdout and solved.returncode == 0, solved.stderr
    assert set(installed.rglob("*")) == files and installed / "hermes_agent" / "py.typed" in files


@pytest.mark.parametrize(
    ("arguments", "package"), [(["solve", "1 + 1?"], "torch"), (["check", "rows.txt", "--ray", "auto"], "ray")]
)
def test_a_missing_extra_gets_its_install_line(installed, arguments, package):
    (installed.parent / "rows.txt").write_text("1 + 1 = 2")
    refused = run(installed, *arguments)
    line = shlex.split(refused.stderr.partition("run: ")[2])
    assert refused.returncode == 2 and line[:4] == [sys.executable, "-m", "pip", "install"]
    assert line[4].startswith(f"{package}>=")


def test_the_base_install_needs_no_torch(installed):
    metadata = next(installed.glob("*.dist-info/METADATA")).read_text(encoding="utf-8").splitlines()
    needed = [line for line in metadata if line.startswith("Requires-Dist") and "extra ==" not in line]
    assert needed and not any("torch" in line or "transformers" in line for line in needed)
