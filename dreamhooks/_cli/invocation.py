"""Who is asking, and from where."""

import math
import os
import sys
from contextvars import ContextVar
from dataclasses import dataclass

from dreamhooks._core.errors import DreamhooksError, spell
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.settings import Settings


@dataclass(frozen=True)
class Slash:
    """The user typed the command in the client."""

    project: Project
    started: float  # on the clock of time.monotonic(), once set-up was over
    session: str = ""
    transcript: str = ""


_AGENT_SHELLS = ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI")
SLASH: ContextVar[Slash | None] = ContextVar("slash", default=None)


def current_project() -> Project:
    if slash := SLASH.get():
        return slash.project
    try:
        return find_project(os.getcwd())
    except FileNotFoundError as error:
        raise DreamhooksError(
            "The working directory has been deleted.", "Change to the project's."
        ) from error


def current_folder() -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR", os.getcwd()) if SLASH.get() else os.getcwd()


def current_session() -> str:
    """The id of the session in which the command was typed, or "" in a terminal."""
    slash = SLASH.get()
    return (
        slash.session
        if slash
        else os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID", "")
    )


def deadline(settings: Settings) -> float:
    slash = SLASH.get()
    return slash.started + settings["dream.deadline_seconds"] if slash else math.inf


def is_person() -> bool:
    return SLASH.get() is not None or not any(map(os.environ.get, _AGENT_SHELLS))


def can_prompt() -> bool:
    return SLASH.get() is None and is_person() and sys.stdin.isatty() and sys.stdout.isatty()


def require_person(*words: object) -> None:
    """Prevents accidents, not attacks: an agent could unset the variable."""
    if not is_person():
        raise DreamhooksError("Only the user decides this.", asking_for(*words))


def asking_for(*words: object) -> str:
    """The remedy for an agent that has tried a command of the user's."""
    line = f"`dreamhooks {' '.join(map(str, words))}`"
    if not os.environ.get("CLAUDECODE") and not is_person():  # another agent has no slash command
        return f"Ask them to type {line} in a terminal."
    return f"Ask them to type {spell(line, '/dream')}."
