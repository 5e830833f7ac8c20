"""Times the local generator and scorer on a beam search, with and without the cache of prefixes.

    python benchmarks local [MODEL]

The scorer is the same model under an untrained head, which costs what a trained one would.
"""

import asyncio
import re
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from transformers import AutoModelForCausalLM, AutoModelForTokenClassification, AutoTokenizer

from hermes_agent import ProcessRewardTool, paths
from hermes_agent.models.local import LocalChatModel
from hermes_agent.models.local.loading import CACHE_MEGABYTES
from hermes_agent.models.sampling import Sampler, sampler
from hermes_agent.scoring import Partial, save_scorer
from hermes_agent.scoring.checkpoint import CheckpointScorer

WIDTH, CANDIDATES, DEPTH, STEP_TOKENS = 2, 4, 5, 40
SAMPLES = 8
PROBLEM = (
    "A shop buys 37 boxes of 48 pens at 12 dollars a box. It sells two thirds of the pens at 50 cents each, gives "
    "92 away, and sells the rest in packs of 5 at 2 dollars a pack. What is its profit?"
)
_STEP = re.compile(r"\S.{20,}?[.\n](?=\s)", re.DOTALL)


def end_of_step(text: str) -> int | None:
    return step.end() if (step := _STEP.search(text)) else None


async def next_step(model: Sampler, steps: list[str]) -> list[str]:
    messages = [SystemMessage(paths.prompt("solve")), HumanMessage(PROBLEM)]
    prefix = "".join(f"{step}\n\n" for step in steps)
    async with model.stream(messages, max_tokens=STEP_TOKENS, prefix=prefix, until=end_of_step) as stream:
        async for _ in stream:
            pass
    if stream.sample.fault:
        raise SystemExit(stream.sample.fault)
    return [*steps, stream.sample.text.strip()]


async def grow(chat: LocalChatModel) -> list[list[list[str]]]:
    """The candidates at each depth. The first few are kept, so that both runs take the same path."""
    levels: list[list[list[str]]] = [[[]] * WIDTH]
    async with sampler(chat, WIDTH * CANDIDATES) as model:
        for _ in range(DEPTH):
            levels.append(await asyncio.gather(*(next_step(model, steps) for steps in levels[-1][:WIDTH] * CANDIDATES)))
    return levels[1:]


async def score(scorer: CheckpointScorer, levels: list[list[list[str]]]) -> list[float]:
    session = ProcessRewardTool(scorer, verifier=None).session()
    rows = [row for level in levels for row in await session.score([Partial(steps, PROBLEM) for steps in level])]
    return [row[-1].prm_score or 0 for row in rows]


def compare[T](name: str, prepare: Callable[[int], Callable[[], T]]) -> list[T]:
    seconds, results = [], []
    for megabytes in (0, CACHE_MEGABYTES):
        work, started = prepare(megabytes), time.perf_counter()
        results.append(work())
        seconds.append(time.perf_counter() - started)
    print(f"{name}: {seconds[0]:.1f} s recomputing, {seconds[1]:.1f} s cached, {seconds[0] / seconds[1]:.1f} times")
    return results


def against_transformers(name: str) -> None:
    """Tokens a second for a batch of samples. Loading is left out."""

    async def ours() -> int:
        async with sampler(chat, SAMPLES) as model:
            samples = await model.sample([HumanMessage(PROBLEM)], SAMPLES, max_tokens=STEP_TOKENS)
        return sum(sample.completion_tokens for sample in samples)

    stock: Any = AutoModelForCausalLM.from_pretrained(name)
    tokenizer, turns = AutoTokenizer.from_pretrained(name), [{"role": "user", "content": PROBLEM}]
    prompt: Any = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    started = time.perf_counter()
    rows = stock.generate(**prompt, do_sample=True, num_return_sequences=SAMPLES, max_new_tokens=STEP_TOKENS)
    other = rows[:, prompt["input_ids"].shape[1] :].numel() / (time.perf_counter() - started)
    chat = LocalChatModel(model_path=name)
    chat.generator()
    started = time.perf_counter()
    own = asyncio.run(ours()) / (time.perf_counter() - started)
    print(f"{SAMPLES} samples: {own:.0f} tokens a second, and {other:.0f} with transformers: {own / other:.1f} times")


def main(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    def generating(megabytes: int) -> Callable[[], list[list[list[str]]]]:
        chat = LocalChatModel(model_path=name, seed=0, cache_megabytes=megabytes)
        chat.generator()
        return lambda: asyncio.run(grow(chat))

    def scoring(megabytes: int) -> Callable[[], list[float]]:
        scorer = CheckpointScorer(folder, cache_megabytes=megabytes)
        return lambda: asyncio.run(score(scorer, levels))

    against_transformers(name)
    recomputed, levels = compare("Generator", generating)
    same = sum(one == other for pair in zip(recomputed, levels, strict=True) for one, other in zip(*pair, strict=True))
    print(f"  {same} of {WIDTH * CANDIDATES * DEPTH} candidates are the same text")
    with tempfile.TemporaryDirectory() as folder:
        save_scorer(folder, AutoModelForTokenClassification.from_pretrained(name), AutoTokenizer.from_pretrained(name))
        differences = [abs(one - other) for one, other in zip(*compare("Scorer", scoring), strict=True)]
    print(f"  scores differ by at most {max(differences):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
