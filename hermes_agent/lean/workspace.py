"""A user's own Lake project: its toolchain, where its libraries are, and what to import."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hermes_agent.errors import HermesError
from hermes_agent.lean import toolchain

OLDEST = (4, 9)

_VERSION = re.compile(r"([0-9]+)\.([0-9]+)\.[0-9]+")


class Workspace(NamedTuple):
    toolchain: Path
    version: str
    libraries: tuple[Path, ...]
    imports: tuple[str, ...]

    @property
    def has_mathlib(self) -> bool:
        return any(module.partition(".")[0] == "Mathlib" for module in self.imports)


def workspace_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser().resolve()
    if not any((folder / name).is_file() for name in ("lakefile.lean", "lakefile.toml")):
        raise HermesError(f"lean_workspace {folder} is not a Lake project: it has no lakefile.lean or lakefile.toml")
    return folder


def open_workspace(folder: Path, imports: Sequence[str] | None) -> Workspace:
    """With no `imports`, they are Mathlib where the project has it, and the project's own libraries."""
    pin = folder / "lean-toolchain"
    wanted = _supported(pin.read_text(encoding="utf-8-sig"), folder) if pin.exists() else None
    lake = _lake(wanted, folder)
    root = Path(_ask(lake, folder, "lean", "--print-prefix"))
    version = _supported(_ask(lake, folder, "lean", "--version"), folder) or "4"
    if wanted not in (None, version):
        raise HermesError(f"{folder} needs Lean {wanted}, but {lake} is Lean {version}: install elan, which has both")
    libraries = tuple(folder / entry for entry in _ask(lake, folder, "printenv", "LEAN_PATH").split(os.pathsep))
    imports = imports or _built(folder, libraries)
    for module in imports:
        if not any((library / f"{module.replace('.', '/')}.olean").exists() for library in libraries):
            raise HermesError(f"{folder} has no built module {module}: check the name, and run lake build there")
    if not imports:
        raise HermesError(f"nothing is built in {folder}: run lake build there, or name the modules in lean_imports")
    return Workspace(root, version, libraries, tuple(imports))


def _supported(text: str, folder: Path) -> str | None:
    """The version that the text names. A nightly names none."""
    found = _VERSION.search(text)
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise HermesError(f"{folder} uses Lean {found[0]}, and Hermes needs {OLDEST[0]}.{OLDEST[1]} or later")
    return found[0] if found else None


def _lake(wanted: str | None, folder: Path) -> Path:
    if own := shutil.which("lake") or shutil.which("lake", path=Path.home() / ".elan" / "bin"):
        return Path(own)
    if wanted not in (None, toolchain.VERSION):
        raise HermesError(f"{folder} needs Lean {wanted}, and there is no lake on PATH: install elan")
    return toolchain.ensure() / "bin" / "lake"


def _ask(lake: Path, folder: Path, *command: str) -> str:
    done = subprocess.run([lake, "env", *command], cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise HermesError(f"lake cannot open {folder}: {' '.join((done.stderr + done.stdout).split())[:400]}")
    return done.stdout.strip().rpartition("\n")[2]


def _built(folder: Path, libraries: tuple[Path, ...]) -> list[str]:
    own = [library for library in libraries if library.is_relative_to(folder / ".lake" / "build")]
    roots = [module.stem for library in own for module in sorted(library.glob("*.olean")) if module.stem != "Main"]
    has_mathlib = any((library / "Mathlib.olean").exists() for library in libraries)
    return list(dict.fromkeys(["Mathlib"] * has_mathlib + roots))
