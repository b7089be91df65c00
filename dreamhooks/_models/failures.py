"""Turns what any server says about a failed call into one of our typed errors."""

import re
from collections.abc import Callable
from contextlib import suppress

from dreamhooks._core.clock import now
from dreamhooks._core.secrets.redact import redact
from dreamhooks._models.protocol import (
    NO_USAGE,
    BadAnswer,
    LimitReached,
    ModelError,
    NotLoggedIn,
    Overloaded,
    Refused,
    Request,
    TimedOut,
    TooLong,
    Truncated,
    Unavailable,
    UnknownModel,
    Usage,
)

_OUT_OF_CREDIT = re.compile(r"credit balance|usage limit|spend(ing)? limit|hit your .*limit|quota", re.I)
_TOO_LONG = re.compile(r"too long|context (length|size|window|limit)|too many tokens", re.I)


def quoted(said: str) -> str:
    """Another program's words, fit for one line of a message."""
    return " ".join(redact(said[:20_000]).split())[:300].rstrip(".") or "no reason given"


def http_failure(
    status: int,
    said: str,
    request: Request,
    *,
    login_remedy: str,
    retry_after: float | None = None,
    usage: Usage = NO_USAGE,
) -> ModelError:
    detail = f"({status}: {quoted(said)})"
    if status in (402, 429) or (status < 500 and _OUT_OF_CREDIT.search(said)):
        problem = f"A rate, usage or credit limit was reached {detail}."
        return LimitReached(problem, usage=usage, retry_after=retry_after)
    if status in (401, 403):
        return NotLoggedIn(f"The login was not accepted {detail}.", login_remedy, usage=usage)
    if status == 404:
        return UnknownModel(f"The server has no model {request.model!r} {detail}.", usage=usage)
    if status == 413 or (status == 400 and _TOO_LONG.search(said)):
        return TooLong(f"The request is too long for {request.model} {detail}.", usage=usage)
    if status >= 500 or status in (408, 409):
        return Overloaded(
            f"The server could not run {request.model} {detail}.", usage=usage, retry_after=retry_after
        )
    if "content filter" in said.lower():
        return Refused(f"The server withheld the answer {detail}.", usage=usage)
    remedy = "Check the model and back end with `dreamhooks doctor`."
    return Unavailable(f"The server rejected the request {detail}.", remedy, usage=usage)


def check_stop_reason(reason: object, request: Request, usage: Usage) -> None:
    """Raises unless the model finished its answer. Reasons come in Anthropic's words or OpenAI's."""
    if reason in ("refusal", "content_filter"):
        raise Refused(f"{request.model} declined to answer.", usage=usage)
    if reason in ("max_tokens", "length"):
        problem = f"The answer was cut off at its limit of {request.max_output_tokens:,} tokens."
        raise Truncated(problem, usage=usage)
    if reason == "model_context_window_exceeded":
        raise TooLong(f"The request and its answer do not fit in {request.model}.", usage=usage)
    if reason == "schema_enforcement_failed":
        raise BadAnswer(f"The server rejected the answer of {request.model} for its form.", usage=usage)


def retry_after(header: Callable[[str], str | None]) -> float | None:
    """The seconds that a reply's headers ask us to wait. They may give a number or a date."""
    from email.utils import parsedate_to_datetime

    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", given := header(name) or ""):
            return float(given) / per_second
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - now())
    return None


def timed_out(timeout: float) -> TimedOut:
    return TimedOut(f"No answer came within {timeout:.0f} s.", usage=None)


def interrupted(*, usage: Usage | None) -> Unavailable:
    return Unavailable("The run was stopped.", "Run it again to go on.", usage=usage)
