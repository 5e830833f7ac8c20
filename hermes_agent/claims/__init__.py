"""Text to claims. Nothing here does any I/O, and nothing here is trusted with a verdict."""

from hermes_agent.claims.claim import Claim, Fails, Holds, Unread
from hermes_agent.claims.context import Context
from hermes_agent.claims.reader import context_of, read
from hermes_agent.claims.steps import Segment, Segmenter, split_steps

__all__ = ["Claim", "Context", "Fails", "Holds", "Segment", "Segmenter", "Unread", "context_of", "read", "split_steps"]
