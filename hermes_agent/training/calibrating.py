"""Calibrates a scorer on labelled rows, and saves the result with it."""

import copy
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model
from hermes_agent.scoring import Manifest, ProcessRewardTool, Scorer, load_scorer, score_solutions
from hermes_agent.scoring.calibration import (
    MAX_LOSS,
    Figures,
    Judged,
    Pruning,
    check_max_loss,
    fit,
    measure,
    pick_threshold,
    pruning_at,
)
from hermes_agent.scoring.calibration_folder import CALIBRATION, Calibration
from hermes_agent.scoring.calibration_plot import check_plot_file, plot_reliability
from hermes_agent.scoring.loading import split_layout
from hermes_agent.scoring.manifest import MANIFEST, Isotonic, Platt
from hermes_agent.tasks.domain import MATHEMATICS, Domain, load_domain
from hermes_agent.training.files import File, as_rows
from hermes_agent.training.rows import Row
from hermes_agent.verify.solutions import Solution

METHODS = ("platt", "isotonic", "none")
FOLDS = 5


@dataclass(frozen=True, slots=True)
class CalibrationResult:
    before: Figures  # of the scorer as it was
    after: Figures | None  # cross-validated, so no step is judged by a fit that saw its problem
    calibration: Platt | Isotonic | None
    pruning: Pruning | None
    unscored: int  # labelled steps that the scorer had no score for
    saved_in: Path | None


def calibrate(
    rows: File | Sequence[Row],
    scorer: Scorer | File,
    method: str = "platt",
    max_loss: float = MAX_LOSS,
    *,
    output: File | None = None,
    plot: File | None = None,
    generator: Model = None,
    domain: Domain | str = MATHEMATICS,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> CalibrationResult:
    """The fit is saved in the scorer's folder, or in the new folder `output`. With `none`, it only measures."""
    if method not in METHODS:
        raise HermesError(f"the method is one of {', '.join(METHODS)}")
    check_max_loss(max_loss)
    if plot:
        check_plot_file(Path(plot))
    name = os.fspath(scorer) if isinstance(scorer, str | os.PathLike) else None
    if output:
        _check_output(Path(output), name, method)
    labelled = as_rows(rows)
    loaded: Any = copy.copy(load_scorer(name, generator, load_domain(domain)) if name is not None else scorer)
    saved: Manifest | None = None if output else getattr(loaded, "manifest", None)
    if saved:  # a new fit replaces the old one, so it needs the raw scores
        loaded.manifest = saved.model_copy(update={"calibration": None})
    raw = _judged(labelled, loaded, on_progress)
    current = [each.through(saved.calibration if saved else None) for each in raw]
    before, after, curve, place = measure(current), None, None, None
    if method == "none":
        threshold = getattr(loaded, "threshold", None)
        pruning = None if threshold is None else pruning_at(current, threshold)
    else:
        curve, after = fit(raw, method), _cross_validated(labelled, raw, method)
        pruning = pick_threshold([each.through(curve) for each in raw], max_loss)
        place = _save(name, saved, output, {"calibration": curve, "threshold": pruning.threshold})
    if plot:
        plot_reliability({"before": before} | ({method: after} if after else {}), Path(plot))
    first_scored = -1 if getattr(loaded, "scores_outcomes", False) else 0
    unscored = sum(each.scores[first_scored:].count(None) for each in raw)
    return CalibrationResult(before, after, curve, pruning, unscored, place)


def _judged(rows: Sequence[Row], scorer: Scorer, on_progress: Callable[[int, int], None]) -> list[Judged]:
    solutions, judged = (Solution(row.completions, row.prompt) for row in rows), list[Judged]()
    fault = ""
    for row, result in zip(rows, score_solutions(solutions, ProcessRewardTool(scorer, verifier=None)), strict=True):
        judged.append(Judged([step.prm_score for step in result.scores], row.labels))
        fault = next((step.fault for step in result.scores if step.fault), fault)
        on_progress(len(judged), len(rows))
    if fault and all(score is None for each in judged for score in each.scores):
        raise HermesError(f"no step was scored: {fault}")
    return judged


def _cross_validated(rows: Sequence[Row], raw: Sequence[Judged], method: str) -> Figures | None:
    """None if there are too few problems."""
    numbers = {key: at % FOLDS for at, key in enumerate(dict.fromkeys(row.problem_key for row in rows))}
    dealt = [(numbers[row.problem_key], each) for row, each in zip(rows, raw, strict=True)]
    try:
        curves = [fit([each for at, each in dealt if at != fold], method) for fold in range(FOLDS)]
    except HermesError:
        return None
    return measure([each.through(curves[at]) for at, each in dealt])


def _check_output(folder: Path, name: str | None, method: str) -> None:
    if name is None or method == "none":
        raise HermesError("--output saves a fit, so it needs a method, and a scorer that is given by its name")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HermesError(f"{folder} is not an empty folder. To calibrate what it holds again, pass it as --scorer")


def _save(name: str | None, saved: Manifest | None, output: File | None, fitted: dict[str, Any]) -> Path | None:
    if name is None:
        return None
    _, place = split_layout(name)
    home = Path(place).expanduser().absolute()
    if output:
        lasting = name.removesuffix(place) + str(home) if home.is_dir() else name
        Calibration(scorer=lasting, **fitted).write(Path(output, CALIBRATION))
        return Path(output)
    if saved and home.is_dir():
        file = CALIBRATION if isinstance(saved, Calibration) else MANIFEST
        saved.model_copy(update=fitted).write(home / file)
        return home
    return None
