"""What is asked of a model, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from hermes_agent.errors import HermesError

DEFAULT_TEMPERATURE = 0.7

_ROLES = {"system": "system", "ai": "assistant"}


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[BaseMessage]
    temperature: float | None = None  # None: the model's own setting
    max_tokens: int | None = None
    prefix: str = ""  # the start of the reply, to be continued
    logprobs: bool = False
    is_streamed: bool = False
    draw: int = 0  # added to the model's seed, so that samples differ

    @property
    def turns(self) -> list[dict[str, str]]:
        return [{"role": _ROLES.get(message.type, "user"), "content": str(message.text)} for message in self.messages]


@dataclass(slots=True)
class Sample:
    text: str = ""  # without its thinking, and without the prefix that it continues
    is_cut_off: bool = False  # by a limit on tokens, or by a fault
    prompt_tokens: int = 0
    completion_tokens: int = 0  # thinking included
    fault: str = ""  # why the request failed
    is_outage: bool = False  # any other request would have failed too
    is_transient: bool = False  # the same request may succeed later
    thinking: str = ""
    logprobs: list[float] = field(default_factory=list)  # one for each token, if asked for and offered
    is_estimate: bool = False  # the model did not report the token counts
    is_dropped: bool = False  # the caller ended it before the model did
    requests: int = 0  # sent, retries included


@dataclass(slots=True)
class Delta:
    text: str = ""
    thinking: str = ""
    restarts: bool = False  # the text of all earlier deltas has turned out to be thinking


class Outage(HermesError):
    """The model cannot be reached or loaded, whatever it is asked."""


class StreamInterrupted(HermesError):
    """The connection ended or stalled before the end of the reply."""


class CannotContinue(HermesError):
    """The model takes no partial reply."""
