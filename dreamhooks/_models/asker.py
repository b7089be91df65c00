"""The one way to ask a model: redacted, metered, validated and on time."""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any, Generic

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.secrets.redact import without_secrets
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._models.failures import quoted
from dreamhooks._models.prices import dollars
from dreamhooks._models.protocol import (
    NO_USAGE,
    Backend,
    BadAnswer,
    Meter,
    ModelError,
    Overloaded,
    Refused,
    Reply,
    Request,
    Routed,
    T,
    TimedOut,
    Truncated,
    UnknownModel,
    Unreachable,
    Usage,
)
from dreamhooks._models.schema import list_fields, wire_schema

_FENCED = re.compile(r"```[a-zA-Z]*\s*(\{.*\})\s*```", re.S)


_RETRY_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 60.0
_LONGEST_CALL = 600.0
_SHORTEST_CALL = 0.5
_FRAMING_TOKENS = 1000  # what a client or server adds around our text
_MOST_ERRORS_SHOWN = 20

_REPAIR = """{material}

<rejected_answer>
{answer}
</rejected_answer>
That answer of yours failed these checks (list positions count from 0):
{errors}
Give the whole answer again. Keep the valid items as they are, and correct or leave out the others."""

# Sees each request with its worst case, and may answer it in the back end's place.
Intercept = Callable[[Request, Usage], str | None]


@dataclass(frozen=True)
class Reading(Generic[T]):
    answer: T | None  # without its invalid items; None if nothing can be used
    errors: list[str]
    items: int = 0


def read_answer(text: str, answer_type: type[T]) -> Reading[T]:
    data = _json_object(text)
    if data is None:
        return Reading(None, ["the answer is not a JSON object" if text.strip() else "the answer is empty"])
    lists = list_fields(answer_type)
    if missing := [name for name in lists if not isinstance(data.get(name), list)]:
        return Reading(None, [f"{name}: a list is required" for name in missing])
    errors: list[str] = []
    while True:
        try:
            answer = answer_type.model_validate_json(json.dumps(data))
        except ValidationError as invalid:
            if [error for error in invalid.errors() if _lower_choice(data, error)]:
                continue
            errors += map(_describe, invalid.errors())
            if not _drop_items(data, lists, invalid.errors()):
                return Reading(None, errors)
        else:
            items = sum(len(data[name]) for name in lists)
            # Dropping every item would pass a failure off as "nothing found".
            return Reading(answer if items or not errors else None, errors, items)


def _json_object(text: str) -> dict[str, Any] | None:
    # Local models think aloud or greet first. An object that more words follow may be only an example.
    after_thought = text.rpartition("</think>")[2]
    fenced = _FENCED.search(after_thought)
    for candidate in (text, fenced[1] if fenced else "", "{" + after_thought.partition("{")[2]):
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(candidate, strict=False), dict):
                # Half a surrogate pair would fail the whole answer.
                whole: dict[str, Any] = json.loads(
                    json.dumps(data, ensure_ascii=False).encode(errors="replace")
                )
                return whole
    return None


def _lower_choice(data: Any, error: ErrorDetails) -> bool:
    """Lowers the case of a choice, and returns whether it did.

    The API enforces a list of choices, but not their letter case. Ours are all in lower case.
    """
    given = error["input"]
    if error["type"] == "literal_error" and isinstance(given, str) and given != given.lower():
        with suppress(LookupError, TypeError):  # within a union, the place has steps that the data lacks
            *path, last = error["loc"]
            holder = reduce(getitem, path, data)
            if holder[last] == given:
                holder[last] = given.lower()
                return True
    return False


def _drop_items(data: dict[str, Any], lists: list[str], errors: list[ErrorDetails]) -> bool:
    bad: set[tuple[int | str, ...]] = {error["loc"][:2] for error in errors}
    for error in errors:
        match error:
            case {"type": "too_long", "loc": (str(name),), "ctx": {"max_length": int(most)}} if name in lists:
                bad.update((name, index) for index in range(most, len(data[name])))
    before = sum(len(data[name]) for name in lists)
    for name in lists:
        data[name] = [item for index, item in enumerate(data[name]) if (name, index) not in bad]
    return sum(len(data[name]) for name in lists) < before


def _describe(error: ErrorDetails) -> str:
    return f"{'.'.join(map(str, error['loc'])) or 'the answer'}: {error['msg']}"


class Asker:
    """Asks a model, and is safe to share between threads. `deadline` is on the clock of time.monotonic()."""

    def __init__(
        self,
        backend: Backend,
        meter: Meter,
        models: Sequence[str],
        deadline: float,
        intercept: Intercept | None = None,
    ) -> None:
        self.dropped: list[str] = []
        self.stopped: ModelError | None = None  # once set, no further request leaves
        self._backend = backend
        self._meter = meter
        self._models = [model for model in models if model] or [backend.default_model]
        self._given_up: set[str] = set()
        self._deadline = deadline
        self._intercept = intercept

    def ask(
        self, instructions: str, material: str, answer_type: type[T], *, max_output_tokens: int = 4096
    ) -> T:
        material = _sendable(material) if material.strip() else "(empty)"
        request = Request(instructions, material, wire_schema(answer_type), "", max_output_tokens, 0)
        text = self._complete(request)
        reading = read_answer(text, answer_type)
        if reading.errors:
            reading = self._repair(request, text, reading, answer_type)
        if reading.answer is None:
            errors = quoted("; ".join(reading.errors))
            raise BadAnswer(f"The model's answer was unusable twice ({errors}).")
        self.dropped.extend(f"{answer_type.__name__}.{quoted(error)}" for error in reading.errors)
        return reading.answer

    def _repair(self, request: Request, text: str, first: Reading[T], answer_type: type[T]) -> Reading[T]:
        """Asks once more, and returns whichever answer has more to offer."""
        errors = "\n".join(f"- {error}" for error in first.errors[:_MOST_ERRORS_SHOWN])
        material = _REPAIR.format(material=request.material, answer=_sendable(text), errors=_sendable(errors))
        try:
            second = read_answer(self._complete(replace(request, material=material)), answer_type)
        except DreamhooksError:
            if first.answer is None:
                raise
            return first
        return max(second, first, key=lambda reading: (reading.answer is not None, reading.items))

    def _complete(self, request: Request) -> str:
        try:
            for model in self._models[:-1]:
                if model not in self._given_up:
                    try:
                        return self._send_with_retries(replace(request, model=model))
                    except (UnknownModel, Overloaded):
                        self._given_up.add(model)
            return self._send_with_retries(replace(request, model=self._models[-1]))
        except ModelError as error:
            if error.stops_run:
                self.stopped = error
            raise

    def _send_with_retries(self, request: Request) -> str:
        for usual_pause in _RETRY_PAUSES:
            try:
                return self._send(request)
            except (Overloaded, Unreachable) as error:
                pause = max(usual_pause, error.retry_after or 0)
                if self.stopped or pause > min(_LONGEST_PAUSE, self._time_left() - _SHORTEST_CALL):
                    raise
            time.sleep(pause)
        return self._send(request)

    def _send(self, request: Request) -> str:
        if self.stopped:
            raise self.stopped
        if self._time_left() < _SHORTEST_CALL:
            raise TimedOut("The run's time is up.")
        usage: Usage | None = None
        model = self._real_model(request.model)
        worst = self._worst_case(request, model)
        if self._intercept and (answer := self._intercept(request, worst)):
            return answer
        receipt = self._meter.reserve(worst.tokens, worst.dollars)
        try:
            timeout = max(0.0, min(self._time_left(), _LONGEST_CALL))
            reply = self._backend.complete(replace(request, timeout=timeout))
            model = reply.model or model
            usage = reply.usage if self._backend.is_local else plausible_usage(request, reply, model)
            return reply.text
        except ModelError as error:
            is_unreported = isinstance(error, Truncated | Refused) and error.usage == NO_USAGE
            usage = None if is_unreported else error.usage
            raise
        finally:
            self._meter.settle(receipt, model, usage or worst)

    def _real_model(self, name: str) -> str:
        return self._backend.model_for(name) if isinstance(self._backend, Routed) else name

    def _worst_case(self, request: Request, model: str) -> Usage:
        tokens = (_input_tokens(request), request.max_output_tokens)
        return Usage(*tokens, 0.0 if self._backend.is_local else dollars(model, *tokens))

    def _time_left(self) -> float:
        return self._deadline - time.monotonic()


def plausible_usage(request: Request, reply: Reply, model: str) -> Usage:
    """What the server reported, with our estimate in place of a count that is under a third of it."""
    reported = reply.usage
    text_in, text_out = _input_tokens(request) - _FRAMING_TOKENS, estimate_tokens(reply.text)
    tokens_in = reported.input_tokens if reported.input_tokens * 3 >= text_in else _input_tokens(request)
    tokens_out = reported.output_tokens if reported.output_tokens * 3 >= text_out else text_out
    if (tokens_in, tokens_out) == (reported.input_tokens, reported.output_tokens):
        return reported
    return Usage(tokens_in, tokens_out, max(reported.dollars, dollars(model, tokens_in, tokens_out)))


def _input_tokens(request: Request) -> int:
    parts = (request.instructions, request.material, json.dumps(request.schema))
    return sum(map(estimate_tokens, parts)) + _FRAMING_TOKENS


def _sendable(text: str) -> str:
    # Transcripts can hold half a surrogate pair, which no server accepts.
    return without_secrets(text.encode(errors="replace").decode())
