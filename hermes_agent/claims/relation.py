"""An asserted relation with variables, together with its surroundings."""

from dataclasses import dataclass

from hermes_agent.claims import cues
from hermes_agent.claims.claim import Span
from hermes_agent.claims.context import Context
from hermes_agent.claims.discourse import Frame
from hermes_agent.claims.inference import binding
from hermes_agent.claims.links import Link
from hermes_agent.claims.readings import Readings
from hermes_agent.claims.shapes import are_parallel, has_arithmetic_left, isolates
from hermes_agent.claims.terms import Term, arguments, operator_of, show


@dataclass(slots=True)
class Relation:
    link: Link
    readings: Readings
    names: frozenset[str]
    frame: Frame
    context: Context
    supposed: tuple[Term, ...]  # the suppositions of its sentence
    integers: bool  # the sentence says that its variables are integers
    is_universal: bool  # the sentence says "for all" of each of its variables

    @property
    def formula(self) -> Term:
        return self.readings.reasonable[0]

    @property
    def span(self) -> Span:
        return self.link.span

    @property
    def continues(self) -> bool:
        """Whether it is a later link of a chain, which rewrites one value."""
        return not self.link.is_first

    @property
    def evaluates_a_definition(self) -> bool:
        written = self.frame.chain.sides[0].term
        return (
            written is not None
            and operator_of(written) == "call"
            and bool(self.context.names.definitions.get(show(arguments(written)[0])))
        )

    @property
    def is_derived(self) -> bool:
        """Whether the prose since the previous relation says that this one comes from it."""
        context, gap = self.context, self.context.gap
        if context.previous and gap.strip() in (", or", ", or equivalently ,", ", i e ,", ", that is ,"):
            return not binding(context.previous.formula)
        if not context.previous or cues.turns_away(gap):
            return False
        if cues.WORKS_ON.search(self.frame.opening):
            return True
        if gap.strip(" ,.:@"):
            return bool(cues.REWRITES.search(gap) or cues.DERIVES.search(gap.strip(" ,.:@").rpartition(" . ")[2]))
        if has_arithmetic_left(context.previous.formula):
            return not are_parallel(context.previous.formula, self.formula)
        return context.previous_was_derived or (
            len(self.names) == 1 and isolates(context.previous.formula, self.formula)
        )
