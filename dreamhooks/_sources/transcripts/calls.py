"""A tool call, and how it is put into words."""

import json
import re
from dataclasses import dataclass

from dreamhooks._core.tool_names import SHELL_TOOLS
from dreamhooks._sources.transcripts.lines import Record
from dreamhooks._sources.transcripts.records import mapping, string
from dreamhooks._sources.transcripts.text import clean, short_line

_MAX_CHARS = 200
_OUR_LAUNCHER = re.compile(r"""(?:^|[;&|]\s*)(?:[^\s;&|]{0,200}/)?dreamhooks["']? [a-z]""")


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: Record
    cwd: str

    @classmethod
    def of(cls, block: Record, record: Record) -> "Call":
        return cls(string(block.get("name")), mapping(block.get("input")), string(record.get("cwd")))

    @property
    def command(self) -> str:
        return string(self.arguments.get("command")) if self.tool in SHELL_TOOLS else ""

    @property
    def path(self) -> str:
        path = string(self.arguments.get("file_path") or self.arguments.get("notebook_path"))
        return path.removeprefix(f"{self.cwd}/") if self.cwd else path

    def is_ours(self) -> bool:
        command = self.command
        return "dreamhooks" in self.tool or ("dreamhooks" in command and bool(_OUR_LAUNCHER.search(command)))

    def describe(self) -> str:
        """One redacted line: the command, or else the tool and what it was given."""
        if self.command:
            text = self.command.strip().removeprefix(f"cd {self.cwd} && ").replace("\\\n", " ")
            if self.cwd and text.startswith(f"cd {self.cwd}/"):
                text = "cd ." + text.removeprefix(f"cd {self.cwd}")
            return short_line(clean(text).replace("\n", " ; "), _MAX_CHARS)
        if self.path:
            written = string(self.arguments.get("new_string") or self.arguments.get("content"))
            text = f"{self.path}: {written}" if written else self.path
        else:
            text = " ".join(f"{key}={_plain(value)}" for key, value in self.arguments.items())
        return short_line(clean(f"{self.tool} {text}"), _MAX_CHARS)


def _plain(value: object) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "…"
