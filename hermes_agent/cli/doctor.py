"""`hermes doctor`."""

import json
from typing import Annotated

import typer

from hermes_agent.cli.common import FAULT, FINE, AsJson


def doctor(
    as_json: AsJson = False,
    install: Annotated[
        bool, typer.Option("--install", help="Install Lean and build the worker now, and not on first use.")
    ] = False,
) -> None:
    """Say what is installed and configured, and what is missing."""
    from hermes_agent.diagnosis import diagnose
    from hermes_agent.lean import build

    if install:
        build.ensure()
    findings = diagnose()
    if as_json:
        print(
            json.dumps(
                {finding.name: finding.found for finding in findings}
                | {"problems": [f.advice for f in findings if f.is_fault]}
            )
        )
    else:
        for finding in findings:
            print(f"{finding.name:<14}{finding.found or 'missing: ' + finding.advice}")
    raise typer.Exit(FAULT if any(finding.is_fault for finding in findings) else FINE)
