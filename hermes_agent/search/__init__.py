"""Searches over the solutions that a model writes."""

from hermes_agent.search.advisor import Advice
from hermes_agent.search.config import SearchAlgorithm, SearchConfig
from hermes_agent.search.engine import HermesEngine
from hermes_agent.search.policy import Drop, Policy
from hermes_agent.search.results import Chain, ChainStep, Event, SearchFailed, SearchResult, Stats, TreeStep
from hermes_agent.search.tree import Branch, Draw, Ending, Node, Tree

__all__ = [
    "Advice",
    "Branch",
    "Chain",
    "ChainStep",
    "Draw",
    "Drop",
    "Ending",
    "Event",
    "HermesEngine",
    "Node",
    "Policy",
    "SearchAlgorithm",
    "SearchConfig",
    "SearchFailed",
    "SearchResult",
    "Stats",
    "Tree",
    "TreeStep",
]
