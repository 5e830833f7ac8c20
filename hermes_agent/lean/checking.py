"""Puts many theorems to Lean at once."""

from collections.abc import Iterable

from hermes_agent.lean.protocol import Arithmetic, Library, Reply, Request
from hermes_agent.lean.scheduler import Lean4ServerScheduler
from hermes_agent.lean.theorem import Theorem
from hermes_agent.parallel import in_batches

# Short limits, so that one hard claim cannot hold up the rest.
SECONDS_FOR_A_THEOREM = 10
PREAMBLE = "open Hermes\nset_option maxHeartbeats 10000\nset_option maxRecDepth 4000\n"
CHARACTERS_IN_A_BATCH = 20_000


def failures(theorems: Iterable[Theorem], scheduler: Lean4ServerScheduler) -> dict[Theorem, str]:
    """Why each theorem that Lean did not accept failed."""
    distinct = dict.fromkeys(theorems)
    quick = (theorem for theorem in distinct if theorem.arithmetic)
    groups = list(in_batches(quick, lambda theorem: len(theorem.arithmetic or ""), CHARACTERS_IN_A_BATCH))
    return _failures(groups + [[theorem] for theorem in distinct if not theorem.arithmetic], scheduler)


def _failures(groups: list[list[Theorem]], scheduler: Lean4ServerScheduler) -> dict[Theorem, str]:
    failed: dict[Theorem, str] = {}
    for group, reply in zip(groups, scheduler.check(map(_request, groups), SECONDS_FOR_A_THEOREM), strict=True):
        if reply.fault and len(group) > 1:  # one slow theorem must not cost the others their verdicts
            failed |= _failures([[theorem] for theorem in group], scheduler)
        elif not reply.accepted:
            failed |= _failures_in(group, reply)
    return failed


def _request(group: list[Theorem]) -> Request:
    formulas = tuple(theorem.arithmetic for theorem in group if theorem.arithmetic)
    return Arithmetic(formulas) if formulas else Library(PREAMBLE + group[0].source("claim"))


def _failures_in(group: list[Theorem], reply: Reply) -> dict[Theorem, str]:
    accepted = reply.formulas or (False,) * len(group)
    return {theorem: reply.fault or "not proved" for theorem, fine in zip(group, accepted, strict=True) if not fine}
