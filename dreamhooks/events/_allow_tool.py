"""PreToolUse: the client asks before any MCP tool, even one that only reads. Ours need no asking."""

from dreamhooks.events._event import Event

READ_ONLY_TOOLS = ("search_nodes", "open_memory", "get_mural")
_PREFIX = "mcp__plugin_dreamhooks_memory__"


def handle(event: Event) -> dict[str, object] | None:
    if event.text("tool_name") not in (_PREFIX + name for name in READ_ONLY_TOOLS):
        return None
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
