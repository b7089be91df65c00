"""Renders the private store for people, and saves an export."""

import os
import textwrap
from typing import get_args

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.memory import Kind, Memory
from dreamhooks._exchange.export_format import FORMAT, MARKDOWN_START, WAITS

_MARK = f"{MARKDOWN_START} the active memories, for reading. Only JSONL restores them. -->"


def as_markdown(memories: list[Memory], project_name: str) -> list[str]:
    lines = [_MARK, f"# Memories of {project_name}"]
    for kind in get_args(Kind):
        for trust in ("approved", "confirmed", "observed"):
            if listed := [memory for memory in memories if (memory.kind, memory.trust) == (kind, trust)]:
                lines += ["", f"## {kind.capitalize()}s, {trust}", ""]
                lines += map(_bullet, sorted(listed, key=lambda memory: not memory.pinned))
    return lines


def save_export(typed: str, text: str, *, force: bool) -> str:
    """Returns the path. Only an earlier export of the same format is replaced unasked."""
    path = os.path.realpath(os.path.expanduser(typed))
    if not os.path.isdir(os.path.dirname(path)) or (os.path.exists(path) and not os.path.isfile(path)):
        raise DreamhooksError(f"{typed} cannot be a file.", "Name a file in a folder that exists.")
    opening = text[: text.index(FORMAT) + len(FORMAT)]
    if os.path.exists(path) and os.path.getsize(path) and not (force or read_small(path).startswith(opening)):
        raise DreamhooksError(
            f"{typed} exists and is not such an export.", "Name another file, or add --force to replace it."
        )
    try:
        replace_file(path, text.encode("utf-8", "replace"))
    except OSError as error:
        raise DreamhooksError(
            f"{typed} cannot be written: {error.strerror}.", "Name another file."
        ) from error
    return path


def _bullet(memory: Memory) -> str:
    waits = memory.kind == "note" and memory.condition
    text = f"{memory.text}{WAITS}{memory.condition}" if waits else memory.text
    indented = textwrap.indent(text, "  ")
    return f"- \n{indented}" if text.startswith(("```", "~~~")) else f"- {indented.lstrip()}"
