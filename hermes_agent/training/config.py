"""The settings of a training run."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hermes_agent.errors import HermesError, first_fault

SMALL_DATA = 2000  # rows
LINEAR = "linear"
_LINEAR_SETTINGS = ("base_model", "loss_at", "validation_share", "seed")


class TrainingConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_model: str = Field(min_length=1)  # a causal language model, or `linear` for none
    classes: Literal[2, 3] = 2  # with two, a neutral step counts as right
    loss_at: Literal["all", "to-first-error", "last"] = "all"  # `last` makes an outcome model
    layers: tuple[int, int] | None = None  # only these are trained: those below are frozen, and those above dropped
    lora: bool = False
    lora_rank: int = Field(default=16, ge=1)
    lora_alpha: int = Field(default=32, ge=1)
    four_bit: bool = False  # implies `lora`
    epochs: float | None = Field(default=None, gt=0)  # None: 3 on small data, or else 1
    learning_rate: float | None = Field(default=None, gt=0)  # None: by the model's width
    batch_size: int = Field(default=4, ge=1)  # sequences for each update, on each device
    gradient_checkpointing: bool = False
    max_length: int | None = Field(default=None, ge=1)  # None: the model's context
    skip_long: bool = False
    validation_share: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**31)

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise HermesError(first_fault(error)) from None
        defaults = type(self).model_fields
        if idle := [name for name, value in self if name not in self.settings and value != defaults[name].default]:
            raise HermesError(f"{idle[0]} is a setting of language models, and the linear scorer is none")
        if self.is_linear and self.loss_at == "last":
            raise HermesError("an outcome model needs a language model as its base")

    @property
    def is_linear(self) -> bool:
        return self.base_model == LINEAR

    @property
    def settings(self) -> dict[str, Any]:
        """Those that bear on this kind of scorer."""
        return {name: value for name, value in self if name in _LINEAR_SETTINGS or not self.is_linear}

    @property
    def uses_lora(self) -> bool:
        return self.lora or self.four_bit

    def epochs_for(self, rows: int) -> float:
        return self.epochs or (3 if rows < SMALL_DATA else 1)

    def learning_rate_for(self, width: int) -> float:
        """Adam's best rate falls as a model widens: this gives 1e-4 at 135M parameters, and 2e-5 at 7B."""
        return self.learning_rate or (0.3 if self.uses_lora else 0.06) / width
