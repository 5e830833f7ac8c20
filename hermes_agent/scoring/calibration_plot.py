"""The reliability plot."""

from pathlib import Path

from hermes_agent.errors import HermesError
from hermes_agent.scoring.calibration import Figures

FORMATS = (".png", ".svg", ".pdf")


def check_plot_file(file: Path) -> None:
    if file.suffix.lower() not in FORMATS:
        raise HermesError(f"the plot's name must end in {', '.join(FORMATS)}, and is {file}")


def plot_reliability(curves: dict[str, Figures], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 6.5), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    top.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for name, figures in curves.items():
        scores, right, steps = zip(*figures.bins, strict=True)
        top.plot(scores, right, "o-", label=f"{name}: ECE {figures.ece:.3f}, Brier {figures.brier:.3f}")
        bottom.bar(scores, steps, width=0.03, alpha=0.6)
    top.set(ylabel="Share of steps that are right")
    top.legend()
    bottom.set(xlabel="Score", ylabel="Steps")
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, dpi=150)
