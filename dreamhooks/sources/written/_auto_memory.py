"""Claude Code's auto memory: where it is kept, its index MEMORY.md, and its file for each topic."""

import os
import re

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._markdown import front_matter
from dreamhooks.core._paths import client_dir
from dreamhooks.core._project import Project
from dreamhooks.sources.written._client_settings import user_client_settings

INDEX = "MEMORY.md"
INDEX_LINE = re.compile(r"\**\[[^\]\n]*\]\(<?([^)\n]+\.md)>?\)[^\n]*$", re.IGNORECASE)  # links a topic file

_MAX_SLUG = 200


def auto_memory_dir(project: Project, problems: list[str]) -> str:
    """The folder's real path, whether or not it exists."""
    default = os.path.join(client_dir(), "projects", _slug(project.main_root), "memory")
    return os.path.realpath(_chosen_dir(problems) or default)


def is_index(path: str) -> bool:
    """In any case, as macOS and Windows find it."""
    return os.path.basename(path).lower() == INDEX.lower()


def whole_topic(text: str) -> str:
    """A topic file as one memory: its description, then its body."""
    fields, length = front_matter(text)
    body = "\n".join(text.split("\n")[length:]).strip()
    return "\n\n".join(filter(None, (fields.get("description"), body)))


def _chosen_dir(problems: list[str]) -> str:
    """From the user's settings alone: a clone must not point us at a folder."""
    try:
        chosen = user_client_settings().get("autoMemoryDirectory")
    except DreamhooksError as error:
        problems.append(f"{error} Until then, auto memory is looked for in its usual folder.")
        return ""
    folder = os.path.expanduser(chosen) if isinstance(chosen, str) and "\0" not in chosen else ""
    return folder if os.path.isabs(folder) else ""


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
