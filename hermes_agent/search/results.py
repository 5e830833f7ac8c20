"""What a search returns, and the events on its way."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, computed_field

from hermes_agent.errors import HermesError
from hermes_agent.search.tree import Ending
from hermes_agent.verify.results import Verdict

Limit = Literal["tokens", "calls", "time", "faults"]


REPAIR_NOTE = "Hermes changed this solution: it replaced a miscalculated value, and the values that followed from it"


class ChainStep(BaseModel):
    text: str
    verdict: Verdict = Verdict.UNDECIDED
    prm_score: float | None = None
    is_terminal: bool = False
    detail: str = ""  # why the step is wrong
    is_retracted: bool = False  # Lean refuted it, and the chain later took it back
    is_repaired: bool = False  # Hermes wrote it, in place of what the model wrote


class TreeStep(ChainStep):
    id: int  # from 1, as in events
    parent: int  # 0 for a first step
    is_pruned: bool = False  # a branch was ended for this step
    is_best: bool = False  # it is in the best chain


class Chain(BaseModel):
    steps: list[ChainStep]
    answer: str | None = None
    chain_score: float = 1.0
    ending: Ending = Ending.FINISHED
    is_repaired: bool = False  # Hermes put the right values in place of a slip and of what followed from it

    @computed_field  # type: ignore[prop-decorator]
    @property
    def n_steps(self) -> int:
        return len(self.steps)


class Stats(BaseModel):
    chains_generated: int = 0  # a sample that was resumed or repaired counts once
    pruned_chains: int = 0
    resumed_samples: int = 0
    repaired_samples: int = 0
    failed_samples: int = 0
    nodes_explored: int = 0  # distinct steps
    requests: int = 0  # to the generator, retries included
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tokens_are_estimated: bool = False  # some request was dropped, or came with no count
    prm_calls: int = 0  # chains that had new steps to score
    scorer_failures: int = 0  # steps left unscored
    scorer_requests: int = 0
    scorer_prompt_tokens: int = 0
    scorer_completion_tokens: int = 0
    checker_prompt_tokens: int = 0  # the translator's and the prover's part of the scorer's tokens
    checker_completion_tokens: int = 0
    wall_time_seconds: float = 0.0


class SearchResult(BaseModel):
    answer: str | None
    confidence: float
    best_chain: Chain
    all_chains: list[Chain]
    stats: Stats
    tree: list[TreeStep] = []  # every distinct step, parents first
    domain: str = "math"
    is_pruned: bool = False  # the answer is that of a pruned chain: no other had one, or most samples agree on it
    stopped_by: Limit | None = None
    is_interrupted: bool = False  # it was stopped by faults of the endpoint that may be transient
    notes: list[str] = []  # what did not go as the config asked


def estimate_confidence(agreeing_count: int, sample_count: int) -> float:
    """The agreeing fraction of the samples, counting one unseen sample that disagrees. Two of two give 2/3."""
    return agreeing_count / (sample_count + 1)


class SearchFailed(HermesError):
    """The search got not one step."""

    def __init__(
        self, cause: str, stats: Stats | None = None, is_outage: bool = False, is_transient: bool = False
    ) -> None:
        super().__init__(cause)
        self.stats = stats or Stats()  # what it spent all the same
        self.is_outage = is_outage  # any other problem would have failed too
        self.is_transient = is_transient  # the same search may succeed later


class Event(BaseModel):
    kind: Literal["text", "thinking", "step", "verdict", "score", "pruned", "result"]
    branch: int | None = None  # tells the requests in flight apart
    text: str = ""  # what was written; in a verdict, why the step is wrong
    restarts: bool = False  # the branch's earlier text has turned out to be thinking
    node: int | None = None  # the step, numbered from 1
    parent: int | None = None  # the step before it, or 0
    is_repaired: bool = False  # Hermes wrote the step
    verdict: Verdict | None = None
    score: float | None = None
    result: SearchResult | None = None


Listener = Callable[[Event], None]
