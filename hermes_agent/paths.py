"""Where Hermes keeps things."""

import functools
import os
from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """A folder that ships with Hermes: inside the package in a wheel, and beside it in a checkout."""
    return (_PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent) / name


def cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("HERMES_CACHE") or user_cache_path("hermes-reasoner")).expanduser().absolute()


def prompt(name: str) -> str:
    return _prompts()[name]


@functools.cache
def _prompts() -> dict[str, str]:
    """All at once, so that async code which needs one later waits for no file."""
    return {path.stem: path.read_text(encoding="utf-8").strip() for path in bundled("prompts").glob("*.txt")}
