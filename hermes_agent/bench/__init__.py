"""Runs algorithms over problems with known answers, and sums up how they did."""

from hermes_agent.bench.methods import Method, at_budgets, methods_of
from hermes_agent.bench.results import Benchmark, Price, Row, Summary
from hermes_agent.bench.run import BenchmarkConfig, arun_benchmark, run_benchmark
from hermes_agent.cluster import Cluster
from hermes_agent.tasks.problems import Problem, load_problems, sample_problems

__all__ = [
    "Benchmark",
    "BenchmarkConfig",
    "Cluster",
    "Method",
    "Price",
    "Problem",
    "Row",
    "Summary",
    "arun_benchmark",
    "at_budgets",
    "load_problems",
    "methods_of",
    "run_benchmark",
    "sample_problems",
]
