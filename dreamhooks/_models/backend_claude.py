"""The user's own Claude Code, headless, held to one model request per call."""

from __future__ import annotations

import json
from contextlib import suppress
from subprocess import CompletedProcess
from typing import Any

from dreamhooks._core.clock import now
from dreamhooks._core.route import KEY
from dreamhooks._models.children import Children
from dreamhooks._models.client import (
    API_KEY_PAYER,
    PLAN_PAYER,
    child_environment,
    empty_folder,
    settings_flags,
)
from dreamhooks._models.client_program import find_client
from dreamhooks._models.connection import Connection, connection_in
from dreamhooks._models.failures import check_stop_reason, http_failure, quoted
from dreamhooks._models.options import BackendOptions
from dreamhooks._models.protocol import (
    NO_USAGE,
    ModelError,
    NotLoggedIn,
    Reply,
    Request,
    TooLong,
    Unavailable,
    UnknownModel,
    Unreachable,
    Usage,
)

RANK = 20

_FLAGS = (
    "--print",
    "--safe-mode",  # no hooks, plugins or CLAUDE.md; unlike --bare, it keeps the login
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--effort=low",
    "--permission-mode=dontAsk",  # plan mode would switch to a dearer model
    # Left alone, the client asks again after a cut-off, a refusal or a bad answer, past what the budget
    # reserved. It checks its own budget after each request, so a tiny one allows exactly the first.
    "--max-turns=1",
    "--max-budget-usd=0.0000001",
    # The stream holds the answer even when the client stops early or finds one of its items invalid.
    "--output-format=stream-json",
    "--verbose",
)
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or any @path in a transcript is read from disk and sent
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_PROMPT_CACHING": "1",  # a cache write costs extra, and material is sent once
    "MAX_THINKING_TOKENS": "0",  # an older model's thinking may take all the output
}
_LIMITS = ("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_MAX_RETRIES")
_PLANNED_STOPS = ("error_max_budget_usd", "error_max_turns", "error_max_structured_output_retries")
_TOKENS_IN = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_LOGIN_REMEDY = "Log in to Claude Code with /login, or choose another back end with `--backend`."
_UPDATE_REMEDY = "Update Claude Code with `claude update`, then run `dreamhooks doctor`."

Event = dict[str, Any]


def suits(options: BackendOptions) -> bool:
    return options.login.state == "in" or (options.login.state == "out" and bool(options.connection.key))


def create(options: BackendOptions) -> ClaudeBackend:
    login = options.login
    if login.state == "no client":
        remedy = "Install Claude Code and put `claude` on PATH, or choose another back end with `--backend`."
        raise Unavailable("The `claude` program was not found.", remedy)
    connection = options.connection
    if login.state != "out" and connection.route.source != "key":
        return ClaudeBackend(connection, login.payer, key="")
    if not connection.key:
        raise NotLoggedIn("Claude Code is not logged in.", _LOGIN_REMEDY)
    return ClaudeBackend(connection, f"{API_KEY_PAYER} ({KEY})", key=connection.key)


class ClaudeBackend:
    name = "claude"
    default_model = "haiku"  # the client knows what each provider calls it
    is_local = False

    def __init__(self, connection: Connection, payer: str, *, key: str) -> None:
        self.payer = payer
        self.route = connection.route_by_key if key else connection.route
        self.host = connection.route.host
        self.uses_plan = payer == PLAN_PAYER or (
            not key and "CLAUDE_CODE_OAUTH_TOKEN" in connection.variables
        )
        self._connection = connection
        self._client = find_client()
        self._login = {KEY: key} if key else {}
        self._children = Children()

    def complete(self, request: Request) -> Reply:
        command = [
            *self._client,
            *_FLAGS,
            f"--model={request.model}",
            f"--system-prompt={request.instructions}",
            f"--json-schema={json.dumps(request.schema)}",
        ]
        limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_output_tokens)}
        self._require_same_login()
        self._require_leave(request.model, _ENVIRONMENT | limit)
        env = child_environment(self._connection) | _ENVIRONMENT | limit | self._login
        # A leading /clear runs as a command, even with --disable-slash-commands.
        prompt = (
            f"Material:\n{request.material}" if request.material.lstrip()[:1] == "/" else request.material
        )
        try:
            with settings_flags(self._connection, env) as flags:
                done = self._children.run(
                    command + flags, stdin=prompt, env=env, cwd=empty_folder(), timeout=request.timeout
                )
        except OSError as error:
            raise Unavailable(
                f"Claude Code could not be started ({error}).", "Run `dreamhooks doctor`."
            ) from None
        return _reply(done, request)

    def model_for(self, name: str) -> str:
        return self._connection.model_for(name)

    def close(self) -> None:
        self._children.close()

    def _require_same_login(self) -> None:
        """Raises if the login has changed.

        Each call logs in anew, and a run can outlast the account that it was checked for.
        """
        if connection_in(self._connection.folder).route.line != self._connection.route.line:
            raise NotLoggedIn(
                "Claude Code's login changed during this run.", "Check it with /login, then dream again."
            )

    def _require_leave(self, model: str, limits: dict[str, str]) -> None:
        """Raises if managed settings forbid the call's limits.

        Managed settings outrank ours, and could raise a call past what the budget reserves.
        """
        managed = self._connection.managed
        for name in (*_LIMITS, "CLAUDE_CODE_EXTRA_BODY"):
            forced = managed.get("env", {}).get(name)
            if forced and not (name in limits and forced.isdigit() and int(forced) <= int(limits[name])):
                problem = f"Claude Code's managed settings set {name}, so a call could pass the budget."
                raise Unavailable(
                    problem, "Ask your administrator, or choose another back end with `--backend`."
                )
        allowed = managed.get("availableModels")
        real = self.model_for(model)
        if isinstance(allowed, list) and not any(str(each) in real or model == each for each in allowed):
            raise UnknownModel(f"Claude Code's managed settings do not allow {model}.")


def _reply(done: CompletedProcess[str], request: Request) -> Reply:
    events = _events(done.stdout)
    result = next((event for event in events if event.get("type") == "result"), None)
    if result is None:
        raise _crash(done, started=bool(events))
    usage = _usage(result)
    # When the client stops itself in the middle of a tool call, it gives no reason.
    used_up = not result.get("stop_reason") and usage.output_tokens >= request.max_output_tokens
    check_stop_reason("max_tokens" if used_up else result.get("stop_reason"), request, usage)
    if result.get("is_error") and result.get("subtype") not in _PLANNED_STOPS:
        raise _failure(result, events, request, usage)
    return Reply(_answer(result, events), usage, next(iter(result.get("modelUsage") or {}), ""))


def _events(output: str) -> list[Event]:
    events = []
    for line in output.split("\n"):  # splitlines() would also break at U+2028 inside a string
        if line.startswith("{"):
            with suppress(ValueError):
                events.append(json.loads(line))
    return events


def _usage(result: Event) -> Usage:
    # The result's own "usage" is zero whenever the client stops itself.
    models = list((result.get("modelUsage") or {}).values())
    return Usage(
        sum(model.get(kind, 0) for model in models for kind in _TOKENS_IN),
        sum(model.get("outputTokens", 0) for model in models),
        result.get("total_cost_usd") or 0.0,
    )


def _answer(result: Event, events: list[Event]) -> str:
    if result.get("structured_output") is not None:
        return json.dumps(result["structured_output"], ensure_ascii=False)
    blocks = [block for e in events if e.get("type") == "assistant" for block in e["message"]["content"]]
    for block in blocks:
        if block.get("name") == "StructuredOutput":
            return json.dumps(block.get("input"), ensure_ascii=False)
    return "".join(block.get("text", "") for block in blocks)


def _failure(result: Event, events: list[Event], request: Request, usage: Usage) -> ModelError:
    said = str(result.get("result") or result.get("errors") or result.get("subtype"))
    kinds = {event.get("error") for event in events if event.get("type") == "assistant"}
    if "max_output_tokens" in kinds:
        check_stop_reason("max_tokens", request, usage)
    if result.get("terminal_reason") in ("prompt_too_long", "blocking_limit"):
        return TooLong(f"The request is too long for {request.model}.", usage=usage)
    status = result.get("api_error_status") or (429 if kinds & {"rate_limit", "billing_error"} else 0)
    if status:
        wait = _seconds_to_reset(events)
        return http_failure(status, said, request, login_remedy=_LOGIN_REMEDY, retry_after=wait, usage=usage)
    if "authentication_failed" in kinds or "not logged in" in said.lower():
        return NotLoggedIn(f"Claude Code is not logged in ({quoted(said)}).", _LOGIN_REMEDY, usage=usage)
    return Unreachable(f"Claude Code got no answer ({quoted(said)}).", usage=usage)


def _seconds_to_reset(events: list[Event]) -> float | None:
    for event in events:
        match event.get("rate_limit_info"):
            case {"status": "rejected", "resetsAt": int(reset) | float(reset)}:
                return max(0.0, reset - now())
    return None


def _crash(done: CompletedProcess[str], *, started: bool) -> ModelError:
    """The client ended without a result. Its output, once it has started, may quote the material."""
    said = done.stderr.strip() or ("" if started else done.stdout)
    if "not logged in" in said.lower():
        return NotLoggedIn("Claude Code is not logged in.", _LOGIN_REMEDY)
    if "unknown option" in said:
        return Unavailable(f"This Claude Code is too old ({quoted(said)}).", _UPDATE_REMEDY)
    problem = f"Claude Code ended with status {done.returncode} and no result ({quoted(said)})."
    return Unavailable(problem, _UPDATE_REMEDY, usage=None if started else NO_USAGE)
