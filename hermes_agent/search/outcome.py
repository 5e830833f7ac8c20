"""Makes the result of a search from its tree."""

from collections import Counter
from typing import Any

from hermes_agent.scoring.scorer import ScoringUsage
from hermes_agent.search.disputes import find_refuted_majority
from hermes_agent.search.policy import Policy
from hermes_agent.search.results import (
    REPAIR_NOTE,
    Chain,
    ChainStep,
    Limit,
    SearchResult,
    Stats,
    TreeStep,
    estimate_confidence,
)
from hermes_agent.search.tree import Branch, Ending, Node, Tree

_UNFINISHED = (Ending.PAUSED, Ending.DROPPED)
_MISSING_ANSWER_CAUSES = {
    Ending.FINISHED: 'ended with no final answer such as "The answer is: 42"',
    Ending.CUT_OFF: "reached max_tokens or token_limit",
    Ending.PRUNED: "had a step that was refuted or scored under the threshold",
    Ending.PAUSED: "had no continuation",
    Ending.DROPPED: "had a request that was dropped",
}


def count_scoring(stats: Stats, scoring: ScoringUsage) -> None:
    stats.prm_calls, stats.scorer_failures, stats.scorer_requests = scoring.calls, scoring.failures, scoring.requests
    stats.scorer_prompt_tokens, stats.scorer_completion_tokens = scoring.prompt_tokens, scoring.completion_tokens
    stats.checker_prompt_tokens = scoring.checker_prompt_tokens
    stats.checker_completion_tokens = scoring.checker_completion_tokens
    stats.tokens_are_estimated |= scoring.is_estimate


def outcome(policy: Policy, stats: Stats, stopped_by: Limit | None, notes: list[str]) -> SearchResult:
    tree = policy.tree
    # A start that another branch carried on is a part of that one's chain.
    branches = [b for b in tree.ended if b.tip.depth and not (b.ending in _UNFINISHED and b.tip.children)]
    chains = {branch: _chain(branch, tree) for branch in branches}
    resumed = {branch.earlier for branch in tree.ended if branch.earlier and branch.tip is not branch.start}
    stats.chains_generated = len(branches) - len(resumed)
    stats.pruned_chains = sum(branch.ending is Ending.PRUNED for branch in branches)
    stats.repaired_samples = sum(branch.is_repaired for branch in branches)
    stats.resumed_samples = len(resumed) - stats.repaired_samples
    stats.nodes_explored = len(tree.steps)

    best, selection_notes = select_winner(policy, branches)
    best_chain = chains[best] if best else Chain(steps=[], ending=Ending.DROPPED)
    voters = [branch for branch in branches if branch.ending not in _UNFINISHED and branch not in resumed]
    sound_votes = [branch.vote for branch in voters if branch.vote and branch.is_sound and tree.may_vote(branch)]
    if not best_chain.answer:
        selection_notes.append(f"no answer: {_explain_missing_answer(branches, stopped_by)}")
    return SearchResult(
        answer=best_chain.answer,
        confidence=estimate_confidence(sound_votes.count(best.vote) if best and best.vote else 0, len(voters)),
        best_chain=best_chain,
        all_chains=list(chains.values()),
        stats=stats,
        tree=outline(tree, best),
        domain=tree.domain.name,
        is_pruned=best_chain.ending is Ending.PRUNED,
        stopped_by=stopped_by,
        notes=[*notes, *selection_notes],
    )


def select_winner(policy: Policy, branches: list[Branch]) -> tuple[Branch | None, list[str]]:
    """Return the policy's choice unless a refuted majority outvotes it, with the notes that qualify it."""
    tree, notes = policy.tree, []
    if not (candidates := list(filter(tree.may_vote, branches))):
        return None, []
    best = policy.choose([branch for branch in candidates if branch.answer] or candidates)
    if majority := find_refuted_majority(tree, best):
        best, refuted = majority[0], [branch for branch in majority if branch.refutation]
        notes.append(
            f"{len(majority)} samples agree on this answer, and Lean refuted {len(refuted)} of them: either the model "
            f"repeats an error, or Hermes misread the step (Lean proved: {refuted[0].refutation})"
        )
    if best.is_repaired:
        notes.append(REPAIR_NOTE)
    elif best.repaired_vote:
        notes.append(f"with Lean's value in the refuted step, the answer would be {best.repaired_vote}")
    return best, notes


def _explain_missing_answer(branches: list[Branch], stopped_by: Limit | None) -> str:
    endings = Counter(branch.ending for branch in branches)
    causes = [f"{endings[ending]} {cause}" for ending, cause in _MISSING_ANSWER_CAUSES.items() if endings[ending]]
    summary = f"of the chains, {', '.join(causes)}" if causes else "no step was written"
    return f"the search was stopped by {stopped_by}, and {summary}" if stopped_by else summary


def _chain(branch: Branch, tree: Tree) -> Chain:
    assert branch.ending
    standing = set(branch.tip.standing_path)
    steps = [ChainStep(**_shown(node), is_retracted=node not in standing) for node in branch.tip.path]
    steps[-1].is_terminal = _is_complete(branch)
    score = tree.chain_score(branch.tip)
    return Chain(
        steps=steps, answer=branch.answer, chain_score=score, ending=branch.ending, is_repaired=branch.is_repaired
    )


def outline(tree: Tree, best: Branch | None = None) -> list[TreeStep]:
    pruned = {branch.first_wrong for branch in tree.ended if branch.ending is Ending.PRUNED}
    terminal = {branch.tip for branch in tree.ended if _is_complete(branch)}
    winning = set(best.tip.path if best else ())
    retracted = winning - set(best.tip.standing_path if best else ())
    return [
        TreeStep(
            id=node.id,
            parent=node.parent.id,
            is_terminal=node in terminal,
            is_pruned=node in pruned,
            is_best=node in winning,
            is_retracted=node in retracted,
            **_shown(node),
        )
        for node in tree.steps
        if node.parent
    ]


def _is_complete(branch: Branch) -> bool:
    return branch.ending is Ending.FINISHED or (branch.ending is Ending.PRUNED and branch.answer is not None)


def _shown(node: Node) -> dict[str, Any]:
    detail = node.score.detail if node.score else ""
    fields = {"text": node.text, "verdict": node.verdict, "prm_score": node.prm_score, "detail": detail}
    return fields | {"is_repaired": node.is_repaired}
