"""`hermes train`."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from hermes_agent.cli.meter import Meter

if TYPE_CHECKING:
    from hermes_agent.training import Progress

LOSSES_AVERAGED = 20


def train(
    file: Annotated[Path, typer.Argument(help="Labelled steps: TRL's stepwise format, PRM800K or Math-Shepherd.")],
    base_model: Annotated[str, Option(help="A causal language model's hub name or folder, or linear for no model.")],
    output: Annotated[Path, Option(help="The folder for the checkpoint, and then for the scorer.")],
    validation: Annotated[Path | None, Option(help="Rows of other problems, to validate and calibrate on.")] = None,
    validation_share: Annotated[float, Option(help="Without --validation: the share of problems held out.")] = 0.1,
    max_loss: Annotated[float, Option(help="The share of right solutions that the threshold may lose.")] = 0.05,
    classes: Annotated[int, Option(help="2, where neutral steps count as right, or 3.")] = 2,
    loss_at: Annotated[str, Option(help="Which steps: all, to-first-error, or last (an outcome model).")] = "all",
    lora: Annotated[bool, Option("--lora", help="Train adapters, and merge them at the end.")] = False,
    lora_rank: int = 16,
    lora_alpha: int = 32,
    four_bit: Annotated[bool, Option("--four-bit", "--4bit", help="LoRA on 4-bit NF4 weights.")] = False,
    layers: Annotated[
        tuple[int, int] | None,
        Option(metavar="FIRST END", help="Train only these layers: freeze those below, and drop those from END on."),
    ] = None,
    epochs: Annotated[float | None, Option(show_default="3 under 2,000 rows, or else 1")] = None,
    learning_rate: Annotated[float | None, Option(show_default="by the model's width")] = None,
    batch_size: Annotated[int, Option(help="Sequences for each update, on each device.")] = 4,
    gradient_checkpointing: Annotated[
        bool, Option("--gradient-checkpointing", help="Take less memory and more time.")
    ] = False,
    max_length: Annotated[int | None, Option(help="In tokens.", show_default="the model's context")] = None,
    skip_long: Annotated[bool, Option("--skip-long", help="Leave out solutions that are too long.")] = False,
    seed: int = 0,
    max_minutes: Annotated[float | None, Option(min=0, help="Stop after this time, with a checkpoint.")] = None,
    checkpoint_minutes: Annotated[float, Option(min=0, help="The time between checkpoints.")] = 5,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's checkpoint, if it has one.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the folder's scorer or checkpoint.")] = False,
) -> None:
    """Train a step scorer."""
    given = dict(locals())
    from hermes_agent import training

    config = training.TrainingConfig(**{name: given[name] for name in training.TrainingConfig.model_fields})
    losses = list[float]()
    with Meter("Training") as meter:

        def show(progress: "Progress") -> None:
            losses.append(progress.loss)
            meter.show(progress.update, progress.updates, f"loss {fmean(losses[-LOSSES_AVERAGED:]):.3f}")
            if progress.validation and progress.update < progress.updates:
                meter.say(f"Validation after {progress.update:,} updates: {progress.validation}.")

        result = training.train(
            file,
            output,
            config,
            validation,
            max_loss=max_loss,
            resume=resume,
            overwrite=overwrite,
            max_minutes=max_minutes,
            checkpoint_minutes=checkpoint_minutes,
            on_progress=show,
            on_note=meter.say,
        )
    if result.notes:  # of several processes, only the first reports
        print(f"The scorer is in {output}." if result.is_finished else "The time is up: go on with --resume.")
