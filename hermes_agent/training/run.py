"""What every training run has: its rows, its notes, and an end in a calibrated folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hermes_agent.errors import HermesError
from hermes_agent.scoring.calibration import Figures, Judged, fit, measure, pick_threshold
from hermes_agent.scoring.manifest import Manifest
from hermes_agent.training.card import model_card
from hermes_agent.training.config import TrainingConfig
from hermes_agent.training.folder import Folder
from hermes_agent.training.rows import Row


@dataclass(frozen=True, slots=True)
class Progress:
    update: int
    updates: int
    loss: float
    tokens: int  # of this update
    validation: Figures | None = None  # at the end of an epoch or of the run, before calibration


@dataclass(frozen=True, slots=True)
class TrainingResult:
    folder: Path
    is_finished: bool  # or else the time ran out, and the folder holds a checkpoint
    validation: Figures | None
    notes: list[str]


@dataclass(slots=True)
class Run:
    rows: list[Row]
    held_out: list[Row]
    config: TrainingConfig
    folder: Folder
    max_loss: float
    on_note: Callable[[str], None]
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.on_note(text)

    def finish(self, judged: list[Judged], save_weights: Callable[[Path], None]) -> TrainingResult:
        manifest = self._manifest(judged)
        self.folder.publish(save_weights, manifest, model_card(self.config, self.notes))
        return self.result(judged)

    def result(self, judged: list[Judged], is_finished: bool = True) -> TrainingResult:
        return TrainingResult(self.folder.path, is_finished, figures_of(judged), self.notes)

    def _manifest(self, judged: list[Judged]) -> Manifest:
        manifest = Manifest(scores_outcomes=self.config.loss_at == "last")
        try:
            self.note(f"Validation, before calibration: {measure(judged)}.")
            manifest = manifest.model_copy(update={"calibration": fit(judged)})
            pruning = pick_threshold([each.through(manifest.calibration) for each in judged], self.max_loss)
        except HermesError as error:
            self.note(f"Too few validation rows to calibrate on ({error}): run `hermes calibrate`.")
            return manifest
        self.note(f"Calibrated on the validation rows, with the {pruning}.")
        return manifest.model_copy(update={"threshold": pruning.threshold})


def figures_of(judged: list[Judged]) -> Figures | None:
    return measure(judged) if any(label is not None for each in judged for label in each.labels) else None


def described(rows: Sequence[Row]) -> str:
    return f"{len(rows):,} solutions of {len({row.prompt for row in rows}):,} problems"


def check_classes(rows: Sequence[Row], config: TrainingConfig) -> None:
    labels = {label for row in rows for label in row.labels[-1 if config.loss_at == "last" else 0 :]}
    if not labels:
        raise HermesError("there are no rows to train on")
    if False not in labels or labels == {False}:
        missing = "right" if False in labels else "wrong"
        raise HermesError(f"the training rows have one class only: no step is labelled {missing}")
    if config.classes == 3 and len(labels) < 3:
        raise HermesError("three classes need right, neutral and wrong steps, and the training rows have only two")
