"""The Anthropic API, through its SDK. The SDK takes seconds to import, so only a call does."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from dreamhooks.models._client import API_KEY_PAYER
from dreamhooks.models._failures import check_stop_reason, http_failure, quoted, seconds, timed_out
from dreamhooks.models._in_flight import InFlight
from dreamhooks.models._options import Options
from dreamhooks.models._prices import ALIASES, DEFAULT_MODEL, dollars
from dreamhooks.models._protocol import NO_USAGE, NotLoggedIn, Reply, Request, Unavailable, Unreachable, Usage

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import Message, OutputConfigParam

RANK = 10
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

    def _send(self, request: Request) -> Reply:
        model = ALIASES.get(request.model, request.model)
        message = self._create_message(request, model)
        counts = message.usage
        cached = (counts.cache_read_input_tokens or 0) + (counts.cache_creation_input_tokens or 0)
        tokens = (counts.input_tokens + cached, counts.output_tokens)
        usage = Usage(*tokens, dollars(model, *tokens))
        check_stop_reason(message.stop_reason, request, usage)
        return Reply("".join(block.text for block in message.content if block.type == "text"), usage)

    def _create_message(self, request: Request, model: str) -> Message:
        import anthropic

        schema = anthropic.transform_schema(request.schema)
        config: OutputConfigParam = {"format": {"type": "json_schema", "schema": schema}}
        if model == DEFAULT_MODEL:  # thinking comes out of max_tokens; older models reject the setting
            config["effort"] = "low"
        client = self._connect()
        try:
            message = client.messages.create(
                model=model,
                max_tokens=request.max_output_tokens,
                system=request.instructions,
                messages=[{"role": "user", "content": request.material}],
                output_config=config,
                timeout=request.timeout,
            )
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
            message = None
        if message is None or not getattr(message, "usage", None):
            problem = f"What answers at {client.base_url.host} is not the Anthropic API."
            raise Unavailable(problem, "Check ANTHROPIC_BASE_URL and your proxy.")
        return message


def _said(error: anthropic.APIStatusError) -> str:
    match error.body:
        case {"error": {"message": str(said)}}:
            return said
    return error.message
