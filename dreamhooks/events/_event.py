"""A hook's input, whatever the client really sent."""

import os

from dreamhooks.core._project import Project, find_project


class Event:
    def __init__(self, fields: dict[str, object]) -> None:
        self.fields = fields

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    @property
    def is_headless(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT") in ("sdk-cli", "sdk-py")

    def project(self) -> Project:
        """`cwd` follows the agent's `cd`. Without git to tie folders together, the launch folder decides."""
        launched_in = os.environ.get("CLAUDE_PROJECT_DIR")
        project = find_project(self.text("cwd") or launched_in or os.getcwd())
        return find_project(launched_in) if launched_in and not project.git_dir else project


def added_context(event_name: str, text: str) -> dict[str, object]:
    return _output(event_name, additionalContext=text) if text else {}


def tool_decision(decision: str, reason: str) -> dict[str, object]:
    """The model reads the reason for "deny", and the user the others."""
    return _output("PreToolUse", permissionDecision=decision, permissionDecisionReason=reason)


def _output(event_name: str, **fields: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}
