"""PostToolUse: note for the guards what has happened. A call that was refused never comes here."""

from dreamhooks._hooks.event import Event
from dreamhooks._hooks.watches import watches_over


def handle(event: Event, *, failed: bool = False) -> None:
    arguments, cwd = event.fields.get("tool_input"), event.text("cwd") or event.project().root
    if isinstance(arguments, dict) and event.text("session_id"):
        for watch in watches_over(event, arguments, cwd):
            watch.after_tool(event.text("tool_name"), arguments, cwd, failed=failed)
