"""What happens in a session, whichever agent held it: prompts, replies, calls and results.

Their text is as the file has it. Whoever stores or shows any of it must `clean` it first.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from dreamhooks._core.clock import parse_time
from dreamhooks._core.tool_names import SHELL_TOOLS
from dreamhooks._sources.transcripts.lines import Position, string
from dreamhooks._sources.transcripts.text import clean, short_line

_MAX_CALL_CHARS = 200
_OUR_LAUNCHER = re.compile(r"""(?:^|[;&|]\s*)(?:[^\s;&|]{0,200}/)?dreamhooks["']? [a-z]""")
_OUR_COMMAND = re.compile(r"/(?:dreamhooks:\S+|dream|ctx-dream)(?:\s|$)")

PromptKind = Literal[
    "typed",
    "command",  # a slash command that sets the agent to work, as it was typed
    "built-in",  # one of the client's own
    "shell",  # a command line that the user ran
    "plan",  # the agent's plan, which the user accepted
    "queued",  # typed while the agent was working
    "interrupt",
    "notice",  # from the client or another agent
]
_OPENING_KINDS = ("typed", "command", "built-in", "shell", "plan")


@dataclass(slots=True)
class Stamp:
    """Where and when an event happened. One line of a file may give several events."""

    id: str  # the same in every copy of the line, whichever session holds it
    position: Position
    time: str = ""  # ISO 8601
    cwd: str = ""
    branch: str = ""
    session: str = ""
    prompt_id: str = ""
    by_subagent: bool = False

    @property
    def line(self) -> int:
        return self.position.line + 1

    @property
    def at(self) -> float | None:
        return parse_time(self.time)


@dataclass(slots=True)
class Prompt:
    stamp: Stamp
    kind: PromptKind
    text: str = ""
    by_script: bool = False

    @property
    def opens_exchange(self) -> bool:
        """Whether it starts an exchange, which is a prompt and the work on it."""
        return self.kind in _OPENING_KINDS

    def is_ours(self) -> bool:
        return bool(_OUR_COMMAND.match(self.text))


@dataclass(slots=True)
class Reply:
    stamp: Stamp
    index: int  # among the parts of its line
    text: str


@dataclass(slots=True)
class Call:
    """A tool call. Tools and their arguments have Claude Code's names, as in a hook's input."""

    stamp: Stamp
    index: int
    id: str
    tool: str
    arguments: dict[str, Any]

    @property
    def key(self) -> str:
        """The same in every fork of its session."""
        return self.id or f"{self.stamp.id}:{self.index}"

    @property
    def command(self) -> str:
        return string(self.arguments.get("command")) if self.tool in SHELL_TOOLS else ""

    @property
    def path(self) -> str:
        path = string(self.arguments.get("file_path") or self.arguments.get("notebook_path"))
        return path.removeprefix(f"{self.stamp.cwd}/") if self.stamp.cwd else path

    def is_ours(self) -> bool:
        command = self.command
        return "dreamhooks" in self.tool or ("dreamhooks" in command and bool(_OUR_LAUNCHER.search(command)))

    def describe(self) -> str:
        """One redacted line: the command, or else the tool and what it was given."""
        if self.command:
            cwd = self.stamp.cwd
            text = self.command.strip().removeprefix(f"cd {cwd} && ").replace("\\\n", " ")
            if cwd and text.startswith(f"cd {cwd}/"):
                text = "cd ." + text.removeprefix(f"cd {cwd}")
            return short_line(clean(text).replace("\n", " ; "), _MAX_CALL_CHARS)
        if self.path:
            written = string(self.arguments.get("new_string") or self.arguments.get("content"))
            text = f"{self.path}: {written}" if written else self.path
        else:
            text = " ".join(f"{key}={_plain(value)}" for key, value in self.arguments.items())
        return short_line(clean(f"{self.tool} {text}"), _MAX_CALL_CHARS)


@dataclass(slots=True)
class Result:
    stamp: Stamp
    index: int
    call_id: str
    output: str
    failed: bool = False
    refusal: str | None = None  # if the user refused the call: what they said, which may be nothing
    hook_refusal: str = ""  # if a hook refused it: the reason
    answers: list[tuple[str, str]] | None = None  # if it asked the user: each question and its answer
    call: Call | None = None  # `events_of` fills it in, so a reader need not


Event = Prompt | Reply | Call | Result


def _plain(value: object) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "…"
