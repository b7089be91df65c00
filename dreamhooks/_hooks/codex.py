"""All of Codex CLI's hooks. They resemble Claude Code's, so this translates, and the same handlers answer."""

from dreamhooks._core.settings import load_settings
from dreamhooks._hooks.dispatch import answer
from dreamhooks._hooks.event import Event, added_context, tool_decision
from dreamhooks._shell.patches import edits_in_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NOT_ALLOWED = "dreamhooks: these hooks do nothing until `dreamhooks config set transcripts.codex true`."


class _CodexEvent(Event):
    is_claude = False

    @property
    def is_headless(self) -> bool:
        return self.text("hook_event_name") == "SessionStart"  # its notices are for Claude Code's user

    @property
    def launch_folder(self) -> str:
        return self.text("cwd")


def handle(fields: dict[str, object]) -> "dict[str, Any] | None":
    event = _CodexEvent(fields)
    name, arguments = event.text("hook_event_name"), fields.get("tool_input")
    if not (event.project().is_off or load_settings(event.project())["transcripts.codex"]):
        return {"systemMessage": _NOT_ALLOWED} if name == "SessionStart" else None
    events = [event]
    if event.text("tool_name") == "apply_patch" and isinstance(arguments, dict):
        edits = edits_in_patch(str(arguments.get("command")))
        events = [_CodexEvent(fields | {"tool_name": "Edit", "tool_input": edit}) for edit in edits]
    outputs: list[dict[str, Any]] = [answer(name, each) or {} for each in events]
    shown = {key: _for_terminal(each[key]) for each in outputs for key in each if key == "systemMessage"}
    return _translated(name, [each.get("hookSpecificOutput", {}) for each in outputs]) | shown


def _translated(name: str, answers: "list[dict[str, str]]") -> dict[str, object]:
    for each in answers:
        if (decision := each.get("permissionDecision")) in ("deny", "ask"):
            remark = "\nOnly the user may allow this, so leave it to them." * (
                decision == "ask"
            )  # Codex cannot ask
            return tool_decision("deny", _for_terminal(each["permissionDecisionReason"]) + remark)
    context = "\n".join(each["additionalContext"] for each in answers if "additionalContext" in each)
    return (
        {"decision": "block", "reason": context}
        if context and name == "Stop"
        else added_context(name, context)
    )


def _for_terminal(text: str) -> str:
    return text.replace("`/dream ", "`dreamhooks ")
