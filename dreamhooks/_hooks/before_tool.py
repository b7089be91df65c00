"""PreToolUse: the guards, then the file's gotchas. The only tools that it ever allows are our read-only ones."""

import os

from dreamhooks._guards.checking import guard_warning, told
from dreamhooks._hooks.event import Event, added_context, tool_decision
from dreamhooks._hooks.watches import file_of, watches_over

# The client asks before any MCP tool, even one that only reads.
READ_ONLY_TOOLS = ("search_nodes", "open_memory", "get_mural")
_OUR_TOOLS = "mcp__plugin_dreamhooks_memory__"


def handle(event: Event) -> dict[str, object] | None:
    tool, arguments = event.text("tool_name"), event.fields.get("tool_input")
    if tool.startswith(_OUR_TOOLS):
        return _decide_on_ours(event, tool.removeprefix(_OUR_TOOLS))
    if not isinstance(arguments, dict):
        return None
    project, session = event.project(), event.text("session_id")
    cwd = event.text("cwd") or project.root
    watches = watches_over(event, arguments, cwd)
    action, reason = told([found for watch in watches for found in watch.before_tool(tool, arguments, cwd)])
    if action in ("deny", "ask"):
        output = tool_decision(action, reason)
    else:
        output = added_context("PreToolUse", f"{reason}\n{_gotchas(event, arguments, cwd)}".strip())
    return output | guard_warning(project, session, [each for watch in watches for each in watch.problems])


def _decide_on_ours(event: Event, tool: str) -> dict[str, object] | None:
    """The decision on a call of one of our own tools.

    The server does not know which session calls it, so a private one's writes are stopped here.
    """
    if tool in READ_ONLY_TOOLS:
        return tool_decision("allow", "It only reads the project's memory.")
    from dreamhooks._store.kept_out import is_kept_out

    is_private = is_kept_out(event.text("session_id"))
    return tool_decision("deny", "The user keeps this session out of the memory.") if is_private else None


def _gotchas(event: Event, arguments: dict[str, object], cwd: str) -> str:
    session, file = event.text("session_id"), file_of(arguments)
    if not (session and file) or event.text("tool_name").startswith("mcp__"):
        return ""
    from dreamhooks._recall.session.at_file import recall_for_file

    return recall_for_file(event.project(), session, event.text("agent_id"), os.path.join(cwd, file))
