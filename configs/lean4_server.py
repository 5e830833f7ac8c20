"""Defaults of Lean4ServerScheduler."""

from hermes_agent.parallel import cores

# Workers start only when there is work for them, and each takes about 100 MB.
max_concurrent_requests = min(cores(), 8)
timeout = 120  # seconds for one request
memory_limit = 10  # GB for one worker
name = "lean"
