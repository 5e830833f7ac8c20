"""Measures how well scores stand for chances, corrects them, and picks the threshold to prune at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hermes_agent.errors import HermesError
from hermes_agent.scoring.manifest import Isotonic, Platt

BINS = 10
MAX_LOSS = 0.05


class Judged(NamedTuple):
    """A solution's scores beside its labels. None is an unscored step, or a neutral one."""

    scores: Sequence[float | None]
    labels: Sequence[bool | None]

    def through(self, calibration: Platt | Isotonic | None) -> "Judged":
        scores = [calibration(score) if calibration and score is not None else score for score in self.scores]
        return self._replace(scores=scores)

    @property
    def lowest(self) -> float:
        return min((score for score in self.scores if score is not None), default=1.0)


class Bin(NamedTuple):
    score: float  # the mean
    right: float  # the share of its steps
    steps: int


@dataclass(frozen=True, slots=True)
class Figures:
    steps: int
    ece: float
    brier: float
    auc: float | None  # None: there is only one class
    accuracy: float  # of calling a step right from a score of 0.5
    bins: list[Bin]

    def __str__(self) -> str:
        auc = "" if self.auc is None else f", AUC {self.auc:.3f}"
        return f"ECE {self.ece:.3f}, Brier {self.brier:.3f}{auc}, accuracy {self.accuracy:.1%} on {self.steps:,} steps"


@dataclass(frozen=True, slots=True)
class Pruning:
    threshold: float
    right_lost: float  # the share of right solutions with a step under it
    wrong_caught: float

    def __str__(self) -> str:
        if not self.threshold:
            return "threshold 0, which prunes nothing"
        return (
            f"threshold {self.threshold:.3f}, which loses {self.right_lost:.1%} of the right solutions "
            f"and catches {self.wrong_caught:.1%} of the wrong ones"
        )


def measure(solutions: Sequence[Judged]) -> Figures:
    """ECE is the gap between mean score and share of right steps, averaged over ten bins of equal width."""
    from sklearn.metrics import roc_auc_score

    scores, right = _steps(solutions)
    if not len(scores):
        raise HermesError("no step has both a score and a label")
    places = np.minimum((scores * BINS).astype(int), BINS - 1)
    members = [places == place for place in np.unique(places)]
    bins = [Bin(float(scores[each].mean()), float(right[each].mean()), int(each.sum())) for each in members]
    return Figures(
        steps=len(scores),
        ece=sum(abs(each.score - each.right) * each.steps for each in bins) / len(scores),
        brier=float(np.mean((scores - right) ** 2)),
        auc=float(roc_auc_score(right, scores)) if 0 < right.mean() < 1 else None,
        accuracy=float(np.mean((scores >= 0.5) == right)),
        bins=bins,
    )


def fit(solutions: Sequence[Judged], method: str = "platt") -> Platt | Isotonic:
    from sklearn.isotonic import IsotonicRegression
    from sklearn.linear_model import LogisticRegression

    scores, right = _steps(solutions)
    rights, wrongs = right.sum(), (1 - right).sum()
    if not (rights and wrongs):
        raise HermesError("the scored steps are of one class only, and calibration needs both right and wrong ones")
    # Platt's softened labels keep a fit on few steps from claiming certainty.
    targets = np.where(right, (rights + 1) / (rights + 2), 1 / (wrongs + 2))
    if method == "isotonic":
        curve = IsotonicRegression().fit(scores, targets)
        heights = np.maximum.accumulate(curve.y_thresholds_)
        return Isotonic(points=list(zip(curve.X_thresholds_.tolist(), heights.tolist(), strict=True)))
    clipped = scores.clip(1e-9, 1 - 1e-9)
    odds = np.tile(np.log(clipped / (1 - clipped)), 2)[:, None]
    line = LogisticRegression(alpha=0.01).fit(
        odds, np.repeat([1, 0], len(scores)), np.concatenate([targets, 1 - targets])
    )
    if line.coef_.item() <= 0:  # scores that tell nothing are not turned upside down
        return Platt(slope=0, intercept=math.log(targets.mean() / (1 - targets.mean())))
    return Platt(slope=line.coef_.item(), intercept=line.intercept_.item())


def check_max_loss(max_loss: float) -> None:
    if not 0 <= max_loss < 1:
        raise HermesError(f"--max-loss is a share from 0 to under 1, not {max_loss}")


def pick_threshold(solutions: Sequence[Judged], max_loss: float = MAX_LOSS) -> Pruning:
    """It catches as many wrong solutions as it can while it loses at most that share of the right ones.

    Where that would prune no better than chance, the threshold is 0.
    """
    right = sorted(each.lowest for each in solutions if False not in each.labels)
    if not right:
        raise HermesError("no solution is right in every step, so no threshold can be picked")
    highest = right[min(math.floor(max_loss * len(right) + 1e-9), len(right) - 1)]
    caught = [each.lowest for each in solutions if False in each.labels and each.lowest < highest]
    # Any threshold in the gap catches the same solutions, and its middle leaves room for new ones on both sides.
    middle = (max(caught) + highest) / 2 if caught else 0.0
    pruning = pruning_at(solutions, highest if middle in caught else middle)
    return pruning if pruning.wrong_caught > pruning.right_lost else pruning_at(solutions, 0.0)


def pruning_at(solutions: Sequence[Judged], threshold: float) -> Pruning:
    def share(is_wrong: bool) -> float:
        pruned = [each.lowest < threshold for each in solutions if (False in each.labels) == is_wrong]
        return sum(pruned) / max(len(pruned), 1)

    return Pruning(threshold, share(False), share(True))


def _steps(solutions: Sequence[Judged]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    pairs = [pair for each in solutions for pair in zip(each.scores, each.labels, strict=True) if None not in pair]
    scores, right = np.array(pairs, dtype=float).reshape(-1, 2).T
    return scores, right
