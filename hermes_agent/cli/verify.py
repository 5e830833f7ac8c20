"""`hermes verify`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from hermes_agent.cli.common import (
    FINE,
    REFUTED,
    UNDECIDED,
    AsJson,
    NoModel,
    Setup,
    complain,
    display,
    quickest_verifier,
    refuse_to_overwrite,
)
from hermes_agent.cli.output_files import check_output_file, list_config_files
from hermes_agent.errors import HermesError


def verify(
    step: Annotated[
        str, typer.Argument(help='The step, such as "17 * 23 = 391", or - to read it from standard input.')
    ],
    context: Annotated[str, typer.Option(help="The problem and earlier steps that the step relies on.")] = "",
    as_json: AsJson = False,
    no_model: NoModel = False,
    setup: Setup = None,
    certificate: Annotated[
        Path | None, typer.Option(help="Write the theorems to this file, for stock Lean to check.")
    ] = None,
) -> None:
    """Check one step."""
    from hermes_agent.lean.scheduler import Lean4ServerScheduler

    check_output_file(certificate, *list_config_files(setup), option="--certificate")
    if step == "-":
        refuse_to_overwrite(certificate, sys.stdin)
        try:
            step = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise HermesError("standard input is not UTF-8 text") from None
    with Lean4ServerScheduler() as scheduler:
        scheduler.start()  # Lean loads while the grammar is imported
        from hermes_agent.verify.steps import Step

        [result] = quickest_verifier(no_model, setup, scheduler).check([Step(step, context)])
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        from hermes_agent.report.terminal import step_view

        display(step_view(result))
    if certificate:
        try:
            certificate.write_text(result.certificate(), encoding="utf-8")
        except HermesError as nothing:
            complain(str(nothing))
    raise typer.Exit({"correct": FINE, "incorrect": REFUTED, "undecided": UNDECIDED}[result.verdict])
