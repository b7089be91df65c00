"""PostToolUseFailure: the fix, if this error was solved before."""

from dreamhooks._hooks import after_tool
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._recall.session.at_failure import recall_for_failure


def handle(event: Event) -> dict[str, object] | None:
    after_tool.handle(event, failed=True)
    session, error, arguments = event.text("session_id"), event.text("error"), event.fields.get("tool_input")
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if not (session and error and isinstance(command, str)) or event.fields.get("is_interrupt"):
        return None
    fix = recall_for_failure(event.project(), session, event.text("agent_id"), command, error)
    return added_context("PostToolUseFailure", fix)
