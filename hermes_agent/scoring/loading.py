"""Scorers by name."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from hermes_agent import extras, paths
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model
from hermes_agent.models.config import ModelConfig
from hermes_agent.scoring.calibration_folder import CalibratedScorer, calibration_in
from hermes_agent.scoring.heuristic import HeuristicScorer
from hermes_agent.scoring.judge import JudgeScorer
from hermes_agent.scoring.layouts import LAYOUTS
from hermes_agent.scoring.linear import WEIGHTS, LinearScorer, Weights
from hermes_agent.scoring.manifest import MANIFEST, Manifest
from hermes_agent.scoring.pooling import PoolingScorer
from hermes_agent.scoring.scorer import BatchScorer
from hermes_agent.tasks.domain import MATHEMATICS, Domain

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_KINDS = "a scorer is heuristic, judge, a folder, a hub name such as Qwen/Qwen2.5-Math-PRM-7B, or a /pooling URL"


def load_scorer(name: str | os.PathLike[str], generator: Model = None, domain: Domain = MATHEMATICS) -> BatchScorer:
    """`heuristic`, `judge` (which asks `generator`), a `/pooling` URL, or a folder or hub name after any `layout:`."""
    if name == "heuristic":
        return HeuristicScorer()
    if name == "judge":
        return JudgeScorer(generator, paths.prompt(domain.judge_prompt))
    name = os.fspath(name)
    if name.startswith(("http://", "https://")):
        return _pooling(name, generator)
    layout, place = split_layout(name)
    folder = Path(place).expanduser()
    if not (place and folder.is_dir()) and not _HUB_NAME.fullmatch(place):
        raise HermesError(f"there is no scorer {name!r}: {_KINDS}")
    if (folder / WEIGHTS).is_file():
        return CalibratedScorer(LinearScorer(Weights.read(folder)), Manifest.read(folder / MANIFEST))
    if saved := calibration_in(folder):
        return CalibratedScorer(load_scorer(saved.scorer, generator, domain), saved)
    extras.require("local")
    from hermes_agent.scoring.checkpoint import CheckpointScorer

    return CheckpointScorer(place, layout or None)


def split_layout(name: str) -> tuple[str, str]:
    layout, _, place = name.partition(":")
    return (layout, place) if layout in LAYOUTS and place else ("", name)


def _pooling(url: str, generator: Model) -> PoolingScorer:
    """It gets the generator's key only if the two are one server."""
    parts = urlsplit(url)
    if not parts.path.rstrip("/").endswith("/pooling"):
        raise HermesError(f"the scorer's URL does not end in /pooling: {_KINDS}")
    if isinstance(generator, ModelConfig) and urlsplit(generator.url or "")[:2] == parts[:2]:
        return PoolingScorer(url, api_key=generator.api_key)
    return PoolingScorer(url)
