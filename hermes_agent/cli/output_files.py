"""Output files that replace no input, and that are replaced only by a complete result."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, TextIO

import typer

from hermes_agent.cli.common import complain
from hermes_agent.errors import HermesError

Html = Annotated[Path | None, typer.Option(help="Also write the result to this file, as a self-contained page.")]


def check_output_file(output: Path | None, *in_use: Path | None, option: str = "--html") -> None:
    """Refuse, before any work, an `output` that cannot be written or that is one of the files `in_use`."""
    if output is None:
        return
    for other in filter(None, in_use):
        if output.resolve() == other.resolve() or (output.exists() and other.exists() and output.samefile(other)):
            raise HermesError(f"{output} is the input, a config or another output, so it is not overwritten")
    is_writable = os.access(output if output.exists() else output.parent, os.W_OK)
    if output.is_dir() or not output.parent.is_dir() or not is_writable:
        raise HermesError(f"{option} needs a file that can be written, in a folder that exists, and not {output}")


def list_config_files(setup: Path | None, model: str | None = None) -> list[Path]:
    """Return `setup`, the file that HERMES_SETUP names, the configs that they name, and `model` as a path."""
    setup_files = [Path(file).expanduser() for file in (setup, os.environ.get("HERMES_SETUP")) if file]
    files = [*setup_files, *([Path(model).expanduser()] if model else [])]
    for file in setup_files:
        from hermes_agent.models.config import load_setup

        with suppress(HermesError):  # the command reports it if it needs the file
            files += filter(None, load_setup(file))
    return files


@contextmanager
def open_replacement(output: Path) -> Iterator[TextIO]:
    """Write to a sibling `.partial` file, which replaces `output` unless the block raises or the process is killed."""
    if output.exists() and not output.is_file():  # a pipe or a device
        with output.open("w", encoding="utf-8") as file:
            yield file
        return
    target = output.resolve()
    partial = target.with_name(f"{target.name}.{secrets.token_hex(4)}.partial")
    with partial.open("x", encoding="utf-8") as file:
        if target.exists():
            shutil.copymode(target, partial)
        try:
            yield file
        except BaseException:
            complain(f"{output} is unchanged, and the incomplete results are in {partial}")
            raise
        file.flush()
        os.fsync(file.fileno())
    partial.replace(target)
