"""What goes to a model, and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event

from medeval_lib.errors import InputError

FAILED, REFUSED, CUT_OFF = "failed", "refused", "cut off"
LIMIT_REACHED = "the token limit was reached; raise --max-tokens"
EMPTY = "the reply is empty"

# Set once the user has interrupted the calls of this context, so that none is tried again.
INTERRUPTED: ContextVar[Event] = ContextVar("interrupted")


class Stopped(InputError):
    """No further call should be made."""


@dataclass(frozen=True)
class Picture:
    """An encoded PNG or JPEG."""

    data: bytes
    mime: str


@dataclass(frozen=True)
class Message:
    role: str  # "system", "user" or "assistant"
    parts: tuple[str | Picture, ...]


@dataclass(frozen=True)
class Reply:
    """`problem` is empty, or one of FAILED, REFUSED and CUT_OFF. `detail` says more about it.

    `status` is that of an HTTP error. It is not logged. The other fields are known only of a server's replies.
    """

    text: str
    problem: str = ""
    detail: str = ""
    status: int | None = None
    server: str = ""
    served_as: str = ""  # the model's name in the server's answer
    usage: Mapping[str, int] = field(default_factory=dict)
    has_own_temperature: bool = False  # the model refused ours


Ask = Callable[[Sequence[Message]], Reply]
