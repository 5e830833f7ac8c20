"""Trains a language model as a scorer, with checkpoints. Of several processes, only the first reports and writes."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hermes_agent.models.local.loading import context_length, load_tokenizer, loading
from hermes_agent.scoring.calibration import Judged
from hermes_agent.training.checkpoints import load_checkpoint, save_checkpoint
from hermes_agent.training.loop import Loop, new_accelerator
from hermes_agent.training.making import digest
from hermes_agent.training.model import base_config, can_share_steps, check_four_bit
from hermes_agent.training.packs import Pack, Packer
from hermes_agent.training.rows import Row
from hermes_agent.training.run import Progress, Run, TrainingResult, check_classes, described, figures_of


def fine_tune(
    run: Run, deadline: float, checkpoint_seconds: float, on_progress: Callable[[Progress], None]
) -> TrainingResult:
    config, folder = run.config, run.folder
    if config.four_bit:
        check_four_bit()
    tokenizer, packs, held_out = _packed(run)
    accelerator, epochs = new_accelerator(), config.epochs_for(len(run.rows))
    if accelerator.is_main_process:
        run.note(f"Training on {_described(packs)}, and validating on {_described(held_out)}.")
        if long := len(run.rows) + len(run.held_out) - len(_rows_of(packs + held_out)):
            run.note(f"{long:,} solutions were left out, as longer than the context.")
    loop = Loop(accelerator, packs, config, epochs)
    identity = digest([dict(config), accelerator.num_processes, [digest(row.to_json()) for row in run.rows]])
    start = load_checkpoint(folder, loop.model, loop.optimizer, identity) if folder.resumes else 0
    accelerator.wait_for_everyone()
    folder.path.mkdir(parents=True, exist_ok=True)

    saved_at, judged = time.monotonic(), list[Judged]()
    for update, loss, tokens in loop.run(start):
        is_last = update == loop.updates
        if time.monotonic() > deadline and not is_last:
            accelerator.set_trigger()
        stops = accelerator.check_trigger()
        if accelerator.is_main_process:
            if not is_last and (stops or time.monotonic() - saved_at > checkpoint_seconds):
                save_checkpoint(folder, loop.model, loop.optimizer, identity, update)
                saved_at = time.monotonic()
            validates = stops or is_last or update % loop.updates_in_an_epoch == 0
            judged = loop.judge(held_out) if validates else []
            on_progress(Progress(update, loop.updates, loss, tokens, figures_of(judged)))
        if stops:
            return run.result(judged, is_finished=False)

    def save_weights(place: Path) -> None:
        loop.finish().save_pretrained(place)
        tokenizer.save_pretrained(place)

    run.config = config.model_copy(update={"epochs": epochs, "learning_rate": loop.learning_rate})
    result = run.finish(judged, save_weights) if accelerator.is_main_process else run.result(judged)
    accelerator.wait_for_everyone()
    return result


def _packed(run: Run) -> tuple[Any, list[Pack], list[Pack]]:
    config, base = run.config, base_config(run.config)
    with loading(f"the base model {config.base_model}"):
        tokenizer = load_tokenizer(config.base_model)
    length = min(config.max_length or context_length(base), context_length(base))
    packer = Packer(
        tokenizer, config.classes, config.loss_at == "last", can_share_steps(base), length, config.skip_long
    )
    packs = packer.pack(run.rows)
    check_classes(_rows_of(packs), config)
    return tokenizer, packs, packer.pack(run.held_out)


def _rows_of(packs: Sequence[Pack]) -> list[Row]:
    return [row for pack in packs for row, _ in pack.paths]


def _described(packs: Sequence[Pack]) -> str:
    return f"{described(_rows_of(packs))} ({sum(pack.size for pack in packs):,} tokens)"
