"""`hermes_calibration.json`, which gives a calibration to a scorer that has no folder of its own."""

from collections.abc import Sequence
from pathlib import Path

from hermes_agent.scoring.manifest import Manifest
from hermes_agent.scoring.scorer import BatchScorer, Job, Rating, ScoringUsage

CALIBRATION = "hermes_calibration.json"


class Calibration(Manifest):
    scorer: str  # as `load_scorer` takes it


def calibration_in(folder: Path) -> Calibration | None:
    """A folder that holds a model is never sent elsewhere, since it may have come from a stranger."""
    is_calibration = (folder / CALIBRATION).is_file() and not (folder / "config.json").exists()
    return Calibration.read(folder / CALIBRATION) if is_calibration else None


class CalibratedScorer(BatchScorer):
    """Another scorer, with the manifest's calibration and threshold."""

    def __init__(self, scorer: BatchScorer, manifest: Manifest) -> None:
        self._scorer, self.manifest = scorer, manifest
        self.scores_outcomes, self.threshold = scorer.scores_outcomes, manifest.threshold
        self.is_calibrated = manifest.calibration is not None

    async def rate(self, jobs: Sequence[Job], usage: ScoringUsage) -> list[list[Rating]]:
        curve = self.manifest.calibration
        return [
            [curve(rating) if curve and isinstance(rating, int | float) else rating for rating in ratings]
            for ratings in await self._scorer.rate(jobs, usage)
        ]
