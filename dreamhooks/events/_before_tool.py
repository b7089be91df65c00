"""PreToolUse: the guards, then the file's gotchas. The only tools that it ever allows are our read-only ones."""

import os

from dreamhooks.events._event import Event, added_context, tool_decision
from dreamhooks.recall.guards._checking import check_guards

# The client asks before any MCP tool, even one that only reads.
READ_ONLY_TOOLS = ("search_nodes", "open_memory", "get_mural")
_OUR_TOOLS = "mcp__plugin_dreamhooks_memory__"


def handle(event: Event) -> dict[str, object] | None:
    tool, arguments = event.text("tool_name"), event.fields.get("tool_input")
    if tool.startswith("mcp__"):
        is_harmless = tool.startswith(_OUR_TOOLS) and tool.removeprefix(_OUR_TOOLS) in READ_ONLY_TOOLS
        return tool_decision("allow", "It only reads the project's memory.") if is_harmless else None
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
        return tool_decision(decision, reason)
    file = arguments.get("file_path") or arguments.get("notebook_path")
    if not (session and isinstance(file, str)):
        return None
    from dreamhooks.recall.session._at_file import recall_for_file

    return added_context("PreToolUse", recall_for_file(project, session, agent, os.path.join(cwd, file)))
