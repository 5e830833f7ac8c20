"""What reading a step produces: claims for Lean to check, and the passages that were not read."""

from typing import NamedTuple

from hermes_agent.claims.terms import Term
from hermes_agent.claims.values import NOWHERE, Point

Span = tuple[int, int]


class Holds(NamedTuple):
    """A claim that looks true: wherever the premises hold, so does the conclusion."""

    span: Span
    conclusion: Term
    premises: tuple[Term, ...] = ()
    example: Point = NOWHERE  # shows that the premises are not contradictory
    integers: bool = False  # the variables range over the integers
    everywhere: bool = False  # the conclusion also claims to be defined wherever the premises hold


class Fails(NamedTuple):
    """A claim that looks false: at the point, the premises hold and none of its readings does."""

    span: Span
    readings: tuple[Term, ...]
    premises: tuple[Term, ...] = ()
    point: Point = NOWHERE


class Unread(NamedTuple):
    """A passage that asserts something which Lean is not asked about."""

    span: Span
    reason: str = "not read"


Claim = Holds | Fails | Unread
