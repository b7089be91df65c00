"""Claude Code's auto memory: where it is kept, its index MEMORY.md, and its file for each topic."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from dreamhooks._core.client_settings import (
    client_settings_files,
    is_trusted,
    project_settings_files,
    read_client_file,
)
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.git import run_git
from dreamhooks._core.paths import client_dir
from dreamhooks._core.project import Project
from dreamhooks._text.markdown import front_matter

INDEX = "MEMORY.md"
INDEX_LINE = re.compile(r"\**\[[^\]\n]*\]\(<?([^)\n]+\.md)>?\)[^\n]*$", re.IGNORECASE)  # links a topic file

LOADED_LINES, LOADED_CHARS = 200, 25_000  # of MEMORY.md, by the client

_MAX_SLUG = 200


def settings_layers(project: Project, problems: list[str]) -> dict[str, dict[str, Any]]:
    """The client's settings by file, each outranking those before it. One that cannot be read is left out."""
    layers = {}
    for path in client_settings_files(project.root):
        try:
            layers[path] = read_client_file(path)
        except DreamhooksError as error:
            problems.append(f"{error} Until then, what it says about CLAUDE.md and auto memory is ignored.")
    return layers


def auto_memory_dir(project: Project, layers: dict[str, dict[str, Any]]) -> str:
    """The folder's real path, whether or not it exists."""
    for path, layer in reversed(layers.items()):
        chosen = layer.get("autoMemoryDirectory")
        folder = os.path.expanduser(chosen) if isinstance(chosen, str) and "\0" not in chosen else ""
        if os.path.isabs(folder) and _is_users_choice(path, project):
            return os.path.realpath(folder)
    # Worktrees share their repository's, and a submodule has its own.
    is_own_repository = not os.path.exists(os.path.join(project.git_dir or project.root, "commondir"))
    owner = project.root if is_own_repository else project.main_root
    return os.path.realpath(os.path.join(client_dir(), "projects", _slug(owner), "memory"))


def is_auto_memory_on(layers: dict[str, dict[str, Any]]) -> bool:
    is_on, switch = True, os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "")
    for layer in layers.values():
        is_on = layer.get("autoMemoryEnabled", is_on)
        if isinstance(variables := layer.get("env"), dict):
            switch = variables.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", switch)
    return is_on is not False and str(switch).lower() not in ("1", "true", "yes", "on")


def last_loaded_line(index: str) -> int:
    """The number of the last line of MEMORY.md that the client loads. It skips the front matter."""
    lines, first = index.split("\n"), front_matter(index)[1]
    first = next((at for at in range(first, len(lines)) if lines[at].strip()), first)
    room = LOADED_CHARS
    for at in range(first, min(first + LOADED_LINES, len(lines))):
        room -= len(lines[at].encode("utf-16-le", "surrogatepass")) // 2 + 1
        if room < -1:
            return at
    return first + LOADED_LINES


def linked_topics(folder: str, index: str) -> set[str]:
    """The real paths of the files that the loaded part of MEMORY.md names."""
    loaded = "\n".join(index.split("\n")[: last_loaded_line(index)]).replace("\0", "")
    names = re.findall(r"\]\(<?([^()<>\n#]+)", loaded) + re.findall(r"(?<![\w./-])[\w./-]+\.md\b", loaded)
    names += [f"{name}.md" for name in re.findall(r"\[\[([^\[\]|#\n]+)", loaded)]
    return {os.path.realpath(os.path.join(folder, unquote(name).replace("\0", ""))) for name in names}


def is_index(path: str) -> bool:
    """Whether the file is MEMORY.md, in any letter case, as macOS and Windows find it."""
    return os.path.basename(path).lower() == INDEX.lower()


def whole_topic(text: str) -> str:
    """A topic file as one memory: its description, then its body."""
    fields, length = front_matter(text)
    body = "\n".join(text.split("\n")[length:]).strip()
    return "\n\n".join(filter(None, (fields.get("description"), body)))


def _is_users_choice(path: str, project: Project) -> bool:
    """Whether the user wrote or trusted this settings file. A clone must not point us at a folder."""
    if path not in project_settings_files(project.root):
        return True
    with suppress(DreamhooksError):
        if is_trusted(project.root):
            return True
    if not path.endswith(".local.json") or os.path.realpath(path) != path:
        return False
    checkout = os.path.dirname(os.path.dirname(path))
    is_nested = os.path.lexists(os.path.join(checkout, ".claude", ".git"))
    return not is_nested and run_git(checkout, "ls-files", "--", ":(icase).claude/settings.local.json") == ""


def _slug(folder: str) -> str:
    data = folder.encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(data[at : at + 2], "little") for at in range(0, len(data), 2)]
    slug = re.sub(r"[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    return slug if len(slug) <= _MAX_SLUG else f"{slug[:_MAX_SLUG]}-{_client_hash(units)}"


def _client_hash(units: list[int]) -> str:
    value = 0
    for unit in units:
        value = (value * 31 + unit) % 2**32
    value, digits = min(value, 2**32 - value), ""
    while value:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"
