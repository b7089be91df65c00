"""What tasks, back ends and the budget know of each other, and the ways a call can fail."""

from __future__ import annotations

import json
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar, runtime_checkable

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.route import Route

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T", bound="BaseModel")


DISCOUNT = 0.5
# The API takes 100,000 requests or 256 MB. These upload within a call's time.
MOST_REQUESTS = 10_000
MOST_BYTES = 50_000_000


@dataclass(frozen=True)
class Usage:
    input_tokens: int  # cache reads and writes included
    output_tokens: int
    dollars: float

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


NO_USAGE = Usage(0, 0, 0.0)


@dataclass(frozen=True)
class Request:
    instructions: str
    material: str
    schema: dict[str, Any]
    model: str
    max_output_tokens: int
    timeout: float


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    model: str = ""  # the one that answered, if the server names it


class Backend(Protocol):
    name: str
    payer: str  # completes "paid by …"
    default_model: str
    is_local: bool  # it costs nothing, and works on one request at a time

    def complete(self, request: Request) -> Reply:
        """Sends one request and returns the reply, or raises a ModelError. Safe to call from several threads."""

    def close(self) -> None:
        """Ends the calls in flight and refuses new ones."""


@runtime_checkable
class Routed(Protocol):
    """A back end that calls Claude. Any other is one that the user set up for dreamhooks."""

    host: str
    route: Route | None  # the client's, or None with a key that the user gave dreamhooks
    uses_plan: bool

    def model_for(self, name: str) -> str:
        """The model that an alias such as `haiku` means there."""


class Meter(Protocol):
    def reserve(self, tokens: int, dollars: float) -> int:
        """Sets aside a request's worst case and returns a receipt, or raises to forbid the request."""

    def settle(self, receipt: int, model: str, usage: Usage) -> None:
        """Replaces a reservation with what the request cost, whether or not it succeeded."""


class Model(Protocol):
    def ask(
        self, instructions: str, material: str, answer_type: type[T], *, max_output_tokens: int = 4096
    ) -> T: ...


class ModelError(DreamhooksError):
    """A failed call. `usage` is what it still cost, or None if that cannot be known."""

    stops_run: ClassVar[bool] = False
    usual_remedy: ClassVar[str] = (
        "Try again, or choose another model with `dreamhooks config set model NAME`."
    )

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        usage: Usage | None = NO_USAGE,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(problem, remedy or self.usual_remedy)
        self.usage = usage
        self.retry_after = retry_after  # in seconds, if the server named a wait


class NotLoggedIn(ModelError):
    stops_run = True
    usual_remedy = "Log in to Claude Code with /login, or set ANTHROPIC_API_KEY."


class LimitReached(ModelError):
    stops_run = True
    usual_remedy = "Try again when the limit has reset."


class Unavailable(ModelError):
    stops_run = True
    usual_remedy = "Check the connection, then try again."


class Unreachable(Unavailable):
    """No connection, which a second try may mend."""


class Overloaded(Unavailable):
    """The server answers but this model does not, so another may."""

    usual_remedy = "Try again in a few minutes."


class UnknownModel(ModelError):
    stops_run = True
    usual_remedy = "Choose another with `dreamhooks config set model NAME`."


class Refused(ModelError):
    pass


class Truncated(ModelError):
    pass


class TooLong(ModelError):
    usual_remedy = "Choose a model with a larger context with `dreamhooks config set model NAME`."


class BadAnswer(ModelError):
    usual_remedy = (
        "The work stays waiting. If this recurs, choose a stronger model with "
        "`dreamhooks config set model NAME`."
    )


class TimedOut(ModelError):
    pass


Results = dict[str, Reply | ModelError]


@runtime_checkable
class BatchingBackend(Protocol):
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Sends the requests under their keys, and returns the batch's id.

        An error whose usage is None leaves open whether the batch exists.
        """

    def collect(self, batch: str) -> Results | None:
        """The results by key, or None while it is being worked. A batch that is gone has no results."""

    def recover(self, keys: Set[str], sent_at: float) -> Results | None:
        """The results of a batch whose id never came back, as `collect` gives them."""


def wire_size(request: Request) -> int:
    return len(json.dumps([request.instructions, request.material, request.schema]))
