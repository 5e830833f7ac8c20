"""The one exception that Hermes raises on purpose."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class HermesError(Exception):
    """A fault that the user can act on. Its message is one line that names the cause."""


def first_fault(error: "ValidationError") -> str:
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
