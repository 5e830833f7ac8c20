"""Labels for a model's own solutions, from the known answers."""

import asyncio
from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from hermes_agent import paths
from hermes_agent.blocking import run_to_end
from hermes_agent.claims import split_steps
from hermes_agent.errors import HermesError
from hermes_agent.models.chat import Model, as_config
from hermes_agent.models.config import ModelConfig
from hermes_agent.models.sampling import Sample, Sampler, sampler
from hermes_agent.search import HermesEngine, SearchAlgorithm, SearchConfig, SearchResult
from hermes_agent.search.tree import Ending
from hermes_agent.tasks.answers import asame_answer, extract_answer, same_answer
from hermes_agent.training.formats import answer_of, has_steps, problem_of, steps_of
from hermes_agent.training.making import digest
from hermes_agent.training.refutations import corrected, shared_scheduler, verdicts
from hermes_agent.training.rows import Item, Label, Row, Unusable
from hermes_agent.verify.tool import HermesReasoner


def chain_rows(problem: str, answer: str, result: SearchResult) -> list[Row]:
    """A row for each different chain that was finished. Its steps take its outcome, except those that Lean refuted."""
    rows = list[Row]()
    for chain in result.all_chains:
        if chain.ending is Ending.FINISHED and chain.steps and not chain.is_repaired:
            steps = [step.text for step in chain.steps]
            row = Row(problem, steps, [same_answer(chain.answer, answer)] * len(steps))
            rows.append(corrected(row, [step.verdict for step in chain.steps]))
    return [row for at, row in enumerate(rows) if row not in rows[:at]]


def outcome_rows(
    item: Item, generator: Model = None, config: SearchConfig | None = None, seed: int = 0, lean: bool = True
) -> list[Row]:
    """Draws `config.budget` whole solutions, and labels each by its answer."""
    problem, answer = problem_of(item), answer_of(item)
    engine = HermesEngine(_seeded(generator, seed, item), verifier=HermesReasoner(shared_scheduler()) if lean else None)
    config = SearchConfig.of(config).model_copy(update={"algorithm": SearchAlgorithm.MAJORITY, "prune": False})
    if rows := chain_rows(problem, answer, engine.solve_sync(problem, config)):
        return rows
    raise Unusable("no solution was finished within the limits")


def rollout_rows(
    item: Item,
    generator: Model = None,
    config: SearchConfig | None = None,
    seed: int = 0,
    lean: bool = True,
    min_share: float = 0.0,
) -> list[Row]:
    """A step is right if more than `min_share` of `config.budget` continuations from it reach the answer.

    The solution is the item's `steps` or `solution`. If it has neither, one is drawn.
    """
    if not 0 <= min_share < 1:
        raise HermesError("the share of continuations must be at least 0, and under 1")
    problem, answer, settings = problem_of(item), answer_of(item), SearchConfig.of(config)
    given = steps_of(item) if has_steps(item) else None

    async def label() -> Row:
        async with sampler(_seeded(generator, seed, item), settings.concurrency) as opened:
            rollouts = _Rollouts(opened, problem, answer, settings)
            steps = await rollouts.solution() if given is None else given
            return Row(problem, steps, await rollouts.labels(steps, int(min_share * settings.budget + 1e-9) + 1))

    row = run_to_end(label())
    return [corrected(row, verdicts(problem, row.completions)) if lean else row]


class _Rollouts:
    def __init__(self, opened: Sampler, problem: str, answer: str, config: SearchConfig) -> None:
        self._sampler, self._answer, self._config = opened, answer, config
        prompt = config.system_prompt or paths.prompt("solve")
        self._messages: list[BaseMessage] = [SystemMessage(prompt), HumanMessage(problem)]

    async def solution(self) -> list[str]:
        sample = await self._continuation("")
        if sample.is_cut_off:
            raise Unusable("no solution was finished within the limits")
        return split_steps(sample.text)

    async def labels(self, steps: Sequence[str], needed: int) -> list[Label]:
        """In rounds, so that a step costs no more continuations than it takes to settle its label."""
        if not steps:
            return []
        prefixes = ["\n\n".join(steps[:end]) + "\n\n" for end in range(1, len(steps))]
        reached = [0] * len(prefixes)
        for left in range(self._config.budget, 0, -1):
            unsettled = [at for at, count in enumerate(reached) if count < needed <= count + left]
            outcomes = await asyncio.gather(*(self._reaches_answer(prefixes[at]) for at in unsettled))
            for at, outcome in zip(unsettled, outcomes, strict=True):
                reached[at] += outcome
        is_right = await asame_answer(extract_answer("\n\n".join(steps)), self._answer)
        return [*(count >= needed for count in reached), is_right]

    async def _reaches_answer(self, prefix: str) -> bool:
        sample = await self._continuation(prefix)
        return await asame_answer(extract_answer(prefix + sample.text, sample.is_cut_off), self._answer)

    async def _continuation(self, prefix: str) -> Sample:
        config = self._config
        async with self._sampler.stream(self._messages, config.temperature, config.max_tokens, prefix=prefix) as stream:
            async for _ in stream:
                pass
        if stream.sample.fault:  # a failed request says nothing about the step
            raise HermesError(stream.sample.fault)
        return stream.sample


def _seeded(generator: Model, seed: int, item: Item) -> ModelConfig | BaseChatModel:
    """Each item has a seed of its own, so its rows do not depend on where a run was resumed."""
    if isinstance(generator, BaseChatModel):
        return generator
    config = as_config(generator)
    return config.model_copy(update={"model_args": config.model_args | {"seed": int(digest([seed, item])[:7], 16)}})
