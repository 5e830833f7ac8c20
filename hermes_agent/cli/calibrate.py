"""`hermes calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hermes_agent.cli.common import AsJson
from hermes_agent.cli.meter import Meter
from hermes_agent.cli.options import SearchOptions


def calibrate(
    file: Annotated[Path, typer.Argument(help="Labelled steps that the scorer was not trained on.")],
    scorer: Annotated[str, Option(help="heuristic, judge, a folder, a hub name or a /pooling URL.")],
    method: Annotated[str, Option(help="platt, isotonic, or none to measure and change nothing.")] = "platt",
    max_loss: Annotated[float, Option(help="The share of right solutions that the threshold may lose.")] = 0.05,
    output: Annotated[
        Path | None, Option(help="A new folder for the fit, to pass as --scorer.", show_default="the scorer's folder")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the reliability plot to this .png, .svg or .pdf file.")] = None,
    model: Annotated[str | None, Option(help="The judge's model.")] = None,
    base_url: Annotated[str | None, Option(help="The judge's endpoint.")] = None,
    api_key_env: Annotated[str | None, Option(help="The environment variable that holds the endpoint's key.")] = None,
    setup: Annotated[Path | None, Option(help="A setup.json, whose generator is the judge.")] = None,
    domain: Annotated[str, Option(help="What the judge is asked about: math or code.")] = "math",
    as_json: AsJson = False,
) -> None:
    """Measure a scorer's calibration, correct it, and pick its pruning threshold."""
    from hermes_agent import training

    judge = SearchOptions(model=model, base_url=base_url, api_key_env=api_key_env, setup=setup).generator()
    with Meter("Scoring") as meter:
        result = training.calibrate(
            file,
            scorer,
            method,
            max_loss,
            output=output,
            plot=plot,
            generator=judge,
            domain=domain,
            on_progress=meter.show,
        )
    if as_json:
        curve = result.calibration and result.calibration.model_dump()
        print(json.dumps(asdict(result) | {"calibration": curve}, default=str))
        return
    print(f"As it was: {result.before}.")
    if result.unscored:
        print(f"{result.unscored:,} steps got no score, and are left out.")
    if result.after:
        print(f"With the {method} fit, cross-validated: {result.after}.")
    if result.pruning:
        print(f"It has the {result.pruning}.")
    if result.calibration:
        kept = f"Saved in {result.saved_in}." if result.saved_in else ""
        print(kept or "Nothing was saved, since this scorer has no folder: pass --output DIR, and use --scorer DIR.")
