"""What the commands share."""

import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from hermes_agent.errors import HermesError

if TYPE_CHECKING:
    from rich.text import Text

    from hermes_agent.lean.scheduler import Lean4ServerScheduler
    from hermes_agent.verify.grammar import Grammar
    from hermes_agent.verify.tool import HermesReasoner

FINE, REFUTED, FAULT, UNDECIDED = range(4)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
NoModel = Annotated[bool, typer.Option("--no-model", help="Use no translator or prover model.")]
Setup = Annotated[Path | None, typer.Option(help="A setup.json that names a translator and a prover.")]


def translates(no_model: bool, setup: Path | None) -> bool:
    if no_model or not (setup or os.environ.get("HERMES_SETUP")):
        return False
    from hermes_agent.models.config import load_setup

    return load_setup(setup).translator is not None


def quickest_verifier(
    no_model: bool, setup: Path | None, scheduler: "Lean4ServerScheduler"
) -> "HermesReasoner | Grammar":
    if translates(no_model, setup):
        from hermes_agent.verify.tool import HermesReasoner

        return HermesReasoner.from_setup(setup, scheduler)
    from hermes_agent.verify.grammar import Grammar

    return Grammar(scheduler)


def refuse_to_overwrite(output: Path | None, source: IO[Any]) -> None:
    if output and output.exists() and os.path.samestat(output.stat(), os.fstat(source.fileno())):
        raise HermesError(f"{output} is the input, so it is not overwritten")


def complain(message: str) -> None:
    print("hermes:", "".join(c if c.isprintable() else " " for c in message), file=sys.stderr)


def display(view: "Text") -> None:
    from rich.console import Console

    Console(soft_wrap=True).print(view)
