"""The download is scripted here. `make setup` runs the real one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_agent import HermesError
from hermes_agent.conda import Package
from hermes_agent.lean import build, toolchain


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("HERMES_CACHE", str(tmp_path))
    monkeypatch.delenv("HERMES_LEAN", raising=False)
    started = []

    async def download(*_):
        started.append(1)
        toolchain.LEAN.prefix.mkdir()
        time.sleep(0.2)

    monkeypatch.setattr(Package, "_download", download)
    return started


def test_starting_together_installs_once(downloads, capsys):
    with ThreadPoolExecutor(3) as threads:
        roots = set(threads.map(lambda _: toolchain.ensure(), range(3)))
    assert len(downloads) == 1 and roots == {toolchain.find()} and "600 MB" in capsys.readouterr().err


def test_half_an_install_is_made_again(downloads):
    (toolchain.LEAN.prefix / "half").mkdir(parents=True)
    assert toolchain.find() is None
    assert not (toolchain.ensure() / "half").exists() and downloads


def test_a_failed_download_says_how_to_use_ones_own_lean(downloads, monkeypatch):
    async def fail(*_):
        raise OSError("no route\nto host")

    monkeypatch.setattr(Package, "_download", fail)
    with pytest.raises(HermesError, match=r"no route to host.*HERMES_LEAN"):
        toolchain.ensure()
    assert toolchain.find() is None


def test_ones_own_lean(monkeypatch, tmp_path):
    built = build.ensure()
    monkeypatch.setenv("HERMES_CACHE", str(tmp_path))
    monkeypatch.setenv("HERMES_LEAN", str(built.lean))
    assert toolchain.ensure() == built.toolchain
    monkeypatch.setenv("HERMES_LEAN", str(tmp_path / "nothing"))
    with pytest.raises(HermesError, match="not a working Lean"):
        toolchain.ensure()


def test_builds_are_cached_by_content(monkeypatch):
    built, modules = build.ensure(), build.modules
    assert build.planned(built.toolchain) == built
    monkeypatch.setattr(build, "modules", lambda *named: {**modules(*named), "New": ""})
    assert build.planned(built.toolchain) != built
