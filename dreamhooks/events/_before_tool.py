"""PreToolUse: the guards, then the file's gotchas. The only tools that it ever allows are our read-only ones."""

import os

from dreamhooks.events._event import Event, added_context
from dreamhooks.recall.guards._checking import check_guards


def handle(event: Event) -> dict[str, object] | None:
    tool, arguments = event.text("tool_name"), event.fields.get("tool_input")
    if tool.startswith("mcp__"):
        from dreamhooks.events import _allow_tool

        return _allow_tool.handle(event)
    if not isinstance(arguments, dict):
        return None
    project = event.project()
    session, agent, cwd = event.text("session_id"), event.text("agent_id"), event.text("cwd") or project.root
    if caught := check_guards(project, tool, arguments, cwd):
        from dreamhooks.store._deliveries import record_delivery

        decision, reason, memory = caught
        try:
            record_delivery(project, session, "guard", memory, len(reason), f"{decision} {tool}", agent)
        except OSError:
            pass  # the guard matters more
        verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
    file = arguments.get("file_path") or arguments.get("notebook_path")
    if not (session and isinstance(file, str)):
        return None
    from dreamhooks.recall.session._at_file import recall_for_file

    return added_context("PreToolUse", recall_for_file(project, session, agent, os.path.join(cwd, file)))
