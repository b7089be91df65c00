"""The Anthropic API, through its SDK. The SDK takes seconds to import, so only a call does."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dreamhooks._core.route import (
    ANTHROPIC_HOST,
    HEADERS,
    HELPER,
    KEY,
    NO_ACCOUNT,
    TOKEN,
    URL,
    Route,
    host_of,
)
from dreamhooks._models.client import API_KEY_PAYER
from dreamhooks._models.connection import Connection
from dreamhooks._models.failures import check_stop_reason, http_failure, quoted, retry_after, timed_out
from dreamhooks._models.in_flight import InFlight
from dreamhooks._models.options import BackendOptions
from dreamhooks._models.prices import ALIASES, dollars
from dreamhooks._models.protocol import (
    DISCOUNT,
    NO_USAGE,
    ModelError,
    NotLoggedIn,
    Overloaded,
    Reply,
    Request,
    Results,
    Unavailable,
    UnknownModel,
    Unreachable,
    Usage,
)

if TYPE_CHECKING:
    import anthropic
    from anthropic.types import Message, OutputConfigParam
    from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse, MessageBatchResult

RANK = 10

_ANTHROPIC_URL = f"https://{ANTHROPIC_HOST}"
_NETWORK_VARIABLE = re.compile(r"(all|https?|no)_proxy|ssl_cert_(file|dir)|anthropic_base_url", re.I)
_CONNECT_SECONDS = 10.0
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol")
_BATCH_CALL = Request("", "", {}, "the batch", 0, timeout=120)  # for messages about a call that asks no model
_CLOCKS_DIFFER_SECONDS = 3600
# Thinking comes out of max_tokens, so these are asked to keep it short. Older models reject the setting.
_TAKES_EFFORT = re.compile(r"claude-(opus-4-[5-9]|sonnet-4-[6-9]|[a-z]+-[5-9])\b")
_KEY_REMEDY = (
    "Set a valid key in ANTHROPIC_API_KEY, or use your Claude login: `dreamhooks dream --backend claude`."
)
_GIVEN_KEY_REMEDY = (
    "Replace the key in the plugin's options, or in the file that the api_key_file setting names."
)


def suits(options: BackendOptions) -> bool:
    if options.api_key:
        return True
    connection = options.connection
    if not connection.key or connection.route.source not in ("key", "login"):
        return False
    # A client that cannot say whether it is logged in may well be, so a stray key is left alone.
    # A key in the client's settings is left to the client, which also applies their proxy and certificates.
    state = options.login.state
    return state == "no client" or (state == "out" and connection.origins[KEY] == "environment")


def create(options: BackendOptions) -> ApiBackend:
    key = options.api_key or options.connection.key
    remedy = _GIVEN_KEY_REMEDY if options.api_key else _KEY_REMEDY
    if not key:
        raise NotLoggedIn("The api back end has no key.", remedy)
    if not (key.isascii() and key.isprintable()):
        raise NotLoggedIn("The API key has a line break or another character that no key has.", remedy)
    if options.api_key:
        url = options.api_url or _url_for_own_key(key, options.connection)
        is_clients = not options.api_url and options.connection.route.is_custom
        return ApiBackend(key, url, remedy, options.connection if is_clients else None, None)
    connection = options.connection
    url = connection.variables.get(URL, _ANTHROPIC_URL)
    route = connection.route_by_key
    if route.source != "key":  # the user asked for `api`, and the client would use something else
        route = Route("key", host_of(url), NO_ACCOUNT, host_of(url) != ANTHROPIC_HOST)
    return ApiBackend(key, url, remedy, connection, route)


def _url_for_own_key(key: str, connection: Connection) -> str:
    """The address that our own key is sent to.

    The user's general address will do. A project's, or one that has its own credential, is not this key's.
    """
    url, origins = connection.variables.get(URL, _ANTHROPIC_URL), connection.origins
    others = {connection.variables.get(name, key).strip() for name in (KEY, TOKEN)} - {key}
    is_taken = others or origins.get(URL) in ("project", "session", origins.get(HELPER, "nowhere"))
    if is_taken and host_of(url) != ANTHROPIC_HOST:
        raise Unavailable(
            f"{URL} names {host_of(url)}, which may not be where the key that you gave dreamhooks belongs.",
            f"Name its server: `dreamhooks config set api_url {_ANTHROPIC_URL}`, or the gateway's address.",
        )
    return url


class ApiBackend:
    name = "api"
    payer = API_KEY_PAYER
    is_local = False
    uses_plan = False

    def __init__(
        self, key: str, url: str, login_remedy: str, connection: Connection | None, route: Route | None
    ) -> None:
        """`connection` is the client's, if `url` is: its headers and its names for models hold only there."""
        self.host = host_of(url)
        self.route = route
        self._key = key
        self._url = url
        self._connection = connection
        self._login_remedy = login_remedy
        self.default_model = self.model_for("haiku")
        self._client: anthropic.Anthropic | None = None
        self._lock = threading.Lock()
        self._in_flight = InFlight()

    def complete(self, request: Request) -> Reply:
        self._connect()  # here, so that a slow import is not taken for a slow model
        return self._in_flight.run(self._send, request)

    def model_for(self, name: str) -> str:
        variables = self._connection.variables if self._connection and name in ALIASES else {}
        return variables.get(f"ANTHROPIC_DEFAULT_{name.upper()}_MODEL", ALIASES.get(name, name))

    def close(self) -> None:
        self._in_flight.close()
        if self._client:
            self._client.close()

    def submit(self, requests: Mapping[str, Request]) -> str:
        entries = [
            {"custom_id": key, "params": _parameters(request, self.model_for(request.model))}
            for key, request in requests.items()
        ]
        try:
            with self._calling(_BATCH_CALL) as client:
                return client.messages.batches.create(requests=entries).id  # type: ignore[arg-type]
        except UnknownModel:  # any 404
            remedy = "Turn them off with `dreamhooks config set batches false`."
            raise Unavailable("The server takes no Message Batches.", remedy) from None
        except Overloaded as error:
            error.usage = None  # a gateway may give up on a request that the API goes on to accept
            raise

    def collect(self, batch: str) -> Results | None:
        try:
            with self._calling(_BATCH_CALL) as client:
                state = client.messages.batches.retrieve(batch)
                if state.processing_status != "ended":
                    return None
                if state.archived_at or not state.results_url:
                    return {}
                lines = _downloaded(client.messages.batches.results(batch))
                return {line.custom_id: _batched(line.result) for line in lines}
        except UnknownModel:  # any 404: the batch was deleted, or belongs to another workspace
            return {}

    def recover(self, keys: Set[str], sent_at: float) -> Results | None:
        """The list shows only a batch's time and size. Its keys can be read once it has ended."""
        is_pending = False
        for batch in self._batches_around(sent_at):
            if sum(count for _, count in batch.request_counts if isinstance(count, int)) == len(keys):
                results = self.collect(batch.id)
                if results and results.keys() == keys:
                    return results
                is_pending |= results is None
        return None if is_pending else {}

    def _batches_around(self, instant: float) -> list[MessageBatch]:
        found = []
        with suppress(UnknownModel), self._calling(_BATCH_CALL) as client:  # a 404: it has no batches
            for batch in client.messages.batches.list(limit=100):  # newest first, page after page
                after = batch.created_at.timestamp() - instant
                if after < -_CLOCKS_DIFFER_SECONDS:
                    break
                if after < _CLOCKS_DIFFER_SECONDS:
                    found.append(batch)
        return found

    def _send(self, request: Request) -> Reply:
        with self._calling(request) as client:
            message = client.messages.create(**_parameters(request, self.model_for(request.model)))
            if not getattr(message, "usage", None):
                raise ValueError("no message")
        return _reply(message, replace(request, model=self.model_for(request.model)))

    def _connect(self) -> anthropic.Anthropic:
        with self._lock:
            if self._client is None:
                import anthropic

                # The SDK would add the environment's headers, which may be another host's credential.
                headers: dict[str, Any] = dict.fromkeys(_headers(os.environ), anthropic.omit)
                headers |= {"X-Api-Key": self._key}
                headers |= _headers(self._connection.variables) if self._connection else {}
                try:
                    # Its retries would resend after a limit error, and past the budget's count.
                    self._client = anthropic.Anthropic(
                        api_key=self._key,
                        base_url=self._url,
                        default_headers=headers,
                        # The SDK's own prints a traceback when it is dropped after a rejected setting.
                        http_client=anthropic.DefaultHttpxClient(),
                        max_retries=0,
                        open_telemetry=False,
                    )
                except Exception as error:  # the HTTP library has several kinds for a setting that it rejects
                    raise _unusable_setting(error) from None
            return self._client

    @contextmanager
    def _calling(self, request: Request) -> Iterator[anthropic.Anthropic]:
        """A client with the request's time, whose errors become ours."""
        import anthropic

        client = self._connect()
        try:
            yield client.with_options(timeout=anthropic.Timeout(request.timeout, connect=_CONNECT_SECONDS))
        except anthropic.APIStatusError as error:
            said, wait = str(error.api_message or error.message), retry_after(error.response.headers.get)
            raise http_failure(
                error.status_code, said, request, login_remedy=self._login_remedy, retry_after=wait
            ) from None
        except anthropic.APIConnectionError as error:
            cause = error.__cause__ or error
            never_sent = type(cause).__name__ in _NEVER_SENT
            if isinstance(error, anthropic.APITimeoutError) and not never_sent:
                raise timed_out(request.timeout) from None
            problem = f"The Anthropic API cannot be reached at {self.host} ({quoted(str(cause))})."
            raise Unreachable(problem, usage=NO_USAGE if never_sent else None) from None
        except ValueError:
            problem = f"What answers at {client.base_url.host} is not the Anthropic API."
            raise Unavailable(problem, "Check ANTHROPIC_BASE_URL and your proxy.") from None


def _headers(variables: Mapping[str, str]) -> dict[str, str]:
    lines = (line.partition(":") for line in variables.get(HEADERS, "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def _unusable_setting(error: Exception) -> Unavailable:
    """The error for a setting that prevents a connection. Nothing was sent, so nothing is charged."""
    names = [name for name, value in os.environ.items() if value and _NETWORK_VARIABLE.fullmatch(name)]
    return Unavailable(
        f"The api back end cannot connect with {' or '.join(sorted(names)) or 'its address'} as set"
        f" ({quoted(str(error).partition('. ')[0])}).",
        "Change that for dreamhooks, or go through Claude Code with `dreamhooks config set backend claude`.",
    )


def _parameters(request: Request, model: str) -> dict[str, Any]:
    import anthropic

    schema = anthropic.transform_schema(request.schema)
    config: OutputConfigParam = {"format": {"type": "json_schema", "schema": schema}}
    if _TAKES_EFFORT.search(model):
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
    tokens = ((counts.input_tokens or 0) + cached, counts.output_tokens or 0)
    usage = Usage(*tokens, share_of_price * dollars(request.model, *tokens))
    check_stop_reason(message.stop_reason, request, usage)
    return Reply(
        "".join(block.text for block in message.content if block.type == "text"), usage, request.model
    )


def _downloaded(lines: Iterable[MessageBatchIndividualResponse]) -> list[MessageBatchIndividualResponse]:
    try:
        return list(lines)
    except Exception as error:  # the SDK lets its HTTP library's own errors out of a stream
        raise Unreachable(f"The download of a Message Batch broke off ({quoted(str(error))}).") from None


def _batched(result: MessageBatchResult) -> Reply | ModelError:
    if result.type != "succeeded":  # errored, canceled or expired, none of which is billed
        return ModelError(f"A batched request {result.type}.")
    try:
        return _reply(result.message, replace(_BATCH_CALL, model=result.message.model), DISCOUNT)
    except ModelError as error:
        return error
