"""Fits the linear scorer, which needs no language model and takes seconds."""

from collections import Counter

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hermes_agent.errors import HermesError
from hermes_agent.scoring.calibration import Judged
from hermes_agent.scoring.cues import step_cues
from hermes_agent.scoring.linear import Weights
from hermes_agent.training.rows import Row
from hermes_agent.training.run import Run, TrainingResult, described

L2_PENALTY = 10.0
MOST_ITERATIONS = 1000


def fit_linear(run: Run) -> TrainingResult:
    weights = _fitted(run.rows)
    run.note(f"Trained on {described(run.rows)}, and validating on {described(run.held_out)}.")
    judged = [Judged(weights.chances(row.prompt, row.completions), row.labels) for row in run.held_out]
    return run.finish(judged, weights.save)


def _fitted(rows: list[Row]) -> Weights:
    steps = {  # a step that several rows begin with counts once
        (row.prompt, tuple(row.completions[: at + 1]), label is not False): cues
        for row in rows
        for at, (label, cues) in enumerate(zip(row.labels, step_cues(row.prompt, row.completions), strict=True))
    }
    names = DictVectorizer()
    counts = names.fit_transform(map(Counter, steps.values()))
    if "calculation" not in names.vocabulary_:
        raise HermesError("the linear scorer learns from arithmetic, and these rows have none: name a base model")
    model = LogisticRegression(alpha=L2_PENALTY, max_iter=MOST_ITERATIONS).fit(
        counts, [is_right for *_, is_right in steps]
    )
    cues = dict(zip(names.feature_names_, model.coef_[0].round(4).tolist(), strict=True))
    return Weights(intercept=model.intercept_.item(), cues=cues)
