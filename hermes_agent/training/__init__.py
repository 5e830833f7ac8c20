"""Labelled data, and the training of step scorers."""

from typing import TYPE_CHECKING

from hermes_agent.exports import lazy_names

if TYPE_CHECKING:
    from hermes_agent.training.calibrating import CalibrationResult, calibrate
    from hermes_agent.training.config import TrainingConfig
    from hermes_agent.training.files import read_items, read_rows, split_file, split_rows
    from hermes_agent.training.formats import labelled_rows
    from hermes_agent.training.making import Tally, in_threads, make_data
    from hermes_agent.training.mutation import code_rows
    from hermes_agent.training.refutations import lean_rows
    from hermes_agent.training.rows import Row
    from hermes_agent.training.run import Progress, TrainingResult
    from hermes_agent.training.sampled import chain_rows, outcome_rows, rollout_rows
    from hermes_agent.training.synthetic import synthetic_rows
    from hermes_agent.training.trainer import train

_HOMES = {
    "CalibrationResult": "calibrating",
    "Progress": "run",
    "Row": "rows",
    "Tally": "making",
    "TrainingConfig": "config",
    "TrainingResult": "run",
    "calibrate": "calibrating",
    "chain_rows": "sampled",
    "code_rows": "mutation",
    "in_threads": "making",
    "labelled_rows": "formats",
    "lean_rows": "refutations",
    "make_data": "making",
    "outcome_rows": "sampled",
    "read_items": "files",
    "read_rows": "files",
    "rollout_rows": "sampled",
    "split_file": "files",
    "split_rows": "files",
    "synthetic_rows": "synthetic",
    "train": "trainer",
}

__all__ = [
    "CalibrationResult",
    "Progress",
    "Row",
    "Tally",
    "TrainingConfig",
    "TrainingResult",
    "calibrate",
    "chain_rows",
    "code_rows",
    "in_threads",
    "labelled_rows",
    "lean_rows",
    "make_data",
    "outcome_rows",
    "read_items",
    "read_rows",
    "rollout_rows",
    "split_file",
    "split_rows",
    "synthetic_rows",
    "train",
]
__getattr__ = lazy_names(__name__, _HOMES)
