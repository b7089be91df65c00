"""A server of the user's own that speaks OpenAI-style chat completions: Ollama, llama.cpp and the like."""

from __future__ import annotations

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener
from urllib.request import Request as HttpRequest

from dreamhooks.core._tokens import estimate_tokens
from dreamhooks.models._failures import check_stop_reason, http_failure, quoted, seconds, timed_out
from dreamhooks.models._in_flight import InFlight
from dreamhooks.models._options import Options
from dreamhooks.models._protocol import Reply, Request, TooLong, Unavailable, UnknownModel, Unreachable, Usage

RANK = 5  # whoever sets up a server means their sessions to stay on it

_OLLAMA_URL = "http://127.0.0.1:11434"
_SMALLEST_CONTEXT = 16_384
_MAX_REPLY_BYTES = 8_000_000
_URL_REMEDY = "Start the server, or correct its address with `dreamhooks config set local.url URL`."
_MODEL_REMEDY = "Name one that the server has with `dreamhooks config set local.model NAME`."


def suits(options: Options) -> bool:
    return bool(options.local_url or options.local_model)


def create(options: Options) -> LocalBackend:
    if not options.local_model:
        raise Unavailable("No local model is configured.", _MODEL_REMEDY)
    return LocalBackend(_server_root(options.local_url or _OLLAMA_URL), options.local_model)


def _server_root(url: str) -> str:
    """People write the address with or without its scheme and the API's path."""
    root = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(root)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or "@" in root:
        raise Unavailable(f"local.url must look like {_OLLAMA_URL}.", _URL_REMEDY)
    return root.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")


class LocalBackend:
    name = "local"
    payer = "nobody (a local server)"

    def __init__(self, root: str, model: str) -> None:
        self.default_model = model
        self._root = root
        self._opener = build_opener(ProxyHandler({}))  # local material must not leave through a proxy
        self._in_flight = InFlight()
        self._is_ollama: bool | None = None
        self._context = _SMALLEST_CONTEXT

    def complete(self, request: Request) -> Reply:
        return self._in_flight.run(self._send, request)

    def close(self) -> None:
        self._in_flight.close()

    def _send(self, request: Request) -> Reply:
        try:
            if self._is_ollama is None:
                self._is_ollama = self._detect_ollama(request.timeout)
            return self._ask_ollama(request) if self._is_ollama else self._ask_chat_completions(request)
        except HTTPError as error:
            with error:
                said, wait = error.read(2000).decode(errors="replace"), seconds(error.headers["retry-after"])
            if error.code == 404:
                problem = f"{self._root} has no model {request.model!r} ({quoted(said)})."
                raise UnknownModel(problem, _MODEL_REMEDY) from None
            raise http_failure(
                error.code, said, request, login_remedy=_URL_REMEDY, retry_after=wait
            ) from None
        except TimeoutError:
            raise timed_out(request.timeout) from None
        except (OSError, HTTPException) as error:
            problem = f"{self._root} cannot be reached ({quoted(str(getattr(error, 'reason', error)))})."
            raise Unreachable(problem, _URL_REMEDY) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"What answers at {self._root} is not a chat server.", _URL_REMEDY) from None

    def _detect_ollama(self, timeout: float) -> bool:
        try:
            return set(self._exchange("/api/version", None, timeout)) == {"version"}
        except (HTTPError, ValueError, TypeError):
            return False

    def _ask_ollama(self, request: Request) -> Reply:
        """Only Ollama's own endpoint can size the context. Its OpenAI-style one cuts prompts in silence."""
        needed = estimate_tokens(_prompt(request)) * 5 // 4 + request.max_output_tokens
        # Each new size reloads the model, so the context only ever doubles.
        self._context = max(self._context, 1 << needed.bit_length())
        body = {
            "model": request.model,
            "messages": _messages(request),
            "format": request.schema,
            "options": {"num_ctx": self._context, "num_predict": request.max_output_tokens, "temperature": 0},
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }
        reply = self._exchange("/api/chat", body, request.timeout)
        text = reply["message"]["content"]
        usage = _usage(reply.get("prompt_eval_count"), reply.get("eval_count"), request, text)
        check_stop_reason(reply.get("done_reason") if reply.get("done") else "length", request, usage)
        return Reply(text, usage)

    def _ask_chat_completions(self, request: Request) -> Reply:
        schema = {"name": request.schema.get("title", "Answer"), "schema": request.schema}
        body = {
            "model": request.model,
            "messages": _messages(request),
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_tokens": request.max_output_tokens,
            "temperature": 0,
        }
        reply = self._exchange("/v1/chat/completions", body, request.timeout)
        choice, counts = reply["choices"][0], reply.get("usage") or {}
        text = choice["message"].get("content") or ""
        usage = _usage(counts.get("prompt_tokens"), counts.get("completion_tokens"), request, text)
        if usage.input_tokens < len(request.material.split()):  # a word is at least one token
            problem = f"The server read only {usage.input_tokens:,} tokens of the request and cut the rest."
            raise TooLong(problem, "Restart it with a larger context.", usage=usage)
        check_stop_reason(choice.get("finish_reason"), request, usage)
        return Reply(text, usage)

    def _exchange(self, path: str, body: dict[str, Any] | None, timeout: float) -> Any:
        data = json.dumps(body).encode() if body else None
        sent = HttpRequest(self._root + path, data, {"content-type": "application/json"})
        with self._opener.open(sent, timeout=timeout) as response:
            return json.loads(response.read(_MAX_REPLY_BYTES))


def _messages(request: Request) -> list[dict[str, str]]:
    # These servers enforce the schema without showing it, and its descriptions are part of the prompt.
    system = f"{request.instructions}\n\nAnswer in JSON that fits this schema:\n{json.dumps(request.schema)}"
    return [{"role": "system", "content": system}, {"role": "user", "content": request.material}]


def _prompt(request: Request) -> str:
    return "\n".join(message["content"] for message in _messages(request))


def _usage(tokens_in: int | None, tokens_out: int | None, request: Request, text: str) -> Usage:
    return Usage(tokens_in or estimate_tokens(_prompt(request)), tokens_out or estimate_tokens(text), 0.0)
