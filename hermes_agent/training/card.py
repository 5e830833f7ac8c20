"""The model card of a trained scorer."""

import json
from pathlib import Path

from hermes_agent.training.config import TrainingConfig

_CARD = """---
{heading}tags: [process-reward-model, hermes]
---

# A step scorer

Trained with Hermes to give the chance that a step of a solution is right.
Pass this folder as `--scorer` to `hermes check` or `hermes solve`.

{model}

`hermes_scorer.json` holds the calibration and the threshold. Running `hermes calibrate` changes them there, and not in
this card.

## Training

{facts}

| Setting | Value |
|---|---|
{settings}

## Limits

A score is a guess, not a proof. The figures hold for solutions like the validation rows: before relying on the scores
for another model or subject, run `hermes calibrate` on labelled solutions of that kind.
"""
_LINEAR = "It is a logistic regression on what each step does with the quantities of a word problem in English."
_FINE_TUNED = """\
It is `{base}` with a classifier's head, and that model's licence applies. The input is the problem and then each step,
each followed by a blank line and tokenized by itself. A step's classes are read at its last token, and run from wrong
to right."""
_TRANSFORMERS = "library_name: transformers\npipeline_tag: token-classification\n"


def model_card(config: TrainingConfig, facts: list[str]) -> str:
    base = config.base_model
    if config.is_linear:
        heading, model = "", _LINEAR
    elif Path(base).exists():  # named without its path, since cards get published
        heading, model = _TRANSFORMERS, _FINE_TUNED.format(base=Path(base).name)
    else:
        heading, model = f"base_model: {json.dumps(base)}\n{_TRANSFORMERS}", _FINE_TUNED.format(base=base)
    return _CARD.format(
        heading=heading,
        model=model,
        facts="\n".join(f"- {fact}" for fact in facts),
        settings="\n".join(f"| {name} | {value} |" for name, value in config.settings.items() if name != "base_model"),
    )
