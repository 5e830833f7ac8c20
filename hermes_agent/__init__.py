"""Hermes checks a language model's mathematics in Lean 4, step by step, and searches over the steps."""

from typing import TYPE_CHECKING

from hermes_agent.exports import lazy_names

if TYPE_CHECKING:
    from hermes_agent.errors import HermesError
    from hermes_agent.lean.scheduler import Lean4ServerScheduler
    from hermes_agent.models.config import ModelConfig, load_config
    from hermes_agent.scoring.tool import ProcessRewardTool
    from hermes_agent.search.config import SearchAlgorithm, SearchConfig
    from hermes_agent.search.engine import HermesEngine
    from hermes_agent.tasks.solutions import load_solutions
    from hermes_agent.verify.agent import create_math_agent
    from hermes_agent.verify.middleware import HermesMiddleware
    from hermes_agent.verify.results import Verdict
    from hermes_agent.verify.solutions import Solution, check_solutions
    from hermes_agent.verify.steps import Step
    from hermes_agent.verify.tool import HermesReasoner

_HOMES = {
    "HermesEngine": "search.engine",
    "HermesError": "errors",
    "HermesMiddleware": "verify.middleware",
    "HermesReasoner": "verify.tool",
    "Lean4ServerScheduler": "lean.scheduler",
    "ModelConfig": "models.config",
    "ProcessRewardTool": "scoring.tool",
    "SearchAlgorithm": "search.config",
    "SearchConfig": "search.config",
    "Solution": "verify.solutions",
    "Step": "verify.steps",
    "Verdict": "verify.results",
    "check_solutions": "verify.solutions",
    "create_math_agent": "verify.agent",
    "load_config": "models.config",
    "load_solutions": "tasks.solutions",
}

__all__ = [
    "HermesEngine",
    "HermesError",
    "HermesMiddleware",
    "HermesReasoner",
    "Lean4ServerScheduler",
    "ModelConfig",
    "ProcessRewardTool",
    "SearchAlgorithm",
    "SearchConfig",
    "Solution",
    "Step",
    "Verdict",
    "check_solutions",
    "create_math_agent",
    "load_config",
    "load_solutions",
]
__getattr__ = lazy_names(__name__, _HOMES)
