"""`hermes_scorer.json`, which makes a folder of weights into a scorer."""

import bisect
import json
import math
import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from hermes_agent.errors import HermesError, first_fault
from hermes_agent.scoring.layouts import LAYOUTS

MANIFEST = "hermes_scorer.json"
FORMAT_VERSION = 1

_STRICT = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Platt(BaseModel):
    """A straight line through the score's log-odds."""

    model_config = _STRICT

    method: Literal["platt"] = "platt"
    slope: float
    intercept: float

    def __call__(self, score: float) -> float:
        score = min(max(score, 1e-9), 1 - 1e-9)
        return (1 + math.tanh((self.slope * math.log(score / (1 - score)) + self.intercept) / 2)) / 2


class Isotonic(BaseModel):
    """Straight lines between points, each a score and the chance that it stands for."""

    model_config = _STRICT

    method: Literal["isotonic"] = "isotonic"
    points: list[tuple[float, float]] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if any(list(axis) != sorted(axis) or axis[0] < 0 or axis[-1] > 1 for axis in zip(*self.points, strict=True)):
            raise ValueError("the points must rise, from 0 to 1")
        return self

    def __call__(self, score: float) -> float:
        at = bisect.bisect(self.points, score, key=lambda point: point[0])
        (left, low), (right, high) = self.points[max(at - 1, 0)], self.points[min(at, len(self.points) - 1)]
        return low if left == right else low + (high - low) * (score - left) / (right - left)


class Manifest(BaseModel):
    model_config = _STRICT

    format_version: int = FORMAT_VERSION
    layout: str = "hermes"
    scores_outcomes: bool = False  # it was trained on the last step only
    calibration: Platt | Isotonic | None = Field(default=None, discriminator="method")
    threshold: float | None = Field(default=None, ge=0, le=1)  # None: the default

    @field_validator("layout")
    @classmethod
    def _check_layout(cls, layout: str) -> str:
        if layout not in LAYOUTS:
            raise ValueError(f"must be one of {', '.join(LAYOUTS)}")
        return layout

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            fields = json.loads(file.read_bytes())
        except ValueError as error:
            raise HermesError(f"{file} is not JSON: {error}") from None
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if version != FORMAT_VERSION:
            raise HermesError(f"{file} has format version {version}, and this Hermes reads version {FORMAT_VERSION}")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise HermesError(f"{file}: {first_fault(error)}") from None

    def write(self, file: Path) -> None:
        """At a stroke, so that a fault leaves the old file whole."""
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".new")
        draft.write_text(self.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(file)


def save_scorer(folder: str | os.PathLike[str], model: Any, tokenizer: Any, manifest: Manifest | None = None) -> None:
    """`model` is a token classifier whose classes run from wrong to right. The folder must be new or empty."""
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise HermesError(f"{path} is not an empty folder, so the scorer is not saved there")
    model.save_pretrained(path)
    tokenizer.save_pretrained(path)
    (manifest or Manifest()).write(path / MANIFEST)
