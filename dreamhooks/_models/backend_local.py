"""A server of the user's own that speaks OpenAI-style chat completions: Ollama, llama.cpp and the like."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._models.failures import check_stop_reason
from dreamhooks._models.in_flight import InFlight
from dreamhooks._models.options import BackendOptions
from dreamhooks._models.protocol import Reply, Request, TooLong, Truncated, Unavailable, UnknownModel, Usage

if TYPE_CHECKING:
    from dreamhooks._models.local_server import LocalServer

RANK = 5  # whoever sets up a server means their sessions to stay on it

_SMALLEST_CONTEXT = 16_384
_CLOUD_TAG = re.compile(r":([^:/]*-)?cloud$", re.I)
_ALWAYS_THINKING = ("gptoss", "gpt-oss")  # families that take a level, and ignore false
_MODEL_REMEDY = "Name one that the server has with `dreamhooks config set local.model NAME`."
_OVERRIDE_REMEDY = "A `model` or `fallback_models` setting asked for it in place of local.model. Change that."
_CONTEXT_REMEDY = "Give the server a larger context, or a model that can take one."


def suits(options: BackendOptions) -> bool:
    return bool(options.local_url or options.local_model)


def create(options: BackendOptions) -> LocalBackend:
    from dreamhooks._models.local_server import OLLAMA_URL, LocalServer  # `status` cannot afford urllib

    if not options.local_model:
        raise Unavailable("No local model is configured.", _MODEL_REMEDY)
    return LocalBackend(LocalServer(options.local_url or OLLAMA_URL), options.local_model)


class LocalBackend:
    name = "local"
    payer = "nobody (a local server)"
    is_local = True

    def __init__(self, server: LocalServer, model: str) -> None:
        self.default_model = model
        self._server = server
        self._in_flight = InFlight()
        self._is_ollama: bool | None = None
        self._families: dict[str, str] = {}
        self._context = _SMALLEST_CONTEXT

    def complete(self, request: Request) -> Reply:
        try:
            return self._in_flight.run(self._send, request)
        except UnknownModel as error:
            remedy = _MODEL_REMEDY if request.model == self.default_model else _OVERRIDE_REMEDY
            raise UnknownModel(error.problem, remedy) from None
        except TooLong as error:
            raise TooLong(error.problem, _CONTEXT_REMEDY, usage=error.usage) from None

    def close(self) -> None:
        self._in_flight.close()

    def _send(self, request: Request) -> Reply:
        with self._server.explaining(request):
            if self._is_ollama is None:
                self._is_ollama = self._server.is_ollama(request.timeout)
            return self._ask_ollama(request) if self._is_ollama else self._ask_chat_completions(request)

    def _ask_ollama(self, request: Request) -> Reply:
        """Ollama's reply.

        Only Ollama's own endpoint can size the context. Its OpenAI-style one cuts prompts in silence.
        """
        needed = _prompt_tokens(request) * 5 // 4 + request.max_output_tokens
        # Each new size reloads the model, so the context only ever doubles.
        self._context = max(self._context, 1 << needed.bit_length())
        body = {
            "model": request.model,
            "messages": _messages(request),
            "format": request.schema,
            "options": {"num_ctx": self._context, "num_predict": request.max_output_tokens, "temperature": 0},
            "think": "low" if self._family_if_local(request) in _ALWAYS_THINKING else False,
            **dict.fromkeys(("stream", "truncate", "shift"), False),
        }
        reply = self._server.exchange("/api/chat", body, request.timeout)
        text = reply["message"]["content"]
        if not reply.get("done"):
            problem = (
                f"Ollama broke off the answer of {request.model}, as it does when a model repeats itself."
            )
            raise Truncated(problem, usage=_usage(request, text, None, None))
        usage = _usage(request, text, reply.get("prompt_eval_count"), reply.get("eval_count"))
        reason = reply.get("done_reason")
        if reason == "length" and usage.output_tokens < request.max_output_tokens - 1:
            reason = "model_context_window_exceeded"  # num_ctx is held to what the model was trained for
        return _whole_reply(request, text, usage, reason)

    def _family_if_local(self, request: Request) -> str:
        """The model's family, if it runs on this machine.

        Ollama passes a request for a cloud model on to its own servers.
        """
        model = request.model
        if model not in self._families and not _CLOUD_TAG.search(model):
            shown = self._server.exchange("/api/show", {"model": model}, request.timeout)
            if not shown.get("remote_host"):
                self._families[model] = shown.get("details", {}).get("family", "")
        if model not in self._families:
            raise UnknownModel(f"{model} runs in Ollama's cloud, so nothing was sent to it.")
        return self._families[model]

    def _ask_chat_completions(self, request: Request) -> Reply:
        schema = {"name": request.schema.get("title", "Answer"), "schema": request.schema}
        body: dict[str, Any] = {
            "model": request.model,
            "messages": _messages(request),
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_tokens": request.max_output_tokens,
            "temperature": 0,
        }
        reply = self._server.exchange("/v1/chat/completions", body, request.timeout)
        choice, counts = reply["choices"][0], reply.get("usage") or {}
        text = choice["message"].get("content") or ""
        usage = _usage(request, text, counts.get("prompt_tokens"), counts.get("completion_tokens"))
        return _whole_reply(request, text, usage, choice.get("finish_reason"))


def _whole_reply(request: Request, text: str, usage: Usage, stop_reason: object) -> Reply:
    if usage.input_tokens < len(request.material.split()):  # a word is at least one token
        problem = f"The server read only {usage.input_tokens:,} tokens of the request and cut the rest."
        raise TooLong(problem, usage=usage)
    check_stop_reason(stop_reason, request, usage)
    return Reply(text, usage)


def _messages(request: Request) -> list[dict[str, str]]:
    # These servers enforce the schema without showing it, and its descriptions are part of the prompt.
    system = f"{request.instructions}\n\nAnswer in JSON that fits this schema:\n{json.dumps(request.schema)}"
    return [{"role": "system", "content": system}, {"role": "user", "content": request.material}]


def _prompt_tokens(request: Request) -> int:
    return sum(estimate_tokens(message["content"]) for message in _messages(request))


def _usage(request: Request, text: str, tokens_in: int | None, tokens_out: int | None) -> Usage:
    return Usage(tokens_in or _prompt_tokens(request), tokens_out or estimate_tokens(text), 0.0)
