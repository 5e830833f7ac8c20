"""What is installed and configured. Looking installs nothing and calls no model."""

import itertools
import platform
from pathlib import Path
from typing import NamedTuple

from hermes_agent import extras, paths
from hermes_agent.errors import HermesError
from hermes_agent.lean import build, toolchain
from hermes_agent.lean.workspace import workspace_folder
from hermes_agent.models.config import load_config, load_setup
from hermes_agent.tasks.code.confinement import find_bwrap


class Finding(NamedTuple):
    name: str
    found: str | None
    advice: str = ""  # what to do where nothing was found
    is_fault: bool = False


def diagnose() -> list[Finding]:
    return [
        Finding("python", platform.python_version()),
        Finding("cache", str(paths.cache())),
        *_lean(),
        Finding("bubblewrap", str(find_bwrap() or "") or None, "it comes on first use of --domain code"),
        *map(_extra, extras.MODULES),
        *_models(),
    ]


def _extra(name: str) -> Finding:
    return (
        Finding(name, None, f"run {extras.install_line(name)}") if extras.missing(name) else Finding(name, "installed")
    )


def _lean() -> list[Finding]:
    later = "it comes on first use, or now with hermes doctor --install"
    try:
        root = toolchain.find()
    except HermesError as error:
        return [Finding("lean", None, str(error), is_fault=True)]
    built = build.planned(root) if root else None
    return [
        Finding("lean", built and str(built.lean), later),
        Finding("worker", str(built.worker) if built and built.worker.exists() else None, later),
    ]


def _models() -> list[Finding]:
    try:
        setup = load_setup()
    except HermesError as error:
        return [Finding("generator", None, str(error), is_fault=True)]
    optional = {"translator": setup.translator, "prover": setup.prover}
    named = {"generator": setup.generator or "generators/local"} | {role: at for role, at in optional.items() if at}
    return [
        *itertools.starmap(_model, named.items()),
        *([_workspace(setup.lean_workspace)] if setup.lean_workspace else []),
    ]


def _model(role: str, source: Path | str) -> Finding:
    try:
        config = load_config(source)
    except HermesError as error:
        return Finding(role, None, str(error), is_fault=True)
    return Finding(role, f"{config.model_path} ({'at an endpoint' if config.url else 'in this process'})")


def _workspace(path: Path) -> Finding:
    try:
        return Finding("workspace", str(workspace_folder(path)))
    except HermesError as error:
        return Finding("workspace", None, str(error), is_fault=True)
