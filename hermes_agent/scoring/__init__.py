"""Scores for steps."""

from typing import TYPE_CHECKING

from hermes_agent.exports import lazy_names

if TYPE_CHECKING:
    from hermes_agent.scoring.heuristic import HeuristicScorer
    from hermes_agent.scoring.judge import JudgeScorer
    from hermes_agent.scoring.layouts import lay_out
    from hermes_agent.scoring.loading import load_scorer
    from hermes_agent.scoring.manifest import Manifest, save_scorer
    from hermes_agent.scoring.pooling import PoolingScorer
    from hermes_agent.scoring.scorer import BatchScorer, Job, Scorer, ScoringUsage
    from hermes_agent.scoring.session import Partial, ScoringSession, StepScore
    from hermes_agent.scoring.solutions import ScoredSolution, score_solutions
    from hermes_agent.scoring.tool import ProcessRewardTool

_HOMES = {
    "BatchScorer": "scorer",
    "HeuristicScorer": "heuristic",
    "Job": "scorer",
    "JudgeScorer": "judge",
    "Manifest": "manifest",
    "Partial": "session",
    "PoolingScorer": "pooling",
    "ProcessRewardTool": "tool",
    "ScoredSolution": "solutions",
    "Scorer": "scorer",
    "ScoringSession": "session",
    "ScoringUsage": "scorer",
    "StepScore": "session",
    "lay_out": "layouts",
    "load_scorer": "loading",
    "save_scorer": "manifest",
    "score_solutions": "solutions",
}

__all__ = [
    "BatchScorer",
    "HeuristicScorer",
    "Job",
    "JudgeScorer",
    "Manifest",
    "Partial",
    "PoolingScorer",
    "ProcessRewardTool",
    "ScoredSolution",
    "Scorer",
    "ScoringSession",
    "ScoringUsage",
    "StepScore",
    "lay_out",
    "load_scorer",
    "save_scorer",
    "score_solutions",
]
__getattr__ = lazy_names(__name__, _HOMES)
