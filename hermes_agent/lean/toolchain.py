"""Finds Lean, or installs it from conda-forge into the user's cache."""

import os
import subprocess
from pathlib import Path

from hermes_agent.conda import Package
from hermes_agent.errors import HermesError

VERSION = "4.33.0"
OWN_LEAN = "HERMES_LEAN"
LEAN = Package(
    "Lean",
    VERSION,
    conda_name="lean4",
    size="600 MB, and its C compiler",
    way_out=f"To use a Lean {VERSION} of your own, set {OWN_LEAN} to its lean executable",
)


def find() -> Path | None:
    """The root of the toolchain, if there is one already."""
    own = os.environ.get(OWN_LEAN)
    return _root_of(own) if own else LEAN.find()


def ensure() -> Path:
    return find() or LEAN.ensure()


def _root_of(executable: str) -> Path:
    try:
        found = subprocess.run(
            [os.path.expanduser(executable), "--print-prefix"], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise HermesError(f"{OWN_LEAN} is {executable}, which is not a working Lean executable: {error}") from None
    return Path(found.stdout.strip())
