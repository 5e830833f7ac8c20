"""Prepares a pool of recorded samples for `search_auto.py`: Lean's verdicts, the repairs and the answers.

    python benchmarks search_recordings POOL.jsonl.gz PREPARED.json

A row of the pool has `problem`, `answer` and `samples`. A sample has `tokens` and `finish_reason`.
"""

import asyncio
import gzip
import json
import sys
from pathlib import Path
from typing import Any

from hermes_agent import HermesReasoner, Verdict
from hermes_agent.scoring import StepScore
from hermes_agent.search import Draw, Node, Tree
from hermes_agent.search.ballot import Ballot
from hermes_agent.search.repair import ends_in_a_slip, mended
from hermes_agent.tasks.answers import extract_answer, same_answer
from hermes_agent.tasks.domain import MATHEMATICS, Cuts
from hermes_agent.verify.solutions import Solution

FORMAT = 3
TOKENS_IN_A_CHUNK = 4


def streamed_steps(tokens: list[str]) -> tuple[list[str], list[int]]:
    """The steps, and how many tokens have been made when each is known to be complete."""
    cuts, known_at, text, ends = Cuts(""), list[int](), "", list[int]()
    for start in range(0, len(tokens), TOKENS_IN_A_CHUNK):
        made = min(start + TOKENS_IN_A_CHUNK, len(tokens))
        text += "".join(tokens[start:made])
        ends = cuts.of(text, is_whole=made == len(tokens))
        known_at += [made] * (len(ends) - len(known_at))
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)], known_at


def trace_refutations(problem: str, steps: list[str], verifier: HermesReasoner) -> list[Node | None]:
    """Return, after each step, the first refuted step that still stands."""
    tree, trace = Tree(problem), []
    branch = tree.draw(Draw(tree.root))
    for step, result in zip(steps, verifier.check(Solution(steps, problem).as_steps()), strict=True):
        branch.tip = tree.add(branch.tip, step, 0)
        tree.judge(branch.tip, StepScore(Verdict.UNDECIDED, None).joined(result))
        trace.append(branch.first_wrong)
    return trace


def prepare(row: dict[str, Any], verifier: HermesReasoner) -> dict[str, Any]:
    problem, ballot, samples = row["problem"], Ballot(MATHEMATICS), []

    def version(steps: list[str], is_cut_off: bool) -> dict[str, Any]:
        text = "".join(steps)
        answer = extract_answer(text, is_cut_off)
        vote = answer and asyncio.run(ballot.admit(answer, MATHEMATICS.unit(text, is_cut_off)))
        return {"text": text, "answer": answer, "vote": vote, "is_right": same_answer(row["answer"], answer)}

    for sample in row["samples"]:
        (steps, known_at), is_cut_off = streamed_steps(sample["tokens"]), sample["finish_reason"] == "length"
        written, repaired = version(steps, is_cut_off), None
        texts = [step.strip() for step in steps]
        trace = trace_refutations(problem, texts[: -1 if is_cut_off else None], verifier)
        trace += (trace[-1:] or [None]) * (len(steps) - len(trace))
        refutations = {
            node: {
                "depth": node.depth,
                "detail": node.score.detail,
                "is_slip": ends_in_a_slip(problem, steps[: node.depth]),
            }
            for node in set(trace)
            if node and node.score
        }
        wrong = trace[-1] if trace else None
        if wrong and written["answer"] and (new := mended(problem, steps, wrong.depth - 1)):
            repaired = version(new, is_cut_off)
            if (
                repaired["answer"] == written["answer"]
                or trace_refutations(problem, list(map(str.strip, new)), verifier)[-1]
            ):
                repaired = None
        samples.append(
            {
                "tokens": len(sample["tokens"]),
                "step_ends": known_at,
                "refutations": [node and refutations[node] for node in trace],
                "written": written,
                "repaired": repaired,
            }
        )
    return {"problem": problem, "samples": samples}


def main(pool: str, prepared: str) -> None:
    verifier = HermesReasoner()
    with gzip.open(pool, "rt", encoding="utf-8") as lines:
        rows = [prepare(json.loads(line), verifier) for line in lines]
    Path(prepared).write_text(json.dumps({"format": FORMAT, "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
