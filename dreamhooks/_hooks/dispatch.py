"""The way into every hook. Whatever happens here, the user's session goes on."""

import sys

from dreamhooks._core.fastjson import dump_object, parse_object
from dreamhooks._hooks.event import Event

MAX_INPUT_BYTES = 16_000_000
_MODULES = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "tool_failure",
    "SubagentStart": "subagent_start",
    "Stop": "stop",
    "PreCompact": "stop",
    "SessionEnd": "stop",
}


def main(event_name: str) -> None:
    if event_name not in _MODULES and event_name != "codex":
        return
    try:
        fields = parse_object(sys.stdin.buffer.read(MAX_INPUT_BYTES))
        if event_name == "codex":
            from dreamhooks._hooks.codex import handle

            output = handle(fields) if fields else None
        else:
            output = answer(event_name, Event(fields)) if fields else None
        if output:
            sys.stdout.write(dump_object(output))
            sys.stdout.flush()
    except (OSError, UnicodeEncodeError):  # the second is a path that no file can have
        pass  # a full or read-only disk cannot take a log either, and the sweep finds unqueued sessions
    except Exception as error:
        from dreamhooks._core.bug_log import log_bug

        log_bug(f"{event_name} hook", error)


def answer(event_name: str, event: Event) -> dict[str, object] | None:
    if event_name not in _MODULES:
        return None
    if event.project().is_off:
        _keep_out(event_name, event.text("session_id"))
        return None
    module = __import__(f"dreamhooks._hooks.{_MODULES[event_name]}", fromlist=["handle"])
    if not (output := module.handle(event)):
        return None
    from dreamhooks._hooks.shown import with_deliveries_shown

    return with_deliveries_shown(event, output)


def _keep_out(event_name: str, session: str) -> None:
    """Marks a session in which something is said while dreamhooks is off, so that it is never mined."""
    if session and event_name in ("UserPromptSubmit", "Stop"):
        from dreamhooks._store.kept_out import keep_out

        keep_out(session, durable=False)
