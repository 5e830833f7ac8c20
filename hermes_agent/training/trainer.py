"""From labelled rows to a folder that `--scorer` loads."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from hermes_agent import extras
from hermes_agent.errors import HermesError
from hermes_agent.scoring.calibration import MAX_LOSS, check_max_loss
from hermes_agent.training.config import TrainingConfig
from hermes_agent.training.files import File, as_rows, split_rows
from hermes_agent.training.folder import Folder
from hermes_agent.training.rows import Row
from hermes_agent.training.run import Progress, Run, TrainingResult, check_classes

CHECKPOINT_MINUTES = 5.0


def train(
    rows: File | Sequence[Row],
    output: File,
    config: TrainingConfig,
    validation: File | Sequence[Row] | None = None,
    *,
    max_loss: float = MAX_LOSS,
    resume: bool = False,
    overwrite: bool = False,
    max_minutes: float | None = None,
    checkpoint_minutes: float = CHECKPOINT_MINUTES,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_note: Callable[[str], None] = lambda _: None,
) -> TrainingResult:
    """Everything that can be wrong with the input is found before the first update."""
    check_max_loss(max_loss)
    deadline = math.inf if max_minutes is None else time.monotonic() + 60 * max_minutes
    fitted, held_out = _split(rows, validation, config)
    check_classes(fitted, config)
    run = Run(fitted, held_out, config, Folder(Path(output).expanduser(), resume, overwrite), max_loss, on_note)
    if config.is_linear:
        from hermes_agent.training.linear import fit_linear

        return fit_linear(run)
    extras.require("train")
    from hermes_agent.training.fine_tuning import fine_tune

    return fine_tune(run, deadline, 60 * checkpoint_minutes, on_progress)


def _split(
    rows: File | Sequence[Row], validation: File | Sequence[Row] | None, config: TrainingConfig
) -> tuple[list[Row], list[Row]]:
    def read(given: File | Sequence[Row]) -> list[Row]:
        found = as_rows(given)
        return [row.to_first_error() for row in found] if config.loss_at == "to-first-error" else found

    every = read(rows)
    if validation is None:
        fitted, held_out = split_rows(every, config.validation_share, config.seed)
        return (fitted, held_out) if fitted else (every, [])
    held_out = read(validation)
    if shared := sorted({row.problem_key for row in every} & {row.problem_key for row in held_out}):
        raise HermesError(
            f"{len(shared)} problems are in both the training and the validation rows, such as {shared[0][:60]!r}: "
            "`hermes data split` keeps them apart"
        )
    return every, held_out
