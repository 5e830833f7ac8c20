"""Builds the library and the worker, once for each content of their sources."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from hermes_agent import paths
from hermes_agent.errors import HermesError
from hermes_agent.lean import toolchain
from hermes_agent.lean.workspace import Workspace

_SANDBOX = "confine.c"


class Build(NamedTuple):
    toolchain: Path
    folder: Path
    workspace: Workspace | None = None

    @property
    def lean(self) -> Path:
        return self.toolchain / "bin" / "lean"

    @property
    def worker(self) -> Path:
        return self.folder / "worker"

    @property
    def search_path(self) -> str:
        libraries = self.workspace.libraries if self.workspace else ()
        return os.pathsep.join(map(str, (*libraries, self.folder, self.toolchain / "lib" / "lean")))

    @property
    def imports(self) -> tuple[str, ...]:
        return self.workspace.imports if self.workspace else ("Hermes",)


def modules(project: str, root: str) -> dict[str, str]:
    """The source of `root` and of the modules of `lean` or `repl` that it needs, each after those that it imports."""
    found: dict[str, str] = {}

    def visit(name: str) -> None:
        path = paths.bundled(project) / f"{name.replace('.', '/')}.lean"
        if name not in found and path.exists():
            source = path.read_text(encoding="utf-8")
            for imported in imports(source):
                visit(imported)
            found[name] = source

    visit(root)
    return found


def library() -> dict[str, str]:
    return modules("lean", "Hermes")


def _sources(workspace: Workspace | None) -> tuple[dict[str, str], dict[str, str], str]:
    """The library, the worker and the worker's sandbox. A workspace brings its own library."""
    sandbox = (paths.bundled("repl") / _SANDBOX).read_text(encoding="utf-8")
    return ({}, modules("repl", "Workspace"), sandbox) if workspace else (library(), modules("repl", "Repl"), sandbox)


def imports(source: str) -> list[str]:
    return re.findall(r"^import (\S+)", source, re.MULTILINE)


def planned(root: Path, workspace: Workspace | None = None) -> Build:
    """The build for this toolchain and these sources, whether or not it exists yet."""
    content = repr((str(root), (root / "bin" / "lean").stat().st_size, _sources(workspace)))
    return Build(root, paths.cache() / "builds" / hashlib.sha256(content.encode()).hexdigest()[:16], workspace)


def ensure(workspace: Workspace | None = None) -> Build:
    build = planned(workspace.toolchain if workspace else toolchain.ensure(), workspace)
    if not build.worker.exists():
        from filelock import FileLock

        build.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(build.folder.parent / "build.lock"):
            if not build.worker.exists():
                print("Building Hermes's Lean worker. This happens once.", file=sys.stderr)
                with tempfile.TemporaryDirectory(dir=build.folder.parent) as scratch:
                    draft = Build(build.toolchain, Path(scratch, "draft"))
                    _compile(draft, *_sources(workspace))
                    shutil.rmtree(build.folder, ignore_errors=True)
                    draft.folder.rename(build.folder)
    return build


def _compile(build: Build, library: dict[str, str], worker: dict[str, str], sandbox: str) -> None:
    c_files = [_SANDBOX]
    for name, source in (library | worker).items():
        stem = name.replace(".", "/")
        (build.folder / stem).parent.mkdir(parents=True, exist_ok=True)
        (build.folder / f"{stem}.lean").write_text(source, encoding="utf-8")
        native = ["-c", f"{stem}.c"] if name in worker else []
        _run(build, "lean", f"{stem}.lean", "-o", f"{stem}.olean", *native)
        c_files += native[1:]
    (build.folder / _SANDBOX).write_text(sandbox, encoding="utf-8")
    _link(build, c_files)


def _link(build: Build, c_files: list[str]) -> None:
    arguments = ["-O1", "-rdynamic", *c_files, "-o", "worker"]
    if not (build.toolchain / "bin" / "gcc").exists():
        return _run(build, "leanc", *arguments)  # as Lake links a program, in every version
    # conda-forge's leanc, and the settings that it adds to gcc, split their paths at spaces.
    libraries = build.toolchain / "lib" / "lean"
    places = [f"-I{build.toolchain / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    _run(build, "gcc", "-specs=builtin.specs", "-fPIC", *places, *arguments, "-lleanshared")


def _run(build: Build, program: str, *arguments: str) -> None:
    tools = build.toolchain / "bin"
    environment = {"PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}", "LEAN_PATH": build.search_path}
    done = subprocess.run(
        [tools / program, *arguments], cwd=build.folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        cause = " ".join((done.stdout + done.stderr).split())[:400]
        raise HermesError(
            f"{tools / program} could not build Hermes's worker, which was tested on Lean {toolchain.VERSION}: {cause}"
        )
