"""Keeps a refutation from overruling the model, since the reader may have misread the step.

Independent errors rarely coincide. So where most samples are refuted at the same step, or are refuted and agree on
the answer, they vote like any others. Only first attempts count: a resumed sample is conditioned on passing the check.
"""

from collections import Counter, defaultdict

from hermes_agent.search.tree import Branch, Ending, Node, Tree

LOOKAHEAD_CHARACTERS = 120  # read after a refuted step, since a retraction usually starts at once


def may_retract(branch: Branch, refuted_step: Node, unfinished_step: str) -> bool:
    """Whether too little text follows `refuted_step` to tell, or whether `unfinished_step` starts to retract it."""
    length = sum(len(node.written) for node in branch.tip.path[refuted_step.depth :]) + len(unfinished_step)
    refutations = (refutation for refutation in branch.tip.refutations if not refutation.is_retracted)
    return length < LOOKAHEAD_CHARACTERS or any(each.read_step(unfinished_step).is_retracted for each in refutations)


def may_join_majority(tree: Tree, branch: Branch, refuted_step: Node) -> bool:
    """Whether `branch` may belong to a refuted majority, and so needs its answer."""
    if branch.earlier:
        return False
    samples = tree.get_samples(branch.start.depth)
    others = [sample for sample in samples if sample is not branch]
    if any(sample.refutation == branch.refutation for sample in others):
        return True
    finished = [sample for sample in others if sample.refutation and sample.is_read]
    if len(finished) > 1 and all(len(group) == 1 for group in _group_by_answer(tree, finished)):
        return False  # the refuted samples disagree, as real errors do
    # A running sample that has not come as far may yet be refuted.
    possibly_refuted_count = sum(
        bool(sample.refutation) or (not sample.ending and sample.tip.tokens < refuted_step.tokens) for sample in others
    )
    return 1 + possibly_refuted_count > max(len(samples) / 2, 1)


def find_refuted_majority(tree: Tree, winner: Branch) -> list[Branch]:
    """Return the samples, sound ones first, of an answer that outvotes `winner` once refuted samples count."""
    winner_votes = sum(branch.vote == winner.vote for branch in tree.ended if not branch.is_repaired)
    finished_count = 0  # samples that finished at a smaller depth, which a step search does not draw again
    for depth in sorted(tree.samples):
        samples = [sample for sample in tree.get_samples(depth) if sample.refutation or sample.ending != Ending.DROPPED]
        sample_count = finished_count + len(samples)
        refutation_counts = Counter(sample.refutation for sample in samples)
        sound = [sample for sample in samples if sample.is_sound]
        for group in sorted(_group_by_answer(tree, samples), key=len, reverse=True):
            agreeing = [sample for sample in sound if sample.vote == group[0].vote]
            votes = len(agreeing) + len(group)
            is_majority = 2 * max(votes, *(refutation_counts[sample.refutation] for sample in group)) > sample_count
            if (
                is_majority
                and votes > max(min(winner_votes, sample_count - votes), 1)
                and len(agreeing) <= winner_votes
            ):
                return [] if group[0].vote == winner.vote and winner.is_sound else [*agreeing, *group]
        finished_count += sum(sample.ending is Ending.FINISHED for sample in samples)
    return []


def _group_by_answer(tree: Tree, samples: list[Branch]) -> list[list[Branch]]:
    """Group the refuted samples. An answer is excluded once independent support confirms that it came from a slip."""
    groups = defaultdict[str, list[Branch]](list)
    for sample in samples:
        if sample.refutation and sample.vote:
            groups[sample.vote].append(sample)
    return [group for group in groups.values() if not any(map(tree.is_repair_supported, group))]
