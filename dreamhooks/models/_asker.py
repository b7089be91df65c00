"""The one way to ask a model: redacted, metered, validated and on time."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._tokens import estimate_tokens
from dreamhooks.core.secrets._redact import without_secrets
from dreamhooks.models._answers import Reading, read_answer
from dreamhooks.models._failures import quoted
from dreamhooks.models._prices import dollars
from dreamhooks.models._protocol import (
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
from dreamhooks.models._schema import wire_schema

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


class Asker:
    """Safe to share between threads. `deadline` is on the clock of time.monotonic()."""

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
        """Ask once more, and return whichever answer has more to offer."""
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
