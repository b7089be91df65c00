"""A hook's input, whatever the client really sent."""

import os

from dreamhooks._core.project import Project, find_project


class Event:
    is_claude = True  # another agent's session takes none of its routes

    def __init__(self, fields: dict[str, object]) -> None:
        self.fields = fields
        self._project: Project | None = None

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    @property
    def is_headless(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT") in ("sdk-cli", "sdk-py")

    @property
    def launch_folder(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd") or os.getcwd()

    def project(self) -> Project:
        """The one in which the session started. `cwd` follows the agent, and only chooses among its worktrees."""
        if self._project is None:
            cwd, launched_in = self.text("cwd"), self.launch_folder
            home = find_project(launched_in)
            here = find_project(cwd) if cwd and cwd != launched_in else home
            self._project = here if here.identity == home.identity else home
        return self._project


def added_context(event_name: str, text: str) -> dict[str, object]:
    return _output(event_name, additionalContext=text) if text else {}


def tool_decision(decision: str, reason: str) -> dict[str, object]:
    """The model reads the reason for "deny", and the user the others."""
    return _output("PreToolUse", permissionDecision=decision, permissionDecisionReason=reason)


def _output(event_name: str, **fields: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}
