"""The updates themselves. accelerate spreads them over the devices that it was launched on."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from random import Random
from typing import Any

import torch
from accelerate import Accelerator

from hermes_agent.errors import HermesError
from hermes_agent.scoring.calibration import Judged
from hermes_agent.training.config import TrainingConfig
from hermes_agent.training.model import finished, new_model, trainable
from hermes_agent.training.packs import TOKENS_IN_A_PACK, Pack, batches, passes, step_logits, summed_loss

WARM_UP = 0.05  # of the updates


def new_accelerator() -> Accelerator:
    """bfloat16 only where the hardware has it, since emulation is slower than float32."""
    if torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    return Accelerator(cpu=not torch.cuda.is_available(), mixed_precision="bf16" if has_bfloat16 else "no")


class Loop:
    """Every update follows from the seed and its own number, so a resumed run ends with the same weights."""

    def __init__(self, accelerator: Accelerator, packs: Sequence[Pack], config: TrainingConfig, epochs: float) -> None:
        # In bfloat16 on a CPU, plain attention is twice as fast as the fused kind, but its memory grows as a square.
        is_plain = accelerator.device.type == "cpu" and max(pack.size for pack in packs) <= TOKENS_IN_A_PACK
        model = new_model(config, accelerator.device, "eager" if is_plain else None)
        self.model, self._accelerator, self._packs, self._config = model, accelerator, packs, config
        self._spread = accelerator.prepare_model(model)
        self.learning_rate = config.learning_rate_for(model.config.get_text_config().hidden_size)
        self.optimizer = torch.optim.AdamW(trainable(model).values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
        self.updates_in_an_epoch = math.ceil(len(packs) / config.batch_size / accelerator.num_processes)
        self.updates = math.ceil(epochs * self.updates_in_an_epoch)

    def finish(self) -> Any:
        """The model to save, in the precision that it has computed in."""
        is_bfloat16 = self._accelerator.mixed_precision == "bf16"
        return finished(self.model, self._config, torch.bfloat16 if is_bfloat16 else torch.float32)

    def run(self, start: int) -> Iterator[tuple[int, float, int]]:
        """After each update: how many have been made, and its loss and tokens."""
        for update, batch in itertools.islice(enumerate(self._batches()), start, self.updates):
            rising, falling = (update + 1) / (WARM_UP * self.updates), (1 - update / self.updates) / (1 - WARM_UP)
            self.optimizer.param_groups[0]["lr"] = self.learning_rate * min(rising, falling, 1)
            torch.manual_seed(self._config.seed * self.updates + update)
            yield update + 1, self._update(batch), sum(pack.size for pack in batch)

    def _batches(self) -> Iterator[list[Pack]]:
        size = self._config.batch_size * self._accelerator.num_processes
        for epoch in itertools.count():
            yield from batches(self._packs, size, Random(f"{self._config.seed} {epoch}"))

    def _update(self, batch: list[Pack]) -> float:
        self._spread.train()
        devices, device = self._accelerator.num_processes, self._accelerator.process_index
        parts = passes(batch[device::devices] or batch[:1])  # every device must take part in every update
        steps, total = sum(pack.labelled for pack in batch) / devices, 0.0
        for part in parts:
            with nullcontext() if part is parts[-1] else self._accelerator.no_sync(self._spread):
                loss = summed_loss(part, step_logits(self._spread, part, self._accelerator.device)) / steps
                self._accelerator.backward(loss)
            total += loss.item()
        if not self._accelerator.clip_grad_norm_(self._spread.parameters(), 1.0).isfinite():
            raise HermesError("training has diverged: start again with a lower --learning-rate")
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    @torch.no_grad()
    def judge(self, packs: Sequence[Pack]) -> list[Judged]:
        """The scores of the packs' rows, beside their labels."""
        self.model.eval()
        judged = []
        for batch in batches(packs, self._config.batch_size, Random(0)):
            for part in passes(batch):
                for pack, logits in zip(part, step_logits(self.model, part, self._accelerator.device), strict=True):
                    scores = (logits.softmax(1).cpu() @ torch.linspace(0, 1, logits.shape[1])).clamp(max=1).tolist()
                    for row, path in pack.paths:
                        rated = [scores[at] if pack.steps[at].votes else None for at in path]
                        judged.append(Judged(rated, row.labels))
        return judged
