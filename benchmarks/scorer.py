"""Trains step scorers on GSM8K's training problems, and measures one on solutions that models wrote.

    python benchmarks scorer DATA OUTPUT [TRAINING OPTIONS]

DATA holds gsm8k-train.jsonl, and processbench-gsm8k.jsonl, which is only measured on. OUTPUT/errors is the scorer for
first errors, and OUTPUT/search the one with the defaults, for `scorer_pool`. The options replace `--base-model linear`.
"""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean, quantiles

from hermes_agent import ProcessRewardTool, Solution, check_solutions
from hermes_agent.scoring import load_scorer, score_solutions
from hermes_agent.scoring.calibration import Judged, measure
from hermes_agent.scoring.manifest import MANIFEST
from hermes_agent.tasks.accuracy import FirstErrorScore
from hermes_agent.training import Row, calibrate, read_items

DATA = ["--versions", "6", "--error-rate", "0.5", "--kinds", "operation,quantity,skip", "--restyle"]
# F1 weighs a missed error as it does a false alarm, so this loss is far above what suits a search.
FOR_FIRST_ERRORS = ["--loss-at", "to-first-error", "--max-loss", "0.2"]
RESAMPLES = 2000


def hermes(*arguments: object) -> None:
    subprocess.run([Path(sys.executable).with_name("hermes"), *map(str, arguments)], check=True)


def build(data: Path, output: Path, training: Sequence[str]) -> None:
    """What is there already is kept, so a run that was stopped goes on."""
    rows = output / "rows.jsonl"
    hermes("data", "synthetic", data / "gsm8k-train.jsonl", "--output", rows, *DATA)
    for folder, options in (output / "errors", FOR_FIRST_ERRORS), (output / "search", []):
        if not (folder / MANIFEST).exists():
            hermes("train", rows, "--output", folder, "--resume", *options, *training)


def report(file: Path, scorer: Path) -> None:
    solutions = [Solution(item["steps"], item["problem"]) for item in read_items(file)]
    labels = [item["label"] for item in read_items(file)]
    prm, random, everything = ProcessRewardTool(scorer, verifier=None), Random(0), range(len(labels))
    scored = list(score_solutions(solutions, prm))
    lean, alone = [result.first_error for result in check_solutions(solutions)], [each.first_error for each in scored]

    def joined(found: Sequence[int]) -> list[int]:
        return [min((at for at in pair if at >= 0), default=-1) for pair in zip(lean, found, strict=True)]

    def tally(found: Sequence[int], sample: Sequence[int] = everything) -> FirstErrorScore:
        score = FirstErrorScore()
        for at in sample:
            score.add(labels[at], found[at])
        return score

    def guessed() -> list[int]:
        """The scorer's alarms, dealt out at random: what knowing only where errors tend to be would give."""
        return [
            at if at < len(each.steps) else -1
            for at, each in zip(random.sample(alone, len(alone)), solutions, strict=True)
        ]

    def judged(at: int) -> Judged:
        row = Row.wrong_from("", list(solutions[at].steps), labels[at]).to_first_error()
        return Judged([step.prm_score for step in scored[at].scores[: len(row.labels)]], row.labels)

    samples, both = [random.choices(everything, k=len(labels)) for _ in range(RESAMPLES)], joined(alone)
    steps = list(map(judged, everything))
    figures = [measure([steps[at] for at in sample]) for sample in samples]
    print(f"Lean: {tally(lean)}\nThe scorer: {tally(alone)}\nJoined: {tally(both)}")
    print(f"Gain in F1: {tally(both).f1 - tally(lean).f1:.1f}", end=" ")
    print(interval([tally(both, sample).f1 - tally(lean, sample).f1 for sample in samples]))
    chance = [tally(joined(guessed())).f1 for _ in range(RESAMPLES)]
    print(f"Lean with shuffled alarms: F1 {fmean(chance):.1f} {interval(chance)}")
    print(f"Steps up to the first error: {measure(steps)}")
    print(f"ECE {interval([each.ece for each in figures])}, AUC {interval([each.auc or 0 for each in figures])}")
    print(f"With a Platt fit on the file's other problems, in five folds: {calibrate(file, load_scorer(scorer)).after}")


def interval(values: Sequence[float]) -> str:
    low, *_, high = quantiles(values, n=40)
    return f"(95%: {low:.3g} to {high:.3g})"


def main() -> None:
    data, output = map(Path, sys.argv[1:3])
    build(data, output, sys.argv[3:] or ["--base-model", "linear"])
    report(data / "processbench-gsm8k.jsonl", output / "errors")


if __name__ == "__main__":
    main()
