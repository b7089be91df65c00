"""The Anthropic API, through its SDK. The SDK takes seconds to import, so only a call does."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dreamhooks.models._batches import DISCOUNT
from dreamhooks.models._client import API_KEY_PAYER
from dreamhooks.models._failures import check_stop_reason, http_failure, quoted, seconds, timed_out
from dreamhooks.models._in_flight import InFlight
from dreamhooks.models._options import Options
from dreamhooks.models._prices import ALIASES, DEFAULT_MODEL, dollars
from dreamhooks.models._protocol import (
    NO_USAGE,
    ModelError,
    NotLoggedIn,
    Reply,
    Request,
    Unavailable,
    UnknownModel,
    Unreachable,
    Usage,
)

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import Message, OutputConfigParam
    from anthropic.types.messages import MessageBatchIndividualResponse, MessageBatchResult

RANK = 10
_BATCH_CALL = Request("", "", {}, "", 0, timeout=120)  # for messages about a call that asks no model
_KEY_REMEDY = (
    "Set a valid key in ANTHROPIC_API_KEY, or use your Claude login: `dreamhooks dream --backend claude`."
)
_GIVEN_KEY_REMEDY = (
    "Replace the key in the plugin's options, or in the file that the api_key_file setting names."
)


def suits(options: Options) -> bool:
    # A client that cannot say whether it is logged in may well be, so a stray key is left alone.
    return bool(options.api_key or (options.stray_key and options.login.state in ("out", "no client")))


def create(options: Options) -> ApiBackend:
    key = options.api_key or options.stray_key
    remedy = _GIVEN_KEY_REMEDY if options.api_key else _KEY_REMEDY
    if not key:
        raise NotLoggedIn("The api back end has no key.", remedy)
    if not (key.isascii() and key.isprintable()):
        raise NotLoggedIn("The API key has a line break or another character that no key has.", remedy)
    return ApiBackend(key, remedy)


class ApiBackend:
    name = "api"
    payer = API_KEY_PAYER
    default_model = DEFAULT_MODEL

    def __init__(self, key: str, login_remedy: str) -> None:
        self._key = key
        self._login_remedy = login_remedy
        self._client: anthropic.Anthropic | None = None
        self._lock = threading.Lock()
        self._in_flight = InFlight()

    def complete(self, request: Request) -> Reply:
        self._connect()  # here, so that a slow import is not taken for a slow model
        return self._in_flight.run(self._send, request)

    def close(self) -> None:
        self._in_flight.close()
        if self._client:
            self._client.close()

    def _connect(self) -> anthropic.Anthropic:
        with self._lock:
            if self._client is None:
                import anthropic

                # The SDK's retries would resend after a limit error, and past the budget's count.
                self._client = anthropic.Anthropic(api_key=self._key, max_retries=0, open_telemetry=False)
            return self._client

    def submit(self, requests: Mapping[str, Request]) -> str:
        entries = [{"custom_id": key, "params": _parameters(request)} for key, request in requests.items()]
        with self._explaining(next(iter(requests.values()))):
            return self._connect().messages.batches.create(requests=entries, timeout=_BATCH_CALL.timeout).id  # type: ignore[arg-type]

    def collect(self, batch: str) -> dict[str, Reply | ModelError] | None:
        batches = self._connect().messages.batches
        try:
            with self._explaining(_BATCH_CALL):
                if batches.retrieve(batch, timeout=_BATCH_CALL.timeout).processing_status != "ended":
                    return None
                lines = _downloaded(batches.results(batch, timeout=_BATCH_CALL.timeout))
                return {line.custom_id: _batched(line.result) for line in lines}
        except UnknownModel:  # a 404: the batch has expired, or belongs to another key
            return {}

    def _send(self, request: Request) -> Reply:
        client = self._connect()
        with self._explaining(request):
            message = client.messages.create(**_parameters(request), timeout=request.timeout)
            if not getattr(message, "usage", None):
                raise ValueError("no message")
        return _reply(message, request)

    @contextmanager
    def _explaining(self, request: Request) -> Iterator[None]:
        import anthropic

        try:
            yield
        except anthropic.APIStatusError as error:
            wait = seconds(error.response.headers.get("retry-after"))
            raise http_failure(
                error.status_code, _said(error), request, login_remedy=self._login_remedy, retry_after=wait
            ) from None
        except anthropic.APITimeoutError:
            raise timed_out(request.timeout) from None
        except anthropic.APIConnectionError as error:
            cause = error.__cause__ or error
            never_sent = type(cause).__name__ in ("ConnectError", "ProxyError", "UnsupportedProtocol")
            problem = f"The Anthropic API cannot be reached ({quoted(str(cause))})."
            raise Unreachable(problem, usage=NO_USAGE if never_sent else None) from None
        except ValueError:
            problem = f"What answers at {self._connect().base_url.host} is not the Anthropic API."
            raise Unavailable(problem, "Check ANTHROPIC_BASE_URL and your proxy.") from None


def _parameters(request: Request) -> dict[str, Any]:
    import anthropic

    model = ALIASES.get(request.model, request.model)
    schema = anthropic.transform_schema(request.schema)
    config: OutputConfigParam = {"format": {"type": "json_schema", "schema": schema}}
    if model == DEFAULT_MODEL:  # thinking comes out of max_tokens; older models reject the setting
        config["effort"] = "low"
    return {
        "model": model,
        "max_tokens": request.max_output_tokens,
        "system": request.instructions,
        "messages": [{"role": "user", "content": request.material}],
        "output_config": config,
    }


def _reply(message: Message, request: Request, share_of_price: float = 1.0) -> Reply:
    counts = message.usage
    cached = (counts.cache_read_input_tokens or 0) + (counts.cache_creation_input_tokens or 0)
    tokens = (counts.input_tokens + cached, counts.output_tokens)
    usage = Usage(*tokens, share_of_price * dollars(request.model or message.model, *tokens))
    check_stop_reason(message.stop_reason, request, usage)
    return Reply("".join(block.text for block in message.content if block.type == "text"), usage)


def _downloaded(lines: Iterable[MessageBatchIndividualResponse]) -> list[MessageBatchIndividualResponse]:
    try:
        return list(lines)
    except Exception as error:  # the SDK lets its HTTP library's own errors out of a stream
        raise Unreachable(f"The download of a Message Batch broke off ({quoted(str(error))}).") from None


def _batched(result: MessageBatchResult) -> Reply | ModelError:
    if result.type != "succeeded":
        return ModelError(f"A batched request {result.type}.")
    try:
        return _reply(result.message, _BATCH_CALL, DISCOUNT)
    except ModelError as error:
        return error


def _said(error: anthropic.APIStatusError) -> str:
    match error.body:
        case {"error": {"message": str(said)}}:
            return said
    return error.message
