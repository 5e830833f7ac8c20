"""How much a server takes on, and how it refuses the rest."""

from dataclasses import dataclass

from hermes_agent.errors import HermesError


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 4_000_000
    budget: int = 64  # or the server's own budget, if that is more
    searches: int = 8  # at once; as many jobs run beside them
    queue: int = 256  # of each kind: steps, checks and searches that wait, and unfinished jobs


class Refusal(HermesError):
    """A fault of the request, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
