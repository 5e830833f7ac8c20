"""What a worker is asked, and what it answers."""

from typing import Any, NamedTuple

STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})


class Arithmetic(NamedTuple):
    """Formulas about rationals in prefix notation, for the worker's fast path."""

    formulas: tuple[str, ...]


class Library(NamedTuple):
    """Source that rests on Hermes's own library, and so never goes to a workspace."""

    source: str


class Statement(NamedTuple):
    """A model's statement, to be compiled and taken apart. A signature is what follows a theorem's name."""

    header: str
    field: str  # the binders that stand for the real numbers, if it needs them
    signature: str
    tactics: tuple[str, ...]  # tried on side conditions, such as that a divisor is not zero


class Proof(NamedTuple):
    """Untrusted lemmas, and then a theorem named PROVED that must prove the signature."""

    header: str
    signature: str
    proof: str


PROVED = "hermes_step"

# A string is plain Lean source.
Request = str | Arithmetic | Library | Statement | Proof


class Message(NamedTuple):
    severity: str
    line: int
    column: int
    text: str
    is_sorry: bool
    end_line: int
    end_column: int


class Reply(NamedTuple):
    messages: tuple[Message, ...] = ()
    axioms: tuple[str, ...] = ()  # those that the source's declarations rest on
    formulas: tuple[bool, ...] = ()  # for `Arithmetic`: whether the kernel accepted each
    fault: str = ""  # why there is no answer, such as "time-out"
    hazards: tuple[str, ...] = ()  # words in plain source that run code or weaken the checking, such as `#eval`
    survey: dict[str, Any] | None = None  # for `Statement`
    is_empty: bool = False  # plain source that declares nothing, and so proves nothing

    @property
    def errors(self) -> list[Message]:
        return [message for message in self.messages if message.severity == "error"]

    @property
    def sorries(self) -> list[Message]:
        return [message for message in self.messages if message.is_sorry]

    @property
    def accepted(self) -> bool:
        complete = not (self.fault or self.errors or self.sorries or self.hazards or self.is_empty)
        return complete and STANDARD_AXIOMS.issuperset(self.axioms) and all(self.formulas)


def encode(request: Request) -> dict[str, Any]:
    if isinstance(request, Arithmetic):
        return {"arithmetic": request.formulas}
    return {"source": request} if isinstance(request, str) else request._asdict()


def decode(fields: dict[str, Any]) -> Reply:
    return Reply(
        tuple(Message(**message) for message in fields.get("messages", ())),
        tuple(fields.get("axioms", ())),
        tuple(fields.get("accepted", ())),
        fields.get("fault", ""),
        tuple(dict.fromkeys(fields.get("hazards", ()))),
        fields.get("survey"),
        fields.get("is_empty", False),
    )
