"""One search under way. It carries out a policy's moves, and prunes, resumes and redraws for it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from hermes_agent.errors import HermesError
from hermes_agent.models.request import Sample
from hermes_agent.models.sampling import Sampler
from hermes_agent.scoring import Partial, ProcessRewardTool, StepScore
from hermes_agent.search.ballot import Ballot
from hermes_agent.search.config import SearchConfig
from hermes_agent.search.disputes import may_join_majority, may_retract
from hermes_agent.search.flight import Flight
from hermes_agent.search.outcome import count_scoring, outcome
from hermes_agent.search.policies import BestOfN, policy_of
from hermes_agent.search.policy import Drop
from hermes_agent.search.repair import Mender
from hermes_agent.search.results import Event, Limit, Listener, SearchFailed, SearchResult
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree
from hermes_agent.search.writer import Writer
from hermes_agent.tasks.domain import Domain
from hermes_agent.verify.results import Verdict
from hermes_agent.verify.solutions import Solution

MAX_PROBLEM_LENGTH = 100_000
# No endpoint's own cap is this low, so a reply that is cut off sooner was broken off.
SHORTEST_CAP = 64


class Run:
    def __init__(
        self,
        problem: str,
        config: SearchConfig,
        sampler: Sampler,
        prm: ProcessRewardTool,
        domain: Domain,
        listener: Listener | None = None,
    ) -> None:
        if not isinstance(problem, str) or not problem.strip() or len(problem) > MAX_PROBLEM_LENGTH:
            raise HermesError(f"the problem must be a text of 1 to {MAX_PROBLEM_LENGTH:,} characters")
        self._started = time.monotonic()
        own_threshold = getattr(prm.scorer, "threshold", None)
        if config.threshold is None and prm.threshold != own_threshold:  # the user gave the tool a threshold
            config = config.model_copy(update={"threshold": prm.threshold})
        self._config, self._sampler, self._listener = config, sampler, listener
        threshold = prm.threshold if config.threshold is None else config.threshold
        self.tree = Tree(problem, config.aggregate, threshold, domain, getattr(prm.scorer, "is_calibrated", False))
        self._policy = policy_of(config.algorithm)(config, self.tree)
        self._prunes = self._policy.prunes if config.prune is None else config.prune
        self._repairs = self._policy.repairs if config.repair is None else config.repair
        self._mender = Mender(problem)
        self._scoring = prm.session()
        self._flight = Flight(self.tree, config, sampler, self._scoring.usage, listener)
        self._ballot = Ballot(domain)
        self._news: dict[Writer, bool] = {}  # and whether its last step is in the tree
        self._has_answer = False
        self._last_resort: Draw | None = None
        self._stopped_by: Limit | None = None
        self._failure = Sample()  # the latest with a fault, or else an empty one
        self._notes: list[str] = []
        self.is_over = False

    async def select(self) -> None:
        """Asks the policy what to draw, and what to drop."""
        if self._policy.continues_steps and not self._sampler.can_continue:
            self._notes.append("the generator cannot continue a partial solution, so the search ran as best_of_n")
            self._policy = BestOfN(self._config, self.tree)
        for move in self._policy.select():
            if isinstance(move, Drop):
                is_wrong = self._prunes and move.branch.first_wrong  # it was being read on
                self._end(move.branch, Ending.PRUNED if is_wrong else Ending.DROPPED)
            elif self.tree.draws < self._config.budget * self._config.max_steps:
                self._flight.ask(self.tree.draw(move))
            else:  # only a policy that would never stop gets here
                self._stopped_by = "calls"
                break
        if self._policy.continues_steps and not (self.tree.running or self._has_answer or self._last_resort):
            self._finish_the_best_start()

    async def expand(self) -> None:
        """Starts requests, waits until one has news, and adds its new steps to the tree."""
        async with self._in_time():
            self._release_pruned()
            if not await self._flight.advance():
                self._stopped_by, self.is_over = self._stopped_by or self._flight.held_by, True
        for writer in self._flight.take_news():
            self._grow(writer)

    async def score(self) -> None:
        """Checks and scores the new steps of all branches in one batch."""
        branches, solutions = [], []
        for writer, is_whole in self._news.items():
            branch, sample = writer.branch, writer.sample
            # A step that was cut short may be false only for that.
            path = branch.tip.path[:-1] if is_whole and sample.is_cut_off else branch.tip.path
            is_finished = is_whole and not (sample.is_cut_off or sample.is_dropped)
            if path and not branch.ending and (is_finished or path[-1].score is None):
                branches.append((branch, path))
                solutions.append((Solution if is_finished else Partial)([n.text for n in path], self.tree.problem))
        if not solutions:
            return
        async with self._in_time():
            with self._flight.allowance.applied():
                scored = await self._scoring.score(solutions)
            for (branch, path), scores in zip(branches, scored, strict=True):
                self._judge(branch, path, scores)

    async def update(self) -> None:
        """Ends the branches that are complete or wrong, and tells the policy of them."""
        news, self._news = self._news, {}
        for writer in news:  # for all at once, since whether one is read on depends on the others
            self._record_refutation(writer.branch)
        for writer, is_whole in news.items():
            branch = writer.branch
            if is_whole:
                self._flight.release(branch)
                if branch.ending is None and self._has_failed(writer):
                    self._draw_again(writer)
                    continue
                await self._read_answer(writer)
            if branch.ending is None:
                async with self._in_time():
                    await self._review(writer, is_whole)

    async def aclose(self) -> None:
        await self._flight.close()

    def result(self) -> SearchResult:
        for branch in list(self.tree.running):
            self.tree.end(branch, Ending.DROPPED)
        stats, usage, fault = self._flight.stats, self._scoring.usage, self._failure.fault
        count_scoring(stats, usage)
        stats.wall_time_seconds = time.monotonic() - self._started
        is_empty = not any(branch.tip.depth for branch in self.tree.ended)
        if is_empty and (fault or not self._stopped_by):
            if any(branch.ending is Ending.CUT_OFF for branch in self.tree.ended):
                raise SearchFailed("the generator's replies were empty, cut off by the limit on tokens", stats)
            raise SearchFailed(
                fault or "the search drew no sample", stats, self._failure.is_outage, self._failure.is_transient
            )
        notes = [*self._notes, fault if self._stopped_by == "faults" else "", usage.fault]
        result = outcome(self._policy, stats, self._stopped_by, [note for note in notes if note])
        result.is_interrupted = self._stopped_by == "faults" and self._failure.is_transient
        return result

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        limit = self._config.time_limit
        left = None if limit is None else self._started + limit - time.monotonic()
        try:
            async with asyncio.timeout(left) as timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
        if limit and not self.is_over and time.monotonic() >= self._started + limit:
            self._stopped_by, self.is_over = "time", True

    def _finish_the_best_start(self) -> None:
        """A step search whose branches were all pruned has no answer yet, so one of them is written out."""
        if starts := [wrong.parent for branch in self.tree.ended if (wrong := branch.first_wrong) and wrong.parent]:
            self._last_resort = Draw(max(starts, key=lambda node: (node.depth, self.tree.value(node))))
            self._flight.ask(self.tree.draw(self._last_resort))

    def _release_pruned(self) -> None:
        """Cuts off the pruned samples. One is read on while it is the only hope of an answer."""
        writers = self._flight.writers
        pruned = [branch for branch in writers if branch.ending]
        has_hope = self._has_answer or any(writer.sample.text for b, writer in writers.items() if not b.ending)
        for branch in pruned if has_hope else pruned[1:]:
            self._flight.release(branch)

    def _grow(self, writer: Writer) -> None:
        branch, self._news[writer] = writer.branch, writer.is_done
        for written, tokens in writer.take_steps():
            branch.tip = self.tree.add(branch.tip, written, tokens, branch.is_repaired)
            self._tell("step", branch, branch.tip, text=branch.tip.text)

    def _judge(self, branch: Branch, path: list[Node], scores: list[StepScore]) -> None:
        for node, score in zip(path, scores, strict=True):
            # An outcome model scores a step only once it is known to be the last.
            if node.score is None or (node.prm_score is None and score.prm_score is not None):
                self.tree.judge(node, score)
                self._tell("verdict", branch, node, verdict=score.verdict, text=score.detail)
                self._tell("score", branch, node, score=score.prm_score)

    def _has_failed(self, writer: Writer) -> bool:
        sample = writer.sample
        if sample.is_cut_off and not sample.fault:
            is_early = sample.completion_tokens < min(SHORTEST_CAP, (writer.max_tokens or 2 * SHORTEST_CAP) // 2)
            return is_early and not self._answer_at(writer.branch.tip, True)
        # A continuation may rightly be empty, if the solution was complete.
        return bool(sample.fault) or not (sample.text.strip() or self._answer_at(writer.branch.tip, True))

    def _draw_again(self, writer: Writer) -> None:
        branch = writer.branch
        if branch.draw.is_one_step and branch.refutation:  # only the look-ahead past its one step failed
            self._end(branch, Ending.PRUNED)
        elif branch.start is self.tree.root or self._sampler.can_continue:
            if writer.sample.fault:
                self._failure = writer.sample
            elif not self._failure.fault:
                self._failure = Sample(fault="the generator's replies were empty or broke off")
            self._flight.count_failure(writer)
            del self.tree.running[branch]
            self._flight.ask(self.tree.open(branch.draw, branch.start, branch.earlier), is_urgent=True)
        elif branch.earlier:  # it cannot be resumed after all
            del self.tree.running[branch]
            self._repair_or_report(branch.earlier)
        else:
            self._end(branch, Ending.DROPPED)

    def _answer_at(self, tip: Node, is_cut_off: bool) -> str | None:
        return self.tree.domain.extract_answer(self.tree.problem, tip.solution, is_cut_off)

    async def _read_answer(self, writer: Writer) -> None:
        branch, sample = writer.branch, writer.sample
        self._flight.failures_in_a_row = 0
        branch.is_read = not sample.is_dropped
        if branch.is_read and (answer := self._answer_at(branch.tip, sample.is_cut_off)):
            branch.answer, branch.vote, self._has_answer = answer, answer, True
            unit = self.tree.domain.unit(branch.tip.solution, sample.is_cut_off)
            async with self._in_time():
                branch.vote = await self._ballot.admit(answer, unit)

    async def _review(self, writer: Writer, is_whole: bool) -> None:
        branch = writer.branch
        wrong = branch.first_wrong
        if wrong and branch.refutation and branch.answer and (answer := await self._mender.repair(branch, wrong)):
            branch.repaired_vote = await self._ballot.admit(answer, self.tree.domain.unit(branch.tip.solution, False))
        if not (wrong and self._prunes):
            if is_whole:
                self._end(branch, _ending_of(writer.sample))
            return
        start = self._place_to_resume(branch, wrong)
        is_paused = is_whole and writer.sample.is_dropped
        if branch.refutation and (is_paused or not is_whole) and await self._should_read_on(writer, wrong, start):
            if is_paused:
                self._flight.ask(branch, is_urgent=True)
            return
        self._prune(branch, wrong)
        if start:
            self._flight.ask(self.tree.open(branch.draw, start, branch), is_urgent=True)
        else:
            self._repair_or_report(branch)

    def _record_refutation(self, branch: Branch) -> None:
        """Only mathematics is read from prose, so no refutation in another domain can be disputed."""
        branch.refutation, wrong = "", branch.first_wrong
        if wrong and wrong.score and wrong.verdict is Verdict.INCORRECT and self.tree.domain.is_mathematics:
            branch.refutation = wrong.score.detail or wrong.text

    async def _should_read_on(self, writer: Writer, refuted_step: Node, resume_start: Node | None) -> bool:
        branch = writer.branch
        if may_retract(branch, refuted_step, writer.unfinished_step) or may_join_majority(
            self.tree, branch, refuted_step
        ):
            return True
        return self._repairs and not resume_start and await self._mender.is_slip(refuted_step)

    def _place_to_resume(self, branch: Branch, wrong: Node) -> Node | None:
        may_resume = branch.draw.may_resume and len(branch.attempts) <= self._config.resumes and not branch.is_repaired
        # From the root, a whole solution would be a new sample, and the budget is the policy's to spend.
        is_new_sample = wrong.parent is self.tree.root and not branch.draw.is_one_step
        return wrong.parent if may_resume and self._sampler.can_continue and not is_new_sample else None

    def _prune(self, branch: Branch, wrong: Node) -> None:
        self._flight.failures_in_a_row = 0
        self.tree.end(branch, Ending.PRUNED)
        self._tell("pruned", branch, wrong, text=wrong.text)

    def _repair_or_report(self, branch: Branch) -> None:
        if self._repairs and (steps := self._mender.repairs.get(branch)):
            repaired = self.tree.open(branch.draw, self.tree.root, branch)
            repaired.is_repaired = True
            self._flight.supply(repaired, steps, branch.tip.tokens)
        else:
            self._report(branch)

    def _end(self, branch: Branch, ending: Ending) -> None:
        self._flight.release(branch)
        self.tree.end(branch, ending)
        self._report(branch)

    def _report(self, branch: Branch) -> None:
        if branch.draw is not self._last_resort:
            self._policy.update(branch)

    def _tell(self, kind: Any, branch: Branch, node: Node, **fields: Any) -> None:
        if self._listener and node.parent:
            fields["is_repaired"] = node.is_repaired
            self._listener(Event(kind=kind, branch=branch.id, node=node.id, parent=node.parent.id, **fields))


def _ending_of(sample: Sample) -> Ending:
    if sample.is_dropped:
        return Ending.PAUSED
    return Ending.CUT_OFF if sample.is_cut_off else Ending.FINISHED
