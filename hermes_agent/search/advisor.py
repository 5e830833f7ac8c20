"""Recommends a config for a problem and a budget of tokens."""

import re
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel

from hermes_agent.errors import HermesError
from hermes_agent.models.config import ModelConfig
from hermes_agent.scoring import ProcessRewardTool
from hermes_agent.search.config import MAX_BUDGET, SearchAlgorithm, SearchConfig

_NOTATION = re.compile(r"\\[a-zA-Z(\[]|\^|\$[^$]*[a-zA-Z=][^$\s]?\$|[√∫∑π]")
_WORD = re.compile(r"[^\W\d]{2,}")


class Kind(NamedTuple):
    name: str
    tokens: int  # in one solution
    budget: int  # where no limit is given


# The lengths are the means of the recorded GSM8K and MATH samples, rounded.
CALCULATION = Kind("a bare calculation", 240, 4)
WORD_PROBLEM = Kind("a word problem", 240, 16)
SYMBOLIC = Kind("a problem in mathematical notation", 500, 16)

MEASURED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MEASURED_ON = "79 GSM8K problems, replayed from recorded samples"
MEASURED_ACCURACY = {16: 0.63}  # of auto with Lean, by budget: see docs/figures.md


class Advice(NamedTuple):
    config: SearchConfig
    reason: str
    accuracy: float | None = None  # only where this model and config were measured on such problems


def advise(problem: str, tokens: int | None, generator: ModelConfig | BaseChatModel, prm: ProcessRewardTool) -> Advice:
    if tokens is not None and tokens < 1:
        raise HermesError("the budget must be at least one token")
    is_bare = len(_WORD.findall(problem)) <= 3
    kind = SYMBOLIC if _NOTATION.search(problem) else CALCULATION if is_bare else WORD_PROBLEM
    room = kind.budget if tokens is None else min(tokens // kind.tokens, MAX_BUDGET)
    looks = f"This looks like {kind.name}, whose solution takes about {kind.tokens} tokens without thinking."
    if room < 2:
        config = SearchConfig(algorithm=SearchAlgorithm.GREEDY, prune=True, token_limit=tokens)
        return Advice(config, f"{looks} That leaves no room for a vote, so write one chain and redo any refuted step.")
    config = SearchConfig(budget=room, token_limit=tokens)
    reason = f"{looks} auto draws up to {room} samples, and stops as soon as the vote is settled."
    is_measured = getattr(generator, "model_path", None) == MEASURED_MODEL and prm.verifier and not prm.scorer
    accuracy = MEASURED_ACCURACY.get(room) if is_measured and kind is WORD_PROBLEM else None
    if accuracy is None:
        return Advice(config, f"{reason} Its accuracy with this model on such problems has not been measured.")
    return Advice(config, f"{reason} It solved {accuracy:.0%} of {MEASURED_ON}.", accuracy)
