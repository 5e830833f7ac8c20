"""What a search knows, as its policy sees it. Nothing here does I/O."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from hermes_agent.scoring.session import StepScore
from hermes_agent.search.config import Aggregate
from hermes_agent.tasks.domain import MATHEMATICS, Domain
from hermes_agent.verify.results import Verdict
from hermes_agent.verify.retraction import Refutation, track_refutations

Combine = Callable[[list[float]], float]

_AGGREGATES: dict[Aggregate, Combine] = {
    "product": math.prod,
    "min": min,
    "mean": statistics.fmean,
    "last": lambda scores: scores[-1],
}


@dataclass(slots=True, eq=False)
class Node:
    """A step. Samples that write the same steps share their nodes."""

    id: int = 0
    text: str = ""
    parent: "Node | None" = field(default=None, repr=False)
    written: str = ""  # the text with the white space around it, as the model wrote it
    tokens: int = 0  # in the solution up to here
    depth: int = 0
    children: dict[str, "Node"] = field(default_factory=dict, repr=False)
    score: StepScore | None = None  # None: not judged
    is_wrong: bool = False  # refuted, or under the threshold
    is_final: bool = False  # a solution has ended here
    is_repaired: bool = False  # only Hermes wrote it, in a repaired chain
    refutations: tuple[Refutation, ...] = field(default=(), repr=False)  # those of its path, as they stand here

    @property
    def path(self) -> list["Node"]:
        """The steps from the first to this one."""
        path, node = [], self
        while node.parent:
            path.append(node)
            node = node.parent
        return path[::-1]

    @property
    def standing_path(self) -> list["Node"]:
        """The path without the refuted steps that the solution has since retracted."""
        path = self.path
        judged = next((node for node in reversed(path) if node.score), self)
        if not judged.refutations:
            return path
        retracted, standing = set[int](), set[int]()
        for refutation in judged.refutations:
            (retracted if refutation.is_retracted else standing).add(judged.depth - refutation.step_count)
        return [node for node in path if node.depth in standing or node.depth not in retracted]

    @property
    def solution(self) -> str:
        return "".join(node.written for node in self.path)

    @property
    def verdict(self) -> Verdict:
        return self.score.verdict if self.score else Verdict.UNDECIDED

    @property
    def prm_score(self) -> float | None:
        return self.score.prm_score if self.score else None


@dataclass(frozen=True, slots=True, eq=False)
class Draw:
    """A policy's request for a sample that goes on from `start`."""

    start: Node
    is_one_step: bool = False
    temperature: float | None = None  # None: the config's
    may_resume: bool = True
    heeds_scores: bool = True  # false: only a refutation prunes it


class Ending(StrEnum):
    FINISHED = "finished"
    CUT_OFF = "cut_off"  # by a limit on tokens
    PRUNED = "pruned"
    PAUSED = "paused"  # after the one step that was asked for
    DROPPED = "dropped"  # no longer needed


@dataclass(slots=True, eq=False)
class Branch:
    """One request for a draw, and the steps that came of it."""

    id: int
    draw: Draw
    start: Node
    tip: Node
    earlier: "Branch | None" = None  # the pruned branch that this one resumes
    is_repaired: bool = False  # Hermes wrote it, by mending the earlier one
    ending: Ending | None = None
    tokens: int = 0  # so far, thinking included
    answer: str | None = None
    vote: str | None = None  # the same text for all answers that mean the same
    refutation: str = ""  # Lean's correction of its first refuted step, unless it has retracted that step
    repaired_vote: str | None = None  # its vote if its arithmetic were repaired
    is_read: bool = False  # its request ran until the model stopped, or until a limit on tokens
    is_stalled: bool = False  # its request has been silent for far longer than the others took

    @property
    def attempts(self) -> list["Branch"]:
        return [*self.earlier.attempts, self] if self.earlier else [self]

    @property
    def first_wrong(self) -> Node | None:
        """Among the steps that this branch wrote."""
        wrong = (node for node in self.tip.standing_path if node.is_wrong and node.depth > self.start.depth)
        return next((node for node in wrong if self.draw.heeds_scores or node.verdict is Verdict.INCORRECT), None)

    @property
    def is_sound(self) -> bool:
        return self.ending is not Ending.PRUNED and not _is_refuted(self.tip.standing_path)


class Tree:
    def __init__(
        self,
        problem: str,
        aggregate: Aggregate = "product",
        threshold: float | None = None,
        domain: Domain = MATHEMATICS,
        is_calibrated: bool = False,
    ) -> None:
        self.is_calibrated = is_calibrated  # the scores are probabilities
        self.problem, self.threshold, self.domain = problem, threshold, domain
        self.root = Node()
        self.steps: list[Node] = []  # every node but the root, parents first
        self.running: dict[Branch, None] = {}  # in the order in which they were drawn
        self.ended: list[Branch] = []
        self.samples = defaultdict[int, list[Branch]](list)  # the first attempt of each draw, by the depth of its start
        self.draws = 0
        self.whole_draws = 0  # from the root to the end
        # For each vote: None if a sound sample cast it, and the votes of the samples that were repaired into it.
        self._origins = defaultdict[str, set[str | None]](set)
        self._aggregate = _AGGREGATES[aggregate]
        self._branch_ids = itertools.count()
        self._scored, self._sum_of_scores = 0, 0.0

    def add(self, parent: Node, written: str, tokens: int, is_repaired: bool = False) -> Node:
        text = self.domain.step_text(parent.written, written)
        key = text + written[len(written.rstrip(" \t")) :]  # in code, a step ends with the indentation of the next
        if key not in parent.children:
            parent.children[key] = Node(
                len(self.steps) + 1, text, parent, written, tokens, parent.depth + 1, is_repaired=is_repaired
            )
            self.steps.append(parent.children[key])
        parent.children[key].is_repaired &= is_repaired
        return parent.children[key]

    def judge(self, node: Node, score: StepScore) -> None:
        node.score, node.is_wrong = score, score.is_wrong(self.threshold)
        if node.parent and self.domain.is_mathematics:
            node.refutations = track_refutations(node.parent.refutations, node.text, score.refuted_claims)
        if score.prm_score is not None and score.verdict is not Verdict.INCORRECT:
            self._scored += 1
            self._sum_of_scores += score.prm_score

    def draw(self, draw: Draw) -> Branch:
        self.draws += 1
        self.whole_draws += draw.start is self.root and not draw.is_one_step
        return self.open(draw, draw.start)

    def open(self, draw: Draw, start: Node, earlier: Branch | None = None) -> Branch:
        branch = Branch(next(self._branch_ids), draw, start, start, earlier)
        self.running[branch] = None
        if not earlier:
            self.samples[start.depth].append(branch)
        return branch

    def get_samples(self, depth: int) -> list[Branch]:
        """Return the first attempts that start at `depth`, without those whose request failed."""
        return [branch for branch in self.samples[depth] if branch.ending or branch in self.running]

    def end(self, branch: Branch, ending: Ending) -> None:
        del self.running[branch]
        branch.ending = ending
        branch.tip.is_final |= ending in (Ending.FINISHED, Ending.CUT_OFF) and branch.tip is not self.root
        self.ended.append(branch)
        if branch.vote and branch.is_sound and not branch.is_repaired:
            self._origins[branch.vote].add(None)
        if branch.repaired_vote:
            self._origins[branch.repaired_vote].add(branch.vote)

    def is_repair_supported(self, source: Branch) -> bool:
        """Whether a sound sample, or the repair of a sample with another answer, agrees with the repair of `source`."""
        return bool(source.repaired_vote and self._origins[source.repaired_vote] - {source.vote})

    def may_vote(self, branch: Branch) -> bool:
        """A repaired chain votes only with independent support."""
        return not (branch.is_repaired and branch.earlier) or self.is_repair_supported(branch.earlier)

    def chain_score(self, tip: Node) -> float:
        """Unscored and retracted steps stay out of it, and a refuted step makes it 0."""
        path = tip.standing_path
        return _combined(path, [node.prm_score for node in path], self._aggregate)

    def value(self, tip: Node, combine: Combine | None = None) -> float:
        """The score to rank by. A step that the scorer missed counts as an average one, or a fault would win."""
        path, average = tip.standing_path, self._sum_of_scores / self._scored if self._scored else None
        scores = [node.prm_score if node.score and not node.score.fault else average for node in path]
        return _combined(path, scores, combine or self._aggregate)


def _is_refuted(path: list[Node]) -> bool:
    return any(node.verdict is Verdict.INCORRECT for node in path)


def _combined(path: list[Node], scores: list[float | None], combine: Combine) -> float:
    if _is_refuted(path):
        return 0.0
    known = [score for score in scores if score is not None]
    return combine(known) if known else 1.0
