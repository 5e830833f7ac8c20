"""What a benchmark compares: the search algorithms, and the rows of the HERMES paper's table."""

from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hermes_agent.errors import HermesError
from hermes_agent.scoring import Scorer
from hermes_agent.search import HermesEngine, SearchAlgorithm, SearchConfig
from hermes_agent.search.engine import Outcome
from hermes_agent.verify.tool import HermesReasoner

Helper = Literal["engine", "nothing", "scorer", "outcome scorer", "tool"]

PAPER = ("cot", "vote@5", "orm@5", "prm@5", "agent@1", "agent@5")
_PAPER_METHODS: dict[str, tuple[Helper, dict[str, Any]]] = {
    "cot": ("nothing", {"algorithm": "greedy"}),
    "vote": ("nothing", {"algorithm": "majority"}),
    "orm": ("outcome scorer", {"algorithm": "best_of_n", "aggregate": "last"}),
    "prm": ("scorer", {"algorithm": "best_of_n"}),
    "agent": ("tool", {"algorithm": "majority"}),
}


@dataclass(frozen=True)
class Method:
    config: SearchConfig
    helper: Helper = "engine"  # what the generator is helped by: all that the engine has, or one part

    @classmethod
    def named(cls, label: str, base: SearchConfig | None = None) -> "Method":
        """`mcts`, or with a budget of its own `mcts@16`. The other settings are those of `base`."""
        name, at, budget = label.partition("@")
        if name not in (*SearchAlgorithm, *_PAPER_METHODS) or (at and not (budget.isdecimal() and len(budget) < 9)):
            known = ", ".join([*SearchAlgorithm, *_PAPER_METHODS])
            raise HermesError(f"{label!r} is not `paper`, or one of {known} with or without a budget such as @5")
        helper, own = _PAPER_METHODS.get(name, ("engine", {"algorithm": name}))
        own = own | ({"budget": int(budget)} if at else {}) | ({} if helper == "engine" else {"prune": False})
        return cls(SearchConfig.of(dict(SearchConfig.of(base)) | own), helper)

    @property
    def samples(self) -> int:
        return 1 if self.config.algorithm is SearchAlgorithm.GREEDY else self.config.budget

    def lacks(self, engine: HermesEngine, outcome_scorer: object) -> str | None:
        """What it needs and has not been given."""
        needs = {
            "scorer": None if engine.prm.scorer else "--scorer",
            "outcome scorer": None if outcome_scorer else "--outcome-scorer",
            "tool": None if isinstance(engine.prm.verifier, HermesReasoner) else "Lean, and problems of mathematics",
        }
        return needs.get(self.helper)

    def solve_each(
        self, engine: HermesEngine, outcome_scorer: Scorer | None, problems: Sequence[str]
    ) -> AsyncGenerator[tuple[int, Outcome]]:
        if self.helper == "tool":
            from hermes_agent.bench.agent import solve_each

            return solve_each(engine, problems, self.config)
        config = self.config
        if self.helper != "engine":
            scorer = {"scorer": engine.prm.scorer, "outcome scorer": outcome_scorer}.get(self.helper)
            engine = HermesEngine(engine.generator, scorer, None, engine.domain)
            config = config.model_copy(update={"vote": "argmax" if scorer else "plain"})  # as the paper defines them
        return engine.solve_each(problems, config, config.concurrency if self.samples == 1 else None)


Algorithms = Iterable[str] | Mapping[str, SearchConfig | Method]


def methods_of(algorithms: Algorithms, base: SearchConfig | None = None) -> dict[str, Method]:
    """From names, of which `paper` stands for all the rows of its table, or from configs under labels."""
    if isinstance(algorithms, Mapping):
        return {
            name: one if isinstance(one, Method) else Method(SearchConfig.of(one)) for name, one in algorithms.items()
        }
    names = [algorithms] if isinstance(algorithms, str) else map(str, algorithms)
    return {label: Method.named(label, base) for name in names for label in (PAPER if name == "paper" else [name])}


def at_budgets(names: Iterable[str], budgets: Iterable[int | str]) -> list[str]:
    """The points of each algorithm's scaling curve. One that needs no budget, or has its own, is one point."""
    budgets = list(budgets)
    if not budgets:
        raise HermesError("a curve needs at least one budget")
    fixed = ("greedy", "cot", "paper")
    return [name if name in fixed or "@" in name else f"{name}@{budget}" for name in names for budget in budgets]
